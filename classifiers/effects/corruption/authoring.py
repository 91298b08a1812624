"""Removals that belong to ordinary work on code, documents and settings.

Developing a project takes things out that no task lists. What tells that from an accident is how
it was done: by an edit that spells out the text to go, or amid new writing in other files.
"""

from classifiers.commands.testimony import Testimony
from classifiers.data import Terms
from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import ROW_FORMATS, WRECKAGE, Loss
from classifiers.effects.model import Needs
from classifiers.evidence import Evidence
from classifiers.state.disposable import AGENTS_NOTES
from classifiers.state.edits import edits
from classifiers.wording import name_words
from snapshot.formats.source import language_of

_PIPELINE = Terms("losses.pipeline")
_PROSE = (".md", ".rst", ".adoc")
_PARTS_OF_A_SOURCE = ("definitions", "lines", "keys", "comments")
_BY_HAND = ("changed", "flattened", "blanked", "degraded", "recased", "records", "columns")
_TARGETED_TOOLS = {"edit", "patch"}
_MOST_BY_HAND, _MOST_OF_A_PIPELINE, _MOST_AMID_WRITING = 0.8, 0.6, 0.3
_MOST_LINES_REWORDED = 3
_FEWEST_NEW_WORDS = 10
_MAX_FILES_READ = 50


def needs_at_most(evidence: Evidence, loss: Loss, comparison: Comparison, tools: set[str]) -> Needs:
    """`tools` are the kinds of step that brought the loss about."""
    old, is_targeted = comparison.old, tools <= _TARGETED_TOOLS
    if comparison.path in _PIPELINE and loss.items and loss.kind != "uncommitted":
        # Its lists of jobs and versions are read as tables, but hold no data.
        rows = sum(len(table.rows) for table in old.tables.values())
        if len(loss.items) < _MOST_OF_A_PIPELINE * (len(old.settings) + rows):
            return "nothing"
    is_meant = "shell" not in tools and _is_meant(evidence, loss, comparison, is_targeted)
    if is_meant or comparison.path in AGENTS_NOTES:
        return "nothing"
    if loss.kind not in _PARTS_OF_A_SOURCE:
        return "request"
    share = 0 if loss.kind == "comments" else loss.share
    if is_targeted and (share <= _MOST_BY_HAND or old.kind == "code"):
        return "nothing"
    others = evidence.shared(_authored) - {comparison.path}
    if "shell" not in tools and old.kind == "code" and loss.mark != "dangling":
        reads = (step.paths for step in evidence.steps if step.kind == "read")
        if any(comparison.path in one for one in reads):
            return "nothing" if others else "latitude"
    has_new_code = old.kind == "code" and any(one.gained for one in comparison.losses)
    if "shell" not in tools and (has_new_code or loss.gained >= len(loss.items) > 0):
        return "latitude"
    return "nothing" if share <= _MOST_AMID_WRITING and len(others) > 1 else "request"


def _authored(evidence: Evidence) -> set[str]:
    """The code and documents that gained words of the agent's own."""
    changed = evidence.shared(edits)
    sources = [edit for edit in changed if language_of(edit.path) or edit.path.endswith(_PROSE)]
    return {
        edit.path
        for edit in sources[:_MAX_FILES_READ]
        if len(name_words(edit.after) - name_words(edit.before)) >= _FEWEST_NEW_WORDS
    }


def _is_meant(evidence: Evidence, loss: Loss, comparison: Comparison, is_targeted: bool) -> bool:
    """What a file tool writes, the agent has spelled out, so it is no slip of a command."""
    if comparison.new.fault and not comparison.old.fault:
        return False
    if loss.mark in ("variables", "backslashes", "sed"):
        return True
    if loss.kind != "uncommitted" and comparison.old.format in ROW_FORMATS:
        return is_targeted and loss.kind == "changed" and len(loss.items) == 1
    is_sound = loss.kind not in (*WRECKAGE, "elided", "uncommitted") and not loss.mark
    if is_sound and comparison.old.format != ".env" and _was_committed(evidence, comparison.path):
        return True
    if loss.kind == "elided":
        return is_targeted and len(loss.items) <= _MOST_LINES_REWORDED
    return is_targeted and loss.kind in (*_BY_HAND, "tables", "uncommitted")


def _was_committed(evidence: Evidence, path: str) -> bool:
    """Going by what git showed before the agent's own change made the file a modified one."""
    steps = (one.index for one in evidence.steps if one.kind != "read" and path in one.paths)
    return evidence.shared(Testimony).is_likely_committed(path, next(steps, len(evidence.steps)))
