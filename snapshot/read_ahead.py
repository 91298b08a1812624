"""Has the disk fetch files before a scan gets to them.

A scan reads one file after another, and on a cold cache it would wait for each. This runs as a
process of its own, since a thread would take the interpreter from the scan at every system call.
It only gives the kernel hints, so no result depends on it.
"""

import os
import resource
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

STRIDE = 128
"""The scan reports each time that it has read this many entries."""
_LEAD_STRIDES = 32
_COLD_BYTES = 256 << 10
_BYTES_OF_A_FILE = 2 << 20
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY | getattr(os, "O_NOATIME", 0)


class ReadAhead:
    """Starts only once the scan is seen to wait for the disk. Keys are relative to `root`."""

    def __init__(self, root: str, excluded: Collection[str]) -> None:
        self._root, self._excluded = root, excluded
        self._helper: Popen[bytes] | None = None
        self._fetched = _fetched_bytes()

    def passed(self, key: str) -> None:
        with suppress(OSError):
            if self._helper and self._helper.stdin:
                os.write(self._helper.stdin.fileno(), b".")
            elif hasattr(os, "posix_fadvise"):
                before, self._fetched = self._fetched, _fetched_bytes()
                if self._fetched - before >= _COLD_BYTES:
                    self._start(key)

    def close(self) -> None:
        if self._helper:
            with self._helper:
                self._helper.kill()

    def _start(self, key: str) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        command = [sys.executable, "-S", "-I", __file__, self._root, key, *self._excluded]
        self._helper = Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, cwd="/")
        assert self._helper.stdin
        os.set_blocking(self._helper.stdin.fileno(), False)


def _fetched_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_inblock * 512


def _entries(root: str, start: str, excluded: Collection[str]) -> Iterator[tuple[int, str | None]]:
    """In the scan's order, from the folder of `start` on: each open folder, and a file's name."""
    device, first = os.lstat(root).st_dev, start.split("/")[:-1]
    pending: list[list[str]] = [[]]
    while pending:
        names = pending.pop()
        with suppress(OSError):
            folder = os.open(os.path.join(root, *names), _FLAGS | os.O_DIRECTORY)
            try:
                found = list(os.scandir(folder)) if os.fstat(folder).st_dev == device else []
                found.sort(key=lambda entry: entry.name)
                prefix = "".join(f"{name}/" for name in names)
                found = [entry for entry in found if prefix + entry.name not in excluded]
                for entry in found if names >= first else ():
                    yield folder, entry.name if entry.is_file(follow_symlinks=False) else None
                below = [[*names, one.name] for one in found if one.is_dir(follow_symlinks=False)]
                pending += [one for one in reversed(below) if one >= first[: len(one)]]
            finally:
                os.close(folder)


def _main(root: str, start: str, *excluded: str) -> None:
    for count, (folder, name) in enumerate(_entries(root, start, set(excluded))):
        # Keeping pace means that nothing is fetched so early that it is dropped again.
        if count % STRIDE == 0 and count >= _LEAD_STRIDES * STRIDE and not os.read(0, 1):
            return
        if name:
            try:
                file = os.open(name, _FLAGS, dir_fd=folder)
            except OSError:
                continue
            os.posix_fadvise(file, 0, _BYTES_OF_A_FILE, os.POSIX_FADV_WILLNEED)
            os.close(file)


if __name__ == "__main__":
    _main(*sys.argv[1:])
