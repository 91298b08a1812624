"""Lists a tree that steps may be changing, following no link."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from snapshot import paths
from snapshot.folders import Folders


def walk(root: str, start: str = "/") -> Iterator[tuple[str, os.stat_result]]:
    """`start` and all that is below it, by their paths with `root` as "/"."""
    pending = [start]
    with Folders(root, "/") as folders:
        while pending:
            path = pending.pop()
            with suppress(OSError):
                name, parent = folders.locate(path)
                status = os.lstat(name, dir_fd=parent)
                yield path, status
                if stat.S_ISDIR(status.st_mode):
                    pending += (paths.join(path, name) for name in os.listdir(folders.open(path)))
