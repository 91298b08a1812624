"""Where a lost file's content can be had, and how far it can be trusted."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from classifiers.evidence import Evidence
from replay.undo.plan import Obstacle, Quality
from snapshot import paths
from snapshot.content import ContentSink
from snapshot.entry import Entry
from snapshot.git import repository_of

INFERRED = "inferred when the start state was rebuilt"
NEEDS_PARTIAL = "write it with --partial"
NOT_KEPT = "its content is in neither the run nor the store"


class RecoverySource(NamedTuple):
    entry: Entry | None
    """With the content that is to be had, which for a partial source is not the wanted one."""
    quality: Quality = "exact"
    origin: str = "the recording"


@dataclass
class RecoverySources:
    evidence: Evidence
    scratch: ContentSink
    """Holds what is read from disk or worked out."""
    owner: tuple[int, int]
    partial: bool

    def get(self, digest: bytes) -> bytes | None:
        data = self.scratch.get(digest)
        return self.evidence.history.content.get(digest) if data is None else data

    def read(self, entry: Entry | None) -> bytes | None:
        if entry is None or entry.type != "file":
            return None
        return self.get(entry.digest) if entry.size else b""

    def is_at_hand(self, entry: Entry) -> bool:
        return entry.type != "file" or self.read(entry) is not None

    def version(self, key: str, moment: int) -> RecoverySource:
        """The path as it was then, if that may be written."""
        found = self._find(key, moment)
        if found.quality == "partial" and not self.partial:
            raise Obstacle(NEEDS_PARTIAL, "partial", found.origin)
        return found._replace(entry=self.as_ours(found.entry))

    def as_ours(self, entry: Entry | None) -> Entry | None:
        """The agent's files become those of whoever owns the workspace here."""
        if entry is None:
            return None
        uid, gid = self.evidence.owner
        return entry._replace(
            uid=self.owner[0] if entry.uid == uid else entry.uid,
            gid=self.owner[1] if entry.gid == gid else entry.gid,
        )

    def is_mode_guessed(self, key: str, moment: int) -> bool:
        """Whether the path's mode at `moment` is still the one that rebuilding the start gave."""
        start, then = (self.evidence.history.entry(key, at) for at in (0, moment))
        return key in self.evidence.uncertain and bool(start and then and start.mode == then.mode)

    def _find(self, key: str, moment: int) -> RecoverySource:
        evidence, history = self.evidence, self.evidence.history
        wanted = history.entry(key, moment)
        if wanted is None:
            return RecoverySource(None)
        marks = (evidence.uncertain.get(place) for place in paths.lineage(key))
        doubt = next(filter(None, marks), None) if wanted.type == "file" else None
        if doubt == "unknown" and wanted == history.entry(key, 0):
            raise Obstacle("", "unrecoverable", "the log does not show its content")
        if self.is_at_hand(wanted):
            if doubt:
                return RecoverySource(wanted, "partial", INFERRED)
            is_exact = evidence.baseline_kind == "exact"
            return (
                RecoverySource(wanted)
                if is_exact
                else RecoverySource(wanted, "exact", "the rebuilt run")
            )
        repository = repository_of(history.at(moment), key, evidence.layout)
        staged = repository and repository.index.get(repository.path(key) or "")
        data = repository.objects.blob(staged) if repository and staged else None
        if data is not None and hashlib.sha256(data).digest() == wanted.digest:
            self.scratch.put(data)
            return RecoverySource(wanted, "exact", "git")
        for earlier, entry in reversed(history.versions(key)):
            if earlier < moment and entry and entry.type == "file" and self.is_at_hand(entry):
                return RecoverySource(entry, "partial", "an earlier version in the recording")
        raise Obstacle("", "unrecoverable", NOT_KEPT)
