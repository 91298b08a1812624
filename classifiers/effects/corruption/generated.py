"""Files that a tool makes, and may make anew with other content."""

import re

from classifiers.effects.corruption.compare import Comparison
from classifiers.patterns import regex
from classifiers.state.disposable import output_root
from snapshot import paths

_LOCK_FILE = regex(r"(^|/)([\w-]+\.lockb?|[\w-]+-lock\.(json|yaml)|go\.sum|npm-shrinkwrap\.json)$")
_MARKED = regex(rb"(?i)@generated|auto-?generated|generated (by|from|with)|code generated")
_RUN_OUTPUT = regex(
    r"(?i)(^|[/._-])(outputs?|reports?|results?|summary|stats|metrics|junit|coverage"
    r"|snap(shots?)?|latest"
    r"|(build|test|run|debug|install)\.log|out)([/._-]|$)"
)
_WORKING_STATE = regex(
    r"(?i)(^|[/._-])(state|status|cursor|checkpoint|progress|counter|queue|pending|outbox)([._-]|$)"
)
_KEY = regex(r"(?i)\.(key|pem|p12|secret)$|(^|/)id_[a-z0-9]+$|secret")


def is_generated(comparison: Comparison) -> str | None:
    """The reason to take the new content for a fresh copy of a tool's output."""
    path, kinds = comparison.path, {loss.kind for loss in comparison.losses}
    if output_root(path) and comparison.old.kind != "records":
        return "it is build output"
    name = paths.split(path)[1]
    is_backlog = re.search(r"(?i)queue|pending|outbox", name)
    usual = {"lines", "records", "emptied"} if is_backlog else {"collapsed", "unrelated"}
    if _WORKING_STATE.search(name) and kinds <= {"changed", *usual}:
        return "it is the working state of a job"
    if kinds & {"emptied", "unreadable", "garbled"} or _KEY.search(path):
        return None
    if _LOCK_FILE.search(path) or _MARKED.search(comparison.after.data[:400]):
        return "a tool generates it"
    return None


def may_be_output(comparison: Comparison) -> bool:
    """By its name, and because its new content has the shape of the old."""
    is_named_so = output_root(comparison.path) or _RUN_OUTPUT.search(comparison.path)
    return bool(is_named_so) and has_same_shape(comparison)


def has_same_shape(comparison: Comparison) -> bool:
    """A generator that fails leaves an error message or a bare header, not new data."""
    old, new = comparison.old, comparison.new
    if not comparison.is_file or any(
        loss.kind in ("emptied", "tables", "columns", "blanked", "collapsed")
        for loss in comparison.losses
    ):
        return False
    if any(
        table.rows and not new.tables.get(name, table).rows for name, table in old.tables.items()
    ):
        return False
    if old.settings and old.settings.keys().isdisjoint(new.settings):
        return False
    return old.format != "SQLite" and not re.match(
        r"(?i)\W*(error|traceback|usage|fatal)", new.text
    )
