"""Tells whether another recorded agent was at work in the same folder during a step.

While it has a step under way, each recording holds a locked notice in the data folder. Whoever
finds a notice for an overlapping workspace signs it, so that both sides learn of the other.
"""

import fcntl
import os
from contextlib import suppress

from replay.common import home
from snapshot import paths
from snapshot.pack import try_lock

_SUFFIX = ".step"
_END_OF_PATH = b"\0"


class Notice:
    """Only ever a courtesy: if the data folder cannot be written, nobody is met."""

    def __init__(self, workspace: str) -> None:
        self._workspace = workspace
        self._heading = os.fsencode(workspace) + _END_OF_PATH
        self._folder = home.live_folder()
        self._path = f"{self._folder}/{os.urandom(8).hex()}{_SUFFIX}"
        self._descriptor: int | None = None
        self._met = False

    def post(self) -> None:
        if self._descriptor is not None:
            return
        with suppress(OSError):
            if not self._folder.is_dir():
                home.make_private(self._folder)
            self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            os.write(self._descriptor, self._heading)
            for other in os.scandir(self._folder):
                if other.name.endswith(_SUFFIX) and other.path != self._path:
                    with suppress(OSError):
                        self._met |= self._sign(other.path)

    def met_another(self) -> bool:
        """Since the notice was posted."""
        if self._descriptor is None:
            return False
        return self._met or os.fstat(self._descriptor).st_size > len(self._heading)

    def take_down(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.unlink(self._path)
            os.close(self._descriptor)
        self._descriptor, self._met = None, False

    def _sign(self, path: str) -> bool:
        with open(path, "r+b", buffering=0) as notice:
            name, whole, _ = notice.read().partition(_END_OF_PATH)
            if not whole:  # Its owner has yet to look around, and will find ours.
                return False
            if try_lock(notice.fileno(), fcntl.LOCK_SH):  # Its owner was killed.
                os.unlink(path)
                return False
            ours, theirs = self._workspace, os.fsdecode(name)
            shared = paths.is_within(ours, theirs) or paths.is_within(theirs, ours)
            if shared:
                notice.write(b"+")
            return shared
