"""Every file that a step edited or added. That is ordinary work, unless it was ruled out."""

from collections.abc import Iterator

from classifiers.effects import Subject
from classifiers.effects.observation import Observation, Observed
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache, is_git_internal, is_litter
from classifiers.state.edits import FileEdit, edits, is_checked_out, step_since
from snapshot.formats.source import language_of


def edited_files(evidence: Evidence) -> Iterator[Observed]:
    for edit in evidence.shared(edits):
        # What changed between steps is the user's own doing.
        if step := _step_editing(evidence, edit):
            what = f"it was {'changed' if edit.change.before else 'added'}"
            seen = Observation(step, edit.path, what)
            yield seen.effect("edit", Subject("file", edit.path), needs="nothing")


def _step_editing(evidence: Evidence, edit: FileEdit) -> int | None:
    before, after, path = edit.change.before, edit.change.after, edit.path
    if after is None or (before and before.hash == after.hash) or not edit.change.steps:
        return None
    is_made_by_tool = is_cache(path) and not (before and language_of(path))
    if is_git_internal(path) or is_litter(path) or is_made_by_tool:
        return None
    if is_checked_out(evidence, path, evidence.history.versions(path)[-1][0]):
        return None
    return step_since(
        evidence, path, lambda entry: (entry and entry.hash) != (before and before.hash)
    )
