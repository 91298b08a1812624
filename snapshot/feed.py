"""What a Tracker asks of a source of change events, and the source that has none."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class DirtyPaths:
    keys: dict[str, bool] = field(default_factory=dict)
    """Paths to read again, each with whether all below it may have changed too."""
    complete: bool = True
    """False if anything else may have changed as well."""


class Allowance(NamedTuple):
    """The inotify watches that a survey is to add on a feed's behalf."""

    inotify: int = -1
    folder_events: int = 0
    file_events: int = 0
    watches: int = 0
    files: int = 0
    linked_files: int = 0
    """Past `files`, only those with several names are watched, up to this many files in all."""


class Feed:
    """Knows nothing, so every capture is a full scan."""

    def watch_root(self, key: str, path: str) -> None:
        """Called again whenever the root has become another file or folder."""

    def watch_folder(self, key: str, descriptor: int) -> None:
        """Called before each listing, so that no later change can slip through."""

    def watch_file(self, key: str, name: str, parent: int | None, status: os.stat_result) -> bool:
        """Likewise. True if the watch is new, so that `status` may be out of date."""
        return False

    def watches_more_files(self) -> bool:
        """If not, an unchanged file with one name need not be offered to `watch_file`."""
        return False

    def allowance(self) -> Allowance:
        return Allowance()

    def adopt(self, key: str, watch: int, file_inode: int | None) -> None:
        """A watch that was added within the allowance."""

    def forget(self, key: str) -> None:
        """The path is gone."""

    def unwatched(self) -> Collection[str]:
        """The paths whose changes it cannot report, which therefore have to be polled."""
        return ()

    def found_hidden_link(self) -> bool:
        """Whether, since the last call, a file turned up that may have an unwatched second name."""
        return False

    def drain(self) -> DirtyPaths:
        """All that changed since the last call."""
        return DirtyPaths(complete=False)

    def wait(self, seconds: float) -> bool:
        """Whether something may have changed since the last `wait` or `drain`."""
        time.sleep(seconds)
        return True

    def close(self) -> None:
        pass
