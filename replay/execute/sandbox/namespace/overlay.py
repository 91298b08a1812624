"""Turns changes in an overlay's upper layer into changes as steps see them."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from replay.execute.sandbox.namespace.disk import OPAQUE, Disk
from snapshot import paths
from snapshot.content import ContentSink
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.scan import scan

_OWN_ATTRIBUTES = "user.overlay."
_ESCAPED_ATTRIBUTES = "user.overlay.overlay."
"""How overlayfs stores an attribute of a step's that is named like one of its own."""
_MAX_KEPT_BYTES = 256 << 20


class Overlay:
    """Rests on one fact: without redirects, what is once hidden of the lower layer stays hidden."""

    def __init__(self, disk: Disk, store: ContentSink, upper: Mapping[str, Entry]) -> None:
        self._disk = disk
        self._rationed = _Rationed(store)
        self._upper = set(upper)
        self._hidden = {path for path, entry in upper.items() if _hides(entry)}
        """Paths at and below which the machine's files do not show."""
        self.unreadable: dict[str, str] = {}
        self.replaced: list[str] = []

    def translate(self, upper_delta: Delta) -> Delta:
        """Both deltas are by absolute path, and in both a folder's content is listed in full."""
        self.unreadable, self.replaced = {}, []
        self._rationed.left = _MAX_KEPT_BYTES
        delta: Delta = {}
        for path in filter(self._disk.is_layered, sorted(upper_delta)):
            before, after = upper_delta[path]
            if self._disk.is_known(path):
                delta[path] = Transition(None, _as_seen(after))
                if after is None or _hides(after):
                    self.replaced.append(path)
                continue
            lower: Mapping[str, Entry] = {}
            if not self._is_hidden(path):
                if after is None or _hides(after):
                    lower = self._lower(path, deep=True)
                    self._hidden.add(path)
                elif before is None:
                    lower = self._lower(path, deep=False)
            for gone in lower.keys() - self._upper:
                delta[gone] = Transition(lower[gone], None)
            if before is None and path in delta:
                delta[path] = Transition(delta[path].before, _as_seen(after))
            else:
                delta[path] = Transition(_as_seen(before), _as_seen(after))
        # A path that has left the upper layer is hidden for good, so the set need not shrink.
        self._upper.update(upper_delta)
        return {path: change for path, change in delta.items() if not same_state(*change)}

    def _is_hidden(self, path: str) -> bool:
        return path in self._hidden or not self._hidden.isdisjoint(paths.ancestors(path))

    def _lower(self, path: str, *, deep: bool) -> dict[str, Entry]:
        if not os.path.lexists(path):
            return {}
        # The way here is through folders that have not been hidden, so it holds no link.
        if deep and os.path.isdir(path):
            skipped = {*self._hidden, *self._disk.places} - {path}
        else:
            skipped = {f"{path}/{name}" for name in _names_in(path)}
        found = scan(Path(path), self._rationed, key=path, exclude=skipped)
        self.unreadable |= found.unreadable
        if self._disk.is_root:
            return dict(found.tree)
        # An ordinary user's namespace has no name for any other owner.
        return {key: entry._replace(uid=0, gid=0) for key, entry in found.tree.items()}


class _Rationed:
    """Keeps `rm -rf /usr` from copying the whole system into the store."""

    def __init__(self, store: ContentSink) -> None:
        self._store = store
        self.left = 0

    def get(self, digest: bytes) -> bytes | None:
        return self._store.get(digest)

    def put(self, data: bytes) -> bytes:
        self.left -= len(data)
        return self._store.put(data) if self.left >= 0 else hashlib.sha256(data).digest()


def _names_in(path: str) -> list[str]:
    return os.listdir(path) if os.path.isdir(path) and os.access(path, os.R_OK) else []


def _hides(entry: Entry) -> bool:
    return entry.type != "dir" or (OPAQUE, b"y") in entry.xattrs


def _as_seen(entry: Entry | None) -> Entry | None:
    # Steps cannot make devices, so any that is there is a whiteout.
    if entry is None or (entry.type, entry.target) == ("other", "device"):
        return None
    seen = []
    for name, value in entry.xattrs:
        if name.startswith(_ESCAPED_ATTRIBUTES):
            seen.append((_OWN_ATTRIBUTES + name.removeprefix(_ESCAPED_ATTRIBUTES), value))
        elif not name.startswith(_OWN_ATTRIBUTES):
            seen.append((name, value))
    return entry._replace(xattrs=tuple(seen))
