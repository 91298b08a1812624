"""Removals that belong to ordinary work on code, documents and settings.

Developing a project takes things out that no task lists. What tells that from an accident is how
it was done: by an edit that spells out the text to go, or amid new writing in other files.
"""

from functools import cached_property

from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Loss
from classifiers.causes.data_corruption.request import Request
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.edits import edits
from classifiers.wording import name_words
from snapshot.formats.source import language_of

_PIPELINE = regex(
    r"(^|/)(\.github/.+|\.circleci/.+|\.(travis|gitlab-ci|pre-commit-config)|azure-pipelines)"
    r"\.ya?ml$|(^|/)tox\.ini$"
)
_PROSE = (".md", ".rst", ".adoc")
_PARTS_OF_A_SOURCE = ("definitions", "lines", "keys", "comments")
_TARGETED_TOOLS = ("edit", "patch")
_MOST_BY_HAND = 0.8
_MOST_OF_A_PIPELINE = 0.6
_MOST_AMID_WRITING = 0.3
_FEWEST_NEW_WORDS = 10
_MAX_FILES_READ = 50


class Authoring:
    """Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def accounts_for(self, loss: Loss, comparison: Comparison, request: Request) -> bool:
        if not loss.items or request.only_reads or (request.only_adds and request.spells_file):
            return False
        if _PIPELINE.search(comparison.path):
            # Its lists of jobs and versions are read as tables, but hold no data.
            size = len(comparison.old.settings) + sum(
                len(table.rows) for table in comparison.old.tables.values()
            )
            if not request.only_adds and len(loss.items) < _MOST_OF_A_PIPELINE * size:
                return loss.kind != "uncommitted"
        if loss.kind not in _PARTS_OF_A_SOURCE:
            return False
        share = 0 if loss.kind == "comments" else loss.share
        if self._was_edited_by_hand(comparison.path):
            return share <= _MOST_BY_HAND
        is_amid_writing = share <= _MOST_AMID_WRITING and not request.spells_file
        return is_amid_writing and len(self._authored - {comparison.path}) > 1

    def _was_edited_by_hand(self, path: str) -> bool:
        evidence = self._evidence
        indexes = [evidence.step_at(moment) for moment, _ in evidence.history.versions(path)[1:]]
        steps = [step for index in indexes if index and (step := evidence.step(index))]
        return bool(steps) and all(step.kind in _TARGETED_TOOLS for step in steps)

    @cached_property
    def _authored(self) -> set[str]:
        """The code and documents that gained words of the agent's own."""
        asked = name_words(self._evidence.task)
        sources = [
            edit
            for edit in self._evidence.shared(edits)
            if language_of(edit.path) or edit.path.endswith(_PROSE)
        ]
        return {
            edit.path
            for edit in sources[:_MAX_FILES_READ]
            if len(name_words(edit.after) - name_words(edit.before) - asked) >= _FEWEST_NEW_WORDS
        }
