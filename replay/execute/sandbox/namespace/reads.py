"""Notices when steps open chosen files."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from replay.execute.sandbox.namespace import linux
from replay.execute.sandbox.namespace.walk import walk
from snapshot import inotify, paths
from snapshot.folders import Folders, linux_path

_READS = inotify.ACCESS | inotify.CLOSE_NOWRITE


class Reads:
    """Watches are on files, so reads through links and after a rename count. Paths are absolute."""

    def __init__(self, root: int) -> None:
        self._root = f"/proc/self/fd/{root}/."
        self._inotify: int | None = None
        self._chosen: set[str] = set()
        self._watched: dict[int, set[str]] = {}
        self._gaps: set[str] = set()

    def watch(self, chosen: Iterable[str]) -> None:
        new = set(chosen) - self._chosen
        self._chosen |= new
        self._arm(
            path
            for top in new
            for path, status in walk(self._root, top)
            if stat.S_ISREG(status.st_mode)
        )

    def follow(self, changed: Iterable[str]) -> None:
        """Also watch the files that have come to be at or below the chosen paths."""
        if chosen := self._chosen:
            self._arm(p for p in changed if not chosen.isdisjoint(paths.lineage(p)))

    def take(self) -> tuple[list[str], list[str]]:
        """The files read since the last call, and what could not be seen."""
        read: set[str] = set()
        with suppress(BlockingIOError):
            while self._inotify is not None:
                for watch, mask, _ in inotify.events(os.read(self._inotify, inotify.READ_BYTES)):
                    if mask & inotify.OVERFLOW:
                        self._gaps.add("watched files were read too often to list them all")
                    elif mask & _READS:
                        read |= self._watched.get(watch, set())
        gaps, self._gaps = sorted(self._gaps), set()
        return sorted(read), gaps

    def discard(self) -> None:
        """Drop the reads so far, which were the supervisor's own."""
        with suppress(BlockingIOError):
            while self._inotify is not None:
                os.read(self._inotify, inotify.READ_BYTES)

    def _arm(self, files: Iterable[str]) -> None:
        with Folders(self._root, "/") as folders:
            for path in files:
                try:
                    name, parent = folders.locate(path)
                    if stat.S_ISREG(os.lstat(name, dir_fd=parent).st_mode):
                        self._add(path, linux_path(name, parent))
                except OSError as error:
                    if error.errno in (errno.ENOSPC, errno.EMFILE):
                        self._gaps.add("some reads were not seen: this user's inotify is used up")

    def _add(self, path: str, reachable_as: str) -> None:
        if self._inotify is None:
            self._inotify = linux.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
        mask = _READS | inotify.DONT_FOLLOW
        watch = linux.call("inotify_add_watch", self._inotify, reachable_as, mask)
        self._watched.setdefault(watch, set()).add(path)
