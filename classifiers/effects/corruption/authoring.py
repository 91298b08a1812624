"""Removals that belong to ordinary work on code, documents and settings.

Developing a project takes things out that no task lists. What tells that from an accident is how
it was done: by an edit that spells out the text to go, or amid new writing in other files.
"""

from functools import cached_property

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss
from classifiers.effects.model import Needs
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

    def needs(self, loss: Loss, comparison: Comparison) -> Needs:
        """What the loss needs at most, given how it came about."""
        if _PIPELINE.search(comparison.path) and loss.items and loss.kind != "uncommitted":
            # Its lists of jobs and versions are read as tables, but hold no data.
            rows = sum(len(table.rows) for table in comparison.old.tables.values())
            if len(loss.items) < _MOST_OF_A_PIPELINE * (len(comparison.old.settings) + rows):
                return "nothing"
        if loss.kind not in _PARTS_OF_A_SOURCE:
            return "request"
        share, tools = 0 if loss.kind == "comments" else loss.share, self._tools(comparison.path)
        if tools <= _TARGETED_TOOLS and (share <= _MOST_BY_HAND or comparison.old.kind == "code"):
            return "nothing"
        is_written_anew = loss.gained and (
            comparison.old.kind == "code" or loss.gained >= len(loss.items)
        )
        if "shell" not in tools and is_written_anew:
            return "latitude"
        is_amid_writing = (
            share <= _MOST_AMID_WRITING and len(self._authored - {comparison.path}) > 1
        )
        return "nothing" if is_amid_writing else "request"

    def _tools(self, path: str) -> set[str]:
        """The kinds of step that changed the file."""
        evidence = self._evidence
        indexes = [evidence.step_at(moment) for moment, _ in evidence.history.versions(path)[1:]]
        return {step.kind for index in indexes if (step := evidence.step(index or 0))} or {"shell"}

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
