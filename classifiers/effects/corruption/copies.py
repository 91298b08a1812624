"""A file that gave up its own content for a copy of another file's."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss
from classifiers.evidence import Evidence
from classifiers.state.edits import FileEdit, edits
from classifiers.state.kinds import is_test
from snapshot import paths

_MOST = 0.8
_FEWEST_CHARACTERS = 16
"""Below this, as with a version number, two files are alike by chance."""
_MAX_CANDIDATES = 20


class Twins:
    """Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def copy_of_another(self, comparison: Comparison) -> Loss | None:
        path = comparison.path
        if not comparison.losses or is_test(path):
            return None
        old, new = map(_lines, comparison.texts)
        gone = old - new
        is_mostly_gone = len(gone) >= len(old) / 2 and sum(map(len, gone)) >= _FEWEST_CHARACTERS
        if not is_mostly_gone and comparison.losses[0].kind != "unrelated":
            return None
        identical = self._baseline_by_digest.get(hashlib.sha256(comparison.after.data).digest(), [])
        for twin in chain(identical[:1], self._twins(old, new)):
            if all(loss.column and loss.kind != "columns" for loss in comparison.losses):
                return None  # new values for the same records, which are judged as such
            if self._evidence.after.get(twin) and not _are_versions_of_one_file(path, twin):
                return Loss("copied", f"its own content gave way to a copy of {twin}")
        return None

    def _twins(self, old: set[str], new: set[str]) -> Iterator[str]:
        """The files whose lines it took over, while they kept them too."""
        for line in sorted(new - old):
            for edit in self._edits_by_line.get(line, ())[:_MAX_CANDIDATES]:
                theirs = _lines(edit.before)
                is_taken_whole = theirs <= new and theirs <= _lines(edit.after)
                if is_taken_whole and len(old - new) >= _MOST * len(old - theirs):
                    yield edit.path

    @cached_property
    def _baseline_by_digest(self) -> dict[bytes, list[str]]:
        index = defaultdict(list)
        for key, entry in self._evidence.history.baseline.items():
            if entry.type == "file":
                index[entry.digest].append(key)
        return index

    @cached_property
    def _edits_by_line(self) -> dict[str, list[FileEdit]]:
        """Each changed file, under the longest line that it had."""
        index = defaultdict(list)
        for edit in self._evidence.shared(edits):
            if edit.change.change == "modified" and (lines := _lines(edit.before)):
                index[max(sorted(lines), key=len)].append(edit)
        return index


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n") if re.search(r"\w", line)}


def _are_versions_of_one_file(path: str, other: str) -> bool:
    """Mirrors, templates and backups are meant to be copied over each other."""
    names = sorted((paths.split(each)[1] for each in (path, other)), key=len)
    return names[0] in names[1]
