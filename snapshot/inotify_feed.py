"""Change events straight from inotify(7).

The kernel queues an event before the call that caused it returns. So once the queue is empty, every
finished change has been seen, and a capture needs neither a thread nor a delay.
"""

import ctypes
import os
import select
from collections.abc import Collection
from contextlib import suppress

from snapshot import inotify, paths
from snapshot.feed import Allowance, DirtyPaths, Feed
from snapshot.folders import linux_path

WATCHED_FILES = 5000
"""This many files get a watch of their own, which sees writes through any of their names."""

# A write through a memory map gives no event but the closing one.
_WRITES = inotify.MODIFY | inotify.ATTRIB | inotify.CLOSE_WRITE
_NAMES = (
    inotify.MOVED_FROM
    | inotify.MOVED_TO
    | inotify.CREATE
    | inotify.DELETE
    | inotify.DELETE_SELF
    | inotify.MOVE_SELF
)
_REPLACEMENTS = _NAMES | inotify.UNMOUNT | inotify.IGNORED
_SMALLEST_BUDGET = 6144
_READS_AT_A_TIME = 256


class InotifyFeed(Feed):
    """Raises OSError where inotify is not to be had."""

    def __init__(self, max_watches: int | None = None, watched_files: int = WATCHED_FILES) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._add_watch, self._remove_watch = libc.inotify_add_watch, libc.inotify_rm_watch
        self._descriptor: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify is not available")
        if max_watches is None:
            max_watches = inotify.watch_budget()
        self._max_watches = _SMALLEST_BUDGET if max_watches is None else max_watches
        self._watched_files = min(watched_files, self._max_watches // 4)
        self._keys: dict[int, tuple[str, ...]] = {}
        self._watches: dict[str, int] = {}
        self._file_inodes: dict[str, int] = {}
        self._unwatched: set[str] = set()
        self._skipped_a_file = self._new_link = False
        self._changes = DirtyPaths()

    def watch_folder(self, key: str, descriptor: int) -> None:
        self._file_inodes.pop(key, None)
        if self._watch(key, f"/proc/self/fd/{descriptor}", _WRITES | _NAMES, self._max_watches):
            self._unwatched.discard(key)
        else:
            self._unwatched.add(key)

    def watch_file(self, key: str, name: str, parent: int | None, status: os.stat_result) -> bool:
        # A folder's watch reports only writes made through a name in that folder.
        if self._file_inodes.get(key) == status.st_ino:
            return False
        if key in self._watches or key in self._unwatched:
            self.forget(key)
        linked = status.st_nlink > 1
        if not (linked or parent is None or self.watches_more_files()):
            return False
        # Half of the watches are kept for folders, which cost more to poll.
        limit = self._max_watches if len(self._file_inodes) < self._max_watches // 2 else 0
        if not self._watch(key, linux_path(name, parent), _WRITES | inotify.DONT_FOLLOW, limit):
            self._skipped_a_file = True
            if not linked:
                return False
            self._unwatched.add(key)
        self._new_link |= linked
        self._file_inodes[key] = status.st_ino
        return True

    def watches_more_files(self) -> bool:
        room = len(self._file_inodes) < self._watched_files
        self._skipped_a_file |= not room
        return room

    def allowance(self) -> Allowance:
        # After the first scan, an unchanged file has its watch already if it is to have one.
        file_events = 0 if self._keys else _WRITES | inotify.DONT_FOLLOW
        return Allowance(
            self._descriptor,
            _WRITES | _NAMES,
            file_events,
            watches=self._max_watches - len(self._keys),
            files=self._watched_files,
            linked_files=self._max_watches // 2,
        )

    def adopt(self, key: str, watch: int, file_inode: int | None) -> None:
        self._attach(key, watch)
        self._unwatched.discard(key)
        if file_inode is not None:
            self._file_inodes[key] = file_inode

    def forget(self, key: str) -> None:
        self._unwatched.discard(key)
        self._file_inodes.pop(key, None)
        self._detach(key)

    def unwatched(self) -> Collection[str]:
        return self._unwatched

    def found_hidden_link(self) -> bool:
        found, self._new_link = self._new_link, False
        self.watches_more_files()  # A survey passes over files without asking.
        return found and self._skipped_a_file

    def drain(self) -> DirtyPaths:
        self._read_events()
        changes, self._changes = self._changes, DirtyPaths()
        return changes

    def wait(self, seconds: float) -> bool:
        queue = select.poll()
        queue.register(self._descriptor, select.POLLIN)
        queue.poll(seconds * 1000)
        return self._read_events() or bool(self._unwatched)

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def _watch(self, key: str, path: str, events: int, limit: int) -> bool:
        watch = -1
        if len(self._keys) < limit or key in self._watches:
            watch = self._add_watch(self._descriptor, os.fsencode(path), events)
        self._attach(key, watch)
        return watch >= 0

    def _attach(self, key: str, watch: int) -> None:
        if watch != self._watches.get(key):
            self._detach(key)
            if watch >= 0:  # One inode has one watch, whatever names it has or had.
                self._watches[key] = watch
                self._keys[watch] = (*self._keys.get(watch, ()), key)

    def _detach(self, key: str) -> None:
        if (watch := self._watches.pop(key, None)) is None:
            return
        if others := tuple(other for other in self._keys.pop(watch) if other != key):
            self._keys[watch] = others
        else:
            self._remove_watch(self._descriptor, watch)

    def _read_events(self) -> bool:
        """Empty the queue, but do not chase a writer that is faster than we are."""
        noted = False
        with suppress(BlockingIOError):
            for _ in range(_READS_AT_A_TIME):
                for event in inotify.events(os.read(self._descriptor, inotify.READ_BYTES)):
                    noted |= self._note(*event)
            self._changes.complete = False
        return noted

    def _note(self, watch: int, mask: int, name: bytes) -> bool:
        if mask & inotify.OVERFLOW:
            self._changes.complete = False
            # The end of a watch may be among the lost events, and its inode number reused.
            self._file_inodes = dict.fromkeys(self._file_inodes, -1)
            return True
        keys = self._keys.get(watch, ())
        changed = self._changes.keys
        for key in keys:
            key = paths.join(key, os.fsdecode(name)) if name else key
            changed[key] = changed.get(key, False) or bool(mask & _REPLACEMENTS)
        if mask & inotify.IGNORED:
            for key in self._keys.pop(watch, ()):
                del self._watches[key]
                self._file_inodes.pop(key, None)
        return bool(keys)
