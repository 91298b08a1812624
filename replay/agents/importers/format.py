"""What an importer tells the rest of the program about its format."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from replay.agents.importers.fields import Fields
from replay.agents.importers.log_file import LogFile
from replay.run.trajectory import Trajectory


class Opening(NamedTuple):
    """What `replay list` shows of a conversation."""

    workspace: str | None
    task: str
    name: str = ""
    """The trajectory's name, where the file holds several."""
    time: float | None = None
    """When it last changed, where that is not the file's time."""


class Bundle(NamedTuple):
    """An archive or a database."""

    magic: bytes
    read: Callable[[Path, str], Iterator[Trajectory]]
    """Takes the file, and its name for messages."""


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Fields], bool]
    """Whether any one record shows that the log is of this format."""
    read: Callable[[LogFile], Iterator[Trajectory]]
    logs: Callable[[], Iterable[Path]] = tuple
    """The logs that the client keeps on this machine."""
    openings: Callable[[Path, Path], Iterable[Opening]] | None = None
    """Takes one of those and the current project. By default, `read` is given the log's start."""
    is_side_file: Callable[[Path], bool] = lambda path: False
    """Whether the file is read as part of another log that is there too."""
    companions: tuple[str, ...] = ()
    """Patterns for files that lie among the logs and hold no conversation."""
    container: Bundle | None = None
    files_in: Callable[[Path], list[Path]] = lambda folder: []
    """Where a folder is one log: the files that hold its records, in order."""
    bookkeeping: str = ""
    """A pattern for how a record begins that holds no call, result or words. A last line that
    breaks off in one has lost nothing."""


def folder_from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def data_folder() -> Path:
    """Clients use this folder on macOS too."""
    return folder_from("XDG_DATA_HOME", Path.home() / ".local/share")
