"""What the index holds of one run."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple


class StoredRun(NamedTuple):
    """What is known of a run without judging it."""

    path: str
    modified: float
    id: str = ""
    source: str = "unreadable"
    session: str = ""
    workspace: str | None = None
    folder_id: str | None = None
    time: float = 0
    """When the agent last acted."""
    task: str = ""
    """Its first words, masked. For a run that cannot be read, why not."""
    live: bool = False
    """It was recorded, not replayed."""
    is_uneventful: bool = False
    changed: int = 0
    changed_outside: bool = False
    commits: tuple[tuple[str, str], ...] = ()
    """Each one's id, and its `authorship`."""
    answers: str = ""
    """The file that a person's answers about it are in, or would be."""


class Standing(NamedTuple):
    verdict: str
    findings: int
    dealt_with: bool
    """It has findings that count, and each was undone or reviewed."""


class PathChange(NamedTuple):
    path: str
    """Masked."""
    moved_from: str | None
    change: str
    moment: int
    step: int | None
    time: float
    command: str | None
    by: str


class Judged(NamedTuple):
    standing: Standing
    account: dict[str, Any]
    """The fields of a digest's entry."""
    changes: Iterable[tuple[str, bool, PathChange]]
    """Each with its key, and whether that is git's own or a cache."""


def authorship(author: str, time: int, subject: str) -> str:
    """What a commit keeps when it is rebased or picked."""
    return f"{time} {author} {subject}"


def file_stamp(path: str | os.PathLike[str]) -> str:
    """Differs once the file has changed. Empty if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
