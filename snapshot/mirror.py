"""A Tree that is brought up to date with the disk, a path or a subtree at a time."""

import errno
import os
import stat
import time
from array import array
from collections.abc import Callable, Collection, Iterable

from snapshot import paths
from snapshot.content import ContentSink
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.feed import Feed
from snapshot.folders import Folders
from snapshot.read_ahead import STRIDE, ReadAhead
from snapshot.reading import (
    MAX_STORED_BYTES,
    UNSETTLED,
    describe,
    read_file,
    settled_stamp,
    stamp_fields,
)
from snapshot.stamps import Stamps
from snapshot.state_hash import StateHash
from snapshot.survey import unchanged_folders
from snapshot.tree import Tree

KEPT_CHANGING = "it kept changing while it was read"

_ATTEMPTS = 3
_GONE = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP}
# What reading gives when something of another type has just taken the name.
_REPLACED = _GONE | {errno.EINVAL, errno.EISDIR, errno.ESPIPE, errno.ENXIO}
_KERNEL_FOLDERS = ("/proc", "/sys")

_Stamped = list[tuple[str, int | None]]


class Mirror:
    def __init__(self, store: ContentSink | None, exclude: Collection[str], feed: Feed) -> None:
        self.tree = Tree()
        self.stamps = Stamps()
        """Holds exactly the keys of the tree."""
        self.names: dict[str, tuple[int, str]] = {}
        """Each folder's stamp when it was last listed, and the names, joined by NULs. Holds
        exactly the folders of the tree."""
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
        """How many of the workspace's entries had no valid stamp, since the last stat cache."""
        self.sink_for: Callable[[str], ContentSink | None] = lambda _: store
        """Where the content of each key goes."""
        self.read_ahead: ReadAhead | None = None
        self.compacts = False
        """Whether each folder is packed as soon as it is read, which keeps a large tree small."""
        self.hash = StateHash(self.tree, (os.getuid(), os.getgid()))
        self._feed = feed
        self._kernel_devices = {os.stat(at).st_dev for at in _KERNEL_FOLDERS if os.path.ismount(at)}

    def distrust(self, key: str) -> None:
        """Have `key` read again when it is next looked at."""
        folder, name = paths.split(key)
        if name in (stamps := self.stamps.of(folder)):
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
        if not self._visit(key, name, parent, self.stamps.of(folder).get(own_name)):
            return False
        # A folder's new mode may hide or reveal what is in it.
        if not deep and same_state(before, self.tree.get(key)):
            return False
        if key == paths.ROOT:
            self._walk_workspace(folders)
        else:
            self._walk(folders, key, set())
        return True

    def _walk_workspace(self, folders: Folders) -> None:
        """List only the folders that a survey cannot vouch for."""
        apart = ("/", *(f"{key}/" for key in self.boundaries - {paths.ROOT} if key[0] != "/"))
        own = [key for key in self.names if not f"{key}/".startswith(apart)]
        known = {}
        for key in own:
            stamp, names = self.names[key]
            if (stamps := self.stamps.in_order(key, names)) is not None:
                known[key] = stamp, names, stamps
        done = unchanged_folders(folders, known, self._feed)
        for key in own:  # Each comes after the folder that it is in.
            is_due = key not in done and key in self.names
            if is_due and self.unreadable.keys().isdisjoint(paths.lineage(key)):
                self._walk(folders, key, done)

    def _walk(self, folders: Folders, key: str, done: set[str]) -> None:
        pending = [key]
        while pending:
            if (folder := pending.pop()) not in done:
                done.add(folder)
                pending += self._list(folders, folder)

    def _list(self, folders: Folders, folder: str) -> list[str]:
        """Refresh what is directly in `folder`, and return the folders among it."""
        try:
            descriptor = folders.open(folder)
            self._feed.watch_folder(folder, descriptor)
            joined = self._names(folder, descriptor)
        except OSError as error:
            self._failed(folder, error)
            return []
        prefix, names = paths.join(folder, ""), joined.split("\0") if joined else []
        stamps: Iterable[int | None]
        if (packed := self.stamps.in_order(folder, joined)) is not None:
            stamps = array("q", packed)
        else:
            known = self.stamps.of(folder)
            for name in known.keys() - names:
                if prefix + name not in self.boundaries:
                    self.remove(prefix + name)
            stamps = map(known.get, names)
        below, rest = [], list(zip(names, stamps, strict=True))
        if folder in self.stamps and not self._feed.watches_more_files():
            unchanged, rest = _sift(rest, descriptor)
            below = [prefix + name for name in unchanged if prefix + name not in self.boundaries]
        for name, stamp in rest:
            key = prefix + name
            if key not in self.boundaries and self._visit(key, name, descriptor, stamp):
                below.append(key)
        if rest and self.compacts and folder in self.stamps:
            self.hash.folder_sum(self.tree, folder)  # It would have to unpack the folder later.
            self.tree.compact(folder)
            self.stamps.pack(folder)
        return below[::-1]

    def _names(self, folder: str, descriptor: int) -> str:
        status = os.fstat(descriptor)
        if status.st_dev in self._kernel_devices:
            raise OSError(errno.EPERM, "it holds the kernel's files")
        stamp, joined = self.names.get(folder, (UNSETTLED, ""))
        if stamp != hash(stamp_fields(status)):
            stamp = settled_stamp(status, time.time_ns())
            joined = "\0".join(sorted(os.listdir(descriptor)))
            self.names[folder] = stamp, joined
        return joined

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
            is_known = stamp is not None and stamp == hash(stamp_fields(status))
            if is_known or self._read(key, name, parent, status):
                return is_folder
        self.unreadable[key] = KEPT_CHANGING
        return False

    def _read(self, key: str, name: str, parent: int | None, status: os.stat_result) -> bool:
        """Record the entry. False if it changed meanwhile."""
        stamp = settled_stamp(status, time.time_ns())
        steady = True
        self.reads += not paths.is_outside(key)
        if self.read_ahead and self.reads % STRIDE == 0:
            self.read_ahead.passed(key)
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
        self.stamps.set(folder, name, stamp)
        if entry.size > MAX_STORED_BYTES:
            self.oversized.add(key)
        elif before:
            self.oversized.discard(key)
        if entry.type == "dir":
            self.names.setdefault(key, (UNSETTLED, ""))
        elif before and before.type == "dir":
            del self.names[key]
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
                self.stamps.remove(folder, name)
            self.unreadable.pop(key, None)
            self.names.pop(key, None)
            self.touched.discard(key)
            self.oversized.discard(key)
            self._feed.forget(key)
            if self.delta is not None:
                self._note(self.delta, key, before, None)

    def _children(self, folder: str) -> list[str]:
        keys = (paths.join(folder, name) for name in self.stamps.of(folder))
        return [key for key in keys if key not in self.boundaries]

    @staticmethod
    def _note(delta: Delta, key: str, before: Entry | None, after: Entry | None) -> None:
        if earlier := delta.pop(key, None):
            before = earlier.before
        if not same_state(before, after):
            delta[key] = Transition(before, after)


def _sift(stamped: _Stamped, parent: int) -> tuple[list[str], _Stamped]:
    """A short cut through the bulk of a large tree: the unchanged folders, and the names to visit.

    What is in neither list is an unchanged file with one name.
    """
    folders, rest = [], []
    try:
        for name, stamp in stamped:
            status = os.lstat(name, dir_fd=parent)
            if hash(stamp_fields(status)) != stamp:
                rest.append((name, stamp))
            elif stat.S_ISDIR(status.st_mode):
                folders.append(name)
            elif status.st_nlink > 1:
                rest.append((name, stamp))
    except OSError:
        return [], stamped
    return folders, rest


def _reason(error: OSError) -> str:
    return error.strerror or str(error)
