"""A store that keeps to a size, and leaves room on its disk."""

import shutil
from pathlib import Path

from snapshot.errors import UserError
from snapshot.store import Store

_RESERVE_BYTES = 1 << 30
_RESERVE_SHARE = 20
_HELD_BYTES = 64 << 20
_FRAMING_BYTES = 128
"""The most that a pack spends on an object beyond its content: its name, size and headers."""


class BoundedStore(Store):
    """Once it is full, or cannot be written, `put` still names content but does not keep it.

    The latest such content can be read until `release`, so that a run file can take it.
    """

    def __init__(self, root: Path, limit: int) -> None:
        super().__init__(root)
        self.full = False
        self._limit = limit
        self._room = 0
        self._refused = False
        self._held: dict[bytes, bytes] = {}
        self._held_bytes = 0

    def put(self, data: bytes) -> bytes:
        self._refused = False
        digest = super().put(data)
        has_room = self._held_bytes + len(data) <= _HELD_BYTES
        if self._refused and has_room and digest not in self._held:
            self._held[digest] = data
            self._held_bytes += len(data)
        return digest

    def get(self, digest: bytes) -> bytes | None:
        return self._held.get(digest) or super().get(digest)

    def release(self) -> None:
        self._held, self._held_bytes = {}, 0

    def flush(self) -> None:
        try:
            super().flush()
        except UserError:
            self.full = True

    def reliance(self) -> dict[str, int]:
        relied_on = super().reliance()
        # No pack has this name, so a later run reads every file again and can store what is new.
        return {"": 1} if self.full else relied_on

    def _admits(self, size: int) -> bool:
        # Content counts at its full size, so the disk is measured only when that uses up the room.
        size += _FRAMING_BYTES
        if not self.full and size > self._room:
            self.flush()
            self._room = min(self._limit - self.size(), self._spare_on_disk())
            self.full |= size > self._room
        self._room -= size
        self._refused = self.full
        return not self.full

    def _spare_on_disk(self) -> int:
        existing = next(path for path in (self.root, *self.root.parents) if path.exists())
        disk = shutil.disk_usage(existing)
        return disk.free - min(_RESERVE_BYTES, disk.total // _RESERVE_SHARE)
