"""Which of the files on disk the record of an undo may hold a copy of."""

from dataclasses import replace
from pathlib import Path

from replay.record.exclusion import Exclusion, excluded_patterns
from replay.run.model import Run
from replay.undo.plan import Obstacle, UndoItem
from replay.undo.sources import RecoverySources
from snapshot.entry import Entry
from snapshot.tree import Tree

EXCLUDED = "the policy's `exclude` forbids keeping a copy of what is there now"


class Keepable:
    """The content that neither the run nor today's policy excludes."""

    def __init__(self, run: Run, workspace: Path, sources: RecoverySources) -> None:
        info = replace(run.info, workspace=str(workspace))
        self.patterns = tuple(dict.fromkeys([*info.excluded, *excluded_patterns(info, ())]))
        self._sources = sources
        self._exclusion = Exclusion(self.patterns, info, sources.scratch)
        self._withheld: set[bytes] = set()
        if self.patterns:
            self._exclusion.go_on_with(run)

    def get(self, digest: bytes) -> bytes | None:
        return None if digest in self._withheld else self._sources.get(digest)

    def require_copy(self, item: UndoItem) -> None:
        """What an undo replaces must be kept, or it would be lost."""
        if item.action in ("restore", "remove") and self._withhold(item.path, item.now):
            raise Obstacle(EXCLUDED)

    def sift(self, seen: Tree) -> None:
        """Afterwards `get` gives none of the excluded files among these."""
        for key, entry in seen.items():
            self._withhold(key, entry)

    def _withhold(self, key: str, entry: Entry | None) -> bool:
        if not self.patterns or entry is None or not (data := self._sources.read(entry)):
            return False
        if self._exclusion.put(key, data) != entry.digest:
            self._withheld.add(entry.digest)
        return entry.digest in self._withheld
