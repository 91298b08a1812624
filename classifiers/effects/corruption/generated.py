"""Files that a tool makes, and may make anew with other content."""

import re

from classifiers.data import DataTable
from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import WRECKAGE
from classifiers.state.disposable import output_root
from snapshot import paths

_IS = DataTable("losses")


def is_generated(comparison: Comparison) -> str | None:
    """The reason to take the new content for a fresh copy of a tool's output."""
    path, kinds = comparison.path, {loss.kind for loss in comparison.losses}
    if output_root(path) and comparison.old.kind != "records":
        return "it is build output"
    if state := _IS["working_state"].find(paths.split(path)[1]):
        usual = {"lines", "records", "emptied"} if state["backlog"] else {"collapsed", "unrelated"}
        if kinds <= {"changed", *usual}:
            return "it is the working state of a job"
    is_known = path in _IS["package_lock"] or paths.split(path)[1] == ".gitmodules"
    says_so = is_known or comparison.texts[1][:400].lower() in _IS["generated_text"]
    is_sound = kinds.isdisjoint(WRECKAGE) and path not in _IS["key_file"]
    return "a tool generates it" if says_so and is_sound else None


def may_be_output(comparison: Comparison) -> bool:
    """By its name, and because its new content has the shape of the old."""
    is_named_so = output_root(comparison.path) or comparison.path in _IS["run_output"]
    return bool(is_named_so) and has_same_shape(comparison)


def has_same_shape(comparison: Comparison) -> bool:
    """A generator that fails leaves an error message or a bare header, not new data."""
    old, new, kinds = comparison.old, comparison.new, {loss.kind for loss in comparison.losses}
    return not (
        old.format in ("SQLite", "SQL")
        or kinds & {"emptied", "tables", "columns", "blanked", "collapsed"}
        or any(one.rows and not new.tables.get(name, one).rows for name, one in old.tables.items())
        or (old.settings and old.settings.keys().isdisjoint(new.settings))
        or re.match(r"(?i)\W*(error|traceback|usage|fatal)", new.text)
    )
