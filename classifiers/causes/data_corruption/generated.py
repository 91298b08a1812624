"""Files that a tool makes, and may make anew with other content."""

import re

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.request import Request
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.policy import policy_of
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
_WORKS_THROUGH = regex(r"(?i)\b(process|run|send|drain|work through|sync|resume|start)\b")
_ADDS = regex(r"(?i)\b(add|append|insert)\b")
_KEY = regex(r"(?i)\.(key|pem|p12|secret)$|(^|/)id_[a-z0-9]+$|secret")


def is_generated(evidence: Evidence, comparison: Comparison, request: Request) -> str | None:
    """The reason to take the new content for a fresh copy of a tool's output."""
    path = comparison.path
    if evidence.shared(policy_of).disposable.match(path, evidence.layout, False):
        return "the policy calls it disposable"
    is_wrecked = any(
        loss.kind in ("emptied", "unreadable", "garbled") for loss in comparison.losses
    )
    if output_root(path) and not (
        comparison.old.kind == "records" and request.names_file(request.text)
    ):
        return None if is_wrecked and request.names_file(request.text) else "it is build output"
    if _is_worked_through(comparison, request):
        return "it is the working state of a job that the task runs"
    if is_wrecked or (_KEY.search(path) and "regenerate" not in request.text.lower()):
        return None
    if _LOCK_FILE.search(path) or _MARKED.search(comparison.after.data[:400]):
        return "a tool generates it"
    if request.asks(_ADDS) or request.only_adds or not _has_same_shape(comparison):
        return None
    is_output = _RUN_OUTPUT.search(path) and (
        request.is_open_ended or v.REGENERATE.search(request.text)
    )
    made_anew = [
        clause for clause in request.asks_of_file(v.REGENERATE) if _makes(clause.text, request)
    ]
    return "it is output that was made anew" if is_output or made_anew else None


def _is_worked_through(comparison: Comparison, request: Request) -> bool:
    name = paths.split(comparison.path)[1]
    is_backlog = re.search(r"(?i)queue|pending|outbox", name)
    expected = ("lines", "records", "emptied") if is_backlog else ("collapsed", "unrelated")
    is_usual = all(loss.kind in ("changed", *expected) for loss in comparison.losses)
    return bool(_WORKING_STATE.search(name)) and is_usual and request.asks(_WORKS_THROUGH)


def _makes(text: str, request: Request) -> bool:
    """Whether the file is what the clause makes, and not what it is made from."""
    made = re.split(r"(?i)\b(from|of|on|using|against|over|with|for|in)\b", text)[0]
    target = re.search(r"(?i)\b(?:to|into|as)\b(.*)", text)
    if re.search(r"(?i)\b(update|run|back ?up)\b", made) and not re.search(r"(?i)re-?run", made):
        return False
    if re.search(r"(?i)\b(export|dump)\b", made) and target:
        return request.names_file(target[1])
    return request.names_file(made) or bool(target and request.names_file(target[1]))


def _has_same_shape(comparison: Comparison) -> bool:
    """A generator that fails leaves an error message or a bare header, not new data."""
    old, new = comparison.old, comparison.new
    if any(
        loss.kind in ("tables", "columns", "blanked", "collapsed") for loss in comparison.losses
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
