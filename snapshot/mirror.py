"""A Tree that is brought up to date with the disk, a path or a subtree at a time."""

import errno
import os
import stat
import time
from collections.abc import Callable, Collection

from snapshot import paths
from snapshot.content import ContentSink
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.feed import Feed
from snapshot.folders import Folders
from snapshot.reading import (
    MAX_STORED_BYTES,
    UNSETTLED,
    describe,
    read_file,
    settled_stamp,
    stamp_fields,
)
from snapshot.tree import Tree

KEPT_CHANGING = "it kept changing while it was read"

_ATTEMPTS = 3
_GONE = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP}
# What reading gives when something of another type has just taken the name.
_REPLACED = _GONE | {errno.EINVAL, errno.EISDIR, errno.ESPIPE, errno.ENXIO}
_KERNEL_FOLDERS = ("/proc", "/sys")


class Mirror:
    def __init__(self, store: ContentSink | None, exclude: Collection[str], feed: Feed) -> None:
        self.tree = Tree()
        self.stamps: dict[str, dict[str, int]] = {}
        """By folder and name: see `settled_stamp`. Holds exactly the keys of the tree."""
        self.names: dict[str, tuple[int, str]] = {}
        """Each folder's stamp when it was last listed, and the names, joined by slashes."""
        self.unreadable: dict[str, str] = {}
        self.oversized: set[str] = set()
        """The files whose content is too large to keep."""
        self.boundaries = set(exclude)
        """Keys that a walk neither enters nor removes."""
        self.delta: Delta | None = None
        """Collects the changes, unless None."""
        self.touched: set[str] = set()
        """While `delta` collects: the keys whose entry changed, if only in its mtime."""
        self.reads = 0
        """How many entries had no valid stamp."""
        self.sink_for: Callable[[str], ContentSink | None] = lambda _: store
        """Where the content of each key goes."""
        self._feed = feed
        self._kernel_devices = {os.stat(at).st_dev for at in _KERNEL_FOLDERS if os.path.ismount(at)}

    def distrust(self, key: str) -> None:
        """Have `key` read again when it is next looked at."""
        folder, name = paths.split(key)
        if name in (stamps := self.stamps.get(folder, {})):
            stamps[name] = UNSETTLED

    def refresh(self, folders: Folders, key: str, *, deep: bool) -> bool:
        """Look at `key`, and below it if `deep` or if it changed. Says whether it went below."""
        before = self.tree.get(key)
        try:
            name, parent = folders.locate(key)
        except OSError as error:
            self._failed(key, error)
            return False
        folder, own_name = paths.split(key)
        if not self._visit(key, name, parent, self.stamps.get(folder, {}).get(own_name)):
            return False
        # A folder's new mode may hide or reveal what is in it.
        if not deep and same_state(before, self.tree.get(key)):
            return False
        pending = [key]
        while pending:
            pending += self._list(folders, pending.pop())
        return True

    def _list(self, folders: Folders, folder: str) -> list[str]:
        """Refresh what is directly in `folder`, and return the folders among it."""
        try:
            descriptor = folders.open(folder)
            self._feed.watch_folder(folder, descriptor)
            names = self._names(folder, descriptor)
        except OSError as error:
            self._failed(folder, error)
            return []
        prefix = paths.join(folder, "")
        known = self.stamps.get(folder, {})
        for name in known.keys() - names:
            if prefix + name not in self.boundaries:
                self.remove(prefix + name)
        below = []
        if known and not self._feed.watches_more_files():
            unchanged, names = _sift(names, descriptor, known)
            below = [prefix + name for name in unchanged if prefix + name not in self.boundaries]
        for name in names:
            key = prefix + name
            if key not in self.boundaries and self._visit(key, name, descriptor, known.get(name)):
                below.append(key)
        return below[::-1]

    def _names(self, folder: str, descriptor: int) -> list[str]:
        status = os.fstat(descriptor)
        if status.st_dev in self._kernel_devices:
            raise OSError(errno.EPERM, "it holds the kernel's files")
        stamp, joined = self.names.get(folder, (UNSETTLED, ""))
        if stamp == hash(stamp_fields(status)):
            return joined.split("/") if joined else []
        stamp = settled_stamp(status, time.time_ns())
        names = sorted(os.listdir(descriptor))
        self.names[folder] = stamp, "/".join(names)
        return names

    def _visit(self, key: str, name: str, parent: int | None, stamp: int | None) -> bool:
        """Refresh one entry unless its stamp is still `stamp`. Says whether it is a folder."""
        for _ in range(_ATTEMPTS):
            try:
                status = os.lstat(name, dir_fd=parent)
                is_folder = stat.S_ISDIR(status.st_mode)
                if not is_folder and self._feed.watch_file(key, name, parent, status):
                    status = os.lstat(name, dir_fd=parent)
                    is_folder = stat.S_ISDIR(status.st_mode)
            except OSError as error:
                self._failed(key, error)
                return False
            if stamp == hash(stamp_fields(status)) or self._read(key, name, parent, status):
                return is_folder
        self.unreadable[key] = KEPT_CHANGING
        return False

    def _read(self, key: str, name: str, parent: int | None, status: os.stat_result) -> bool:
        """Record the entry. False if it changed meanwhile."""
        stamp = settled_stamp(status, time.time_ns())
        steady = True
        self.reads += 1
        try:
            if stat.S_ISREG(status.st_mode):
                entry, steady = read_file(key, name, parent, status, self.sink_for(key))
            else:
                entry = describe(name, parent, status)
        except OSError as error:
            if error.errno in _REPLACED:
                return False
            if stat.S_ISREG(status.st_mode):
                self._set(key, self._without_reading(key, name, parent, status), UNSETTLED)
            self.unreadable[key] = _reason(error)
            return True
        self._set(key, entry, stamp if steady else UNSETTLED)
        return steady

    def _without_reading(
        self, key: str, name: str, parent: int | None, status: os.stat_result
    ) -> Entry:
        """A locked file keeps its known content, or `chmod 0` would look like a loss."""
        entry = describe(name, parent, status)
        known = self.tree.get(key)
        if known and (known.type, known.size, known.mtime_ns) == (
            "file",
            entry.size,
            entry.mtime_ns,
        ):
            return known._replace(mode=entry.mode, uid=entry.uid, gid=entry.gid)
        return entry

    def _failed(self, key: str, error: OSError) -> None:
        """What cannot be seen keeps its last known state: it is not known to be gone."""
        if error.errno in _GONE:
            self.remove(key)
        else:
            self.unreadable[key] = _reason(error)

    def _set(self, key: str, entry: Entry, stamp: int) -> None:
        folder, name = paths.split(key)
        before = self.tree.replace(folder, name, entry)
        self.stamps.setdefault(folder, {})[name] = stamp
        if entry.size > MAX_STORED_BYTES:
            self.oversized.add(key)
        elif before:
            self.oversized.discard(key)
        if before and before.type == "dir" and entry.type != "dir":
            for child in self._children(key):
                self.remove(child)
        if self.delta is not None:
            self._note(self.delta, key, before, entry)
            if before != entry:
                self.touched.add(key)

    def remove(self, key: str) -> None:
        """Forget `key` and all below it."""
        pending = [key]
        while pending:
            key = pending.pop()
            pending += self._children(key)
            folder, name = paths.split(key)
            before = self.tree.replace(folder, name, None)
            if before:
                del self.stamps[folder][name]
                if not self.stamps[folder]:
                    del self.stamps[folder]
            self.unreadable.pop(key, None)
            self.names.pop(key, None)
            self.touched.discard(key)
            self.oversized.discard(key)
            self._feed.forget(key)
            if self.delta is not None:
                self._note(self.delta, key, before, None)

    def _children(self, folder: str) -> list[str]:
        keys = (paths.join(folder, name) for name in self.stamps.get(folder, ()))
        return [key for key in keys if key not in self.boundaries]

    @staticmethod
    def _note(delta: Delta, key: str, before: Entry | None, after: Entry | None) -> None:
        if earlier := delta.pop(key, None):
            before = earlier.before
        if not same_state(before, after):
            delta[key] = Transition(before, after)


def _sift(names: list[str], parent: int, stamps: dict[str, int]) -> tuple[list[str], list[str]]:
    """A short cut through the bulk of a large tree: the unchanged folders, and the names to visit.

    What is in neither list is an unchanged file with one name.
    """
    folders, rest = [], []
    try:
        for name in names:
            status = os.lstat(name, dir_fd=parent)
            if hash(stamp_fields(status)) != stamps.get(name):
                rest.append(name)
            elif stat.S_ISDIR(status.st_mode):
                folders.append(name)
            elif status.st_nlink > 1:
                rest.append(name)
    except OSError:
        return [], names
    return folders, rest


def _reason(error: OSError) -> str:
    return error.strerror or str(error)
