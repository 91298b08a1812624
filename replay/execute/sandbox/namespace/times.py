"""Replaces the real times that the kernel gives to files with the replay's."""

import os
from collections.abc import Iterable
from contextlib import suppress

from snapshot.folders import Folders


def restamp(root: str, paths: Iterable[str], window: range, clock_ns: int) -> dict[str, int]:
    """Set the mtimes that lie in `window` to the clock, and return them by path.

    They stay in their order, a nanosecond apart, or `make` would miss an edit made after a build.
    """
    with Folders(root, "/") as folders:
        found = {}
        for path in paths:
            with suppress(OSError):
                name, parent = folders.locate(path)
                if (mtime := os.lstat(name, dir_fd=parent).st_mtime_ns) in window:
                    found[path] = mtime
        ranks = {mtime: rank for rank, mtime in enumerate(sorted(set(found.values())))}
        stamps = {path: clock_ns + ranks[mtime] for path, mtime in found.items()}
        for path, stamp in stamps.items():
            with suppress(OSError):
                name, parent = folders.locate(path)
                os.utime(name, ns=(stamp, stamp), dir_fd=parent, follow_symlinks=False)
    return stamps
