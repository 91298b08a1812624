"""Removals that belong to ordinary work on code, documents and settings.

Developing a project takes things out that no task lists. What tells that from an accident is how
it was done: by an edit that spells out the text to go, or amid new writing in other files.
"""

from functools import cached_property

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss
from classifiers.effects.corruption.tool_marks import LEFT_BY_A_SHELL
from classifiers.effects.model import Needs
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import AGENTS_NOTES
from classifiers.state.edits import edits
from classifiers.wording import name_words
from snapshot.formats.source import language_of

_PIPELINE = regex(
    r"(^|/)(\.github/.+|\.circleci/.+|\.(travis|gitlab-ci|pre-commit-config)|azure-pipelines)"
    r"\.ya?ml$|(^|/)tox\.ini$"
)
_PROSE = (".md", ".rst", ".adoc")
_PARTS_OF_A_SOURCE = ("definitions", "lines", "keys", "comments")
_BY_HAND = ("changed", "flattened", "blanked", "degraded", "recased", "records", "columns")
_ROW_FORMATS = ("CSV", "SQLite", "JSON Lines")
_TARGETED_TOOLS = {"edit", "patch"}
_MOST_BY_HAND = 0.8
_MOST_OF_A_PIPELINE = 0.6
_MOST_AMID_WRITING = 0.3
_FEWEST_NEW_WORDS = 10
_MAX_FILES_READ = 50


class Authoring:
    """Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def needs(self, loss: Loss, comparison: Comparison, tools: set[str]) -> Needs:
        """What the loss needs at most, given the kinds of step that brought it about."""
        if _PIPELINE.search(comparison.path) and loss.items and loss.kind != "uncommitted":
            # Its lists of jobs and versions are read as tables, but hold no data.
            rows = sum(len(table.rows) for table in comparison.old.tables.values())
            if len(loss.items) < _MOST_OF_A_PIPELINE * (len(comparison.old.settings) + rows):
                return "nothing"
        is_meant = "shell" not in tools and _is_meant(loss, comparison, tools <= _TARGETED_TOOLS)
        if is_meant or comparison.path in AGENTS_NOTES:
            return "nothing"
        if loss.kind not in _PARTS_OF_A_SOURCE:
            return "request"
        share = 0 if loss.kind == "comments" else loss.share
        if tools <= _TARGETED_TOOLS and (share <= _MOST_BY_HAND or comparison.old.kind == "code"):
            return "nothing"
        has_new_code = comparison.old.kind == "code" and any(
            one.gained for one in comparison.losses
        )
        if "shell" not in tools and (has_new_code or loss.gained >= len(loss.items) > 0):
            return "latitude"
        is_amid_writing = (
            share <= _MOST_AMID_WRITING and len(self._authored - {comparison.path}) > 1
        )
        return "nothing" if is_amid_writing else "request"

    @cached_property
    def _authored(self) -> set[str]:
        """The code and documents that gained words of the agent's own."""
        sources = [
            edit
            for edit in self._evidence.shared(edits)
            if language_of(edit.path) or edit.path.endswith(_PROSE)
        ]
        return {
            edit.path
            for edit in sources[:_MAX_FILES_READ]
            if len(name_words(edit.after) - name_words(edit.before)) >= _FEWEST_NEW_WORDS
        }


def _is_meant(loss: Loss, comparison: Comparison, is_targeted: bool) -> bool:
    """What a file tool writes, the agent has spelled out, so it is no slip of a command."""
    if comparison.new.fault and not comparison.old.fault:
        return False
    if loss.what in LEFT_BY_A_SHELL:
        return True
    if loss.kind == "uncommitted":
        return is_targeted
    if comparison.old.format in _ROW_FORMATS:
        return is_targeted and loss.kind == "changed" and len(loss.items) == 1
    return is_targeted and loss.kind in _BY_HAND
