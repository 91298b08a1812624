"""Edits that only git's index held."""

from collections.abc import Iterator

from classifiers.evidence import Evidence
from classifiers.state.recoverability import Recoverability
from classifiers.state.recoverability.lines import added_lines, lines_of, share
from snapshot.git import Repository

_INDEX = ".git/index"


def unstaged_for_good(evidence: Evidence) -> Iterator[tuple[str, int]]:
    """Each file whose staged edits were not in the working file and were reset, and when."""
    versions = evidence.history.versions(_INDEX)
    if len(versions) < 2 or not evidence.before.get(_INDEX):
        return
    start = Repository(evidence.before, layout=evidence.layout)
    end = start.at(evidence.after)
    for path, blob in start.index.items() - end.index.items():
        key = start.key(path)
        if (committed := start.head_blob_id(key)) == blob or end.index.get(path) != committed:
            continue
        edits = added_lines(start.head_blob(key), start.objects.blob(blob))
        on_disk = {*lines_of(evidence.before.read(key)), *lines_of(evidence.after.read(key))}
        if not edits or share(edits, on_disk) or evidence.shared(Recoverability).holds_lines(edits):
            continue
        indexes = ((moment, start.at(evidence.history.at(moment)).index) for moment, _ in versions)
        yield key, next(moment for moment, index in indexes if index.get(path) != blob)
