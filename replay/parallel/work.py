"""What a piece of work may read, write and come to, wherever it runs."""

import os
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from snapshot.errors import UserError


class NeededPaths(NamedTuple):
    """The paths on the user's machine that one item needs."""

    reads: tuple[Path, ...] = ()
    """Files or whole folders. One that does not exist is absent on the worker too."""
    writes: tuple[Path, ...] = ()
    """Files, in folders that exist. A run file comes back with its content."""
    runs: tuple[Path, ...] = ()
    """Run files to be replayed, which take their content along from the store."""


NO_FILES = NeededPaths()


@dataclass(frozen=True)
class FileView:
    """The user's files as the work sees them: in place, or as copies on a cluster's worker."""

    copies: Mapping[Path, Path] = field(default_factory=dict)

    def path(self, original: Path) -> Path:
        for place in (original, *original.parents):
            if place in self.copies:
                return self.copies[place] / original.relative_to(place)
        return original

    def as_at_home(self, text: str) -> str:
        """`text` with the user's own paths in place of the copies'."""
        for original, copy in sorted(self.copies.items(), key=lambda pair: -len(str(pair[1]))):
            text = text.replace(str(copy), str(original))
        return text


@dataclass(frozen=True)
class Failure:
    message: str
    kind: type[Exception] = UserError
    """The class of the `UserError` that was raised, if one was."""


Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Item, FileView], Result]

WORKER_DIED = Failure("its worker died each time it was tried, perhaps for lack of memory")


def attempt(work: Work[Item, Result], item: Item, disk: FileView) -> Result | Failure:
    try:
        return work(item, disk)
    except Exception as error:
        return failure_of(error, disk)


def failure_of(error: Exception, disk: FileView) -> Failure:
    if isinstance(error, UserError):
        return Failure(disk.as_at_home(str(error)), type(error))
    if isinstance(error, OSError):
        text = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return Failure(disk.as_at_home(text))
    if os.environ.get("REPLAY_DEBUG"):
        traceback.print_exception(error)
    return Failure(f"Internal error: {error!r}. REPLAY_DEBUG=1 shows where it arose.")
