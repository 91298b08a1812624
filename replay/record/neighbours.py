"""Tells what other recorded agents were doing in the same folder.

Each recording holds a locked mailbox in the data folder. It announces the start and the end of
its steps in its own, and in those of the recordings whose workspaces overlap with its own.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from replay.common import home
from replay.record.reach import NamedPaths
from snapshot import paths
from snapshot.pack import try_lock

_SUFFIX = ".steps"


class NeighboursStep(NamedTuple):
    reach: NamedPaths
    recorded_since: float


class Mailbox:
    """If the data folder cannot be written, nobody is met and each step keeps the blame."""

    def __init__(self, workspace: str) -> None:
        self._workspace, self._since = workspace, time.time()
        self._path = home.live_folder() / f"{os.urandom(8).hex()}{_SUFFIX}"
        self._open: dict[tuple[str, int], NeighboursStep] = {}
        self._file: BinaryIO | None = None
        self._read_to = 0
        with suppress(OSError):
            home.make_private(self._path.parent)
            self._file = file = self._path.open("a+b", buffering=0)
            fcntl.flock(file, fcntl.LOCK_EX)
            self._read_to = file.write(json.dumps(workspace).encode() + b"\n")
            for other in self._overlapping():
                self._take(other.read())

    def announce(self, index: int, reach: NamedPaths | None) -> None:
        """With no `reach`, the step has ended."""
        line = json.dumps([self._path.name, self._since, index, reach]).encode() + b"\n"
        with suppress(OSError):
            for mailbox in self._overlapping():
                os.write(mailbox.fileno(), line)

    def under_way(self) -> list[NeighboursStep]:
        """The others' steps that were under way at any time since the last call."""
        steps = dict(self._open)
        if self._file:
            self._file.seek(self._read_to)
            news = self._file.read()
            self._read_to += len(news)
            steps |= self._take(news)
        for sender, index in list(self._open):
            if not _is_held(self._path.with_name(sender)):
                del self._open[sender, index]
        return list(steps.values())

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._path.unlink()
            self._file.close()
        self._file = None

    def _take(self, lines: bytes) -> dict[tuple[str, int], NeighboursStep]:
        begun = {}
        for line in lines.splitlines():
            with suppress(ValueError):  # A full disk cut the line.
                sender, since, index, reach = json.loads(line)
                if reach is None:
                    self._open.pop((sender, index), None)
                elif sender != self._path.name:
                    step = NeighboursStep(NamedPaths(tuple(reach[0]), *reach[1:]), since)
                    begun[sender, index] = self._open[sender, index] = step
        return begun

    def _overlapping(self) -> Iterator[BinaryIO]:
        """Each is open after its first line, which names the workspace."""
        folder = self._path.parent
        for path in (f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(_SUFFIX)):
            with (
                suppress(OSError, ValueError),
                open(os.open(path, os.O_RDWR | os.O_APPEND), "rb") as mailbox,
            ):
                ours, theirs = self._workspace, json.loads(mailbox.readline())
                if try_lock(mailbox.fileno(), fcntl.LOCK_SH):  # Its owner was killed.
                    os.unlink(path)
                elif paths.is_within(ours, theirs) or paths.is_within(theirs, ours):
                    yield mailbox


def _is_held(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as mailbox:
        return not try_lock(mailbox.fileno(), fcntl.LOCK_SH)
    return False
