"""Lists the files below some folders, in memory that does not grow with their number."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_NEVER_ENTERED = {".git", ".venv", "__pycache__", "node_modules"}


class Unreadable(NamedTuple):
    path: str
    reason: str


def distinct(places: Iterable[Path]) -> list[Path]:
    """Without those that another place repeats or holds."""
    real = {Path(os.path.realpath(place)): place for place in places}
    return [place for key, place in real.items() if real.keys().isdisjoint(key.parents)]


def files_below(
    top: Path, is_whole: Callable[[Path], bool] = lambda _: False
) -> Iterator[Path | Unreadable]:
    """In no order. A folder that `is_whole` is given as a file is. Links to folders are left."""
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        try:
            if is_whole(folder):
                yield folder
                continue
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name not in _NEVER_ENTERED:
                            waiting.append(folder / entry.name)
                    elif os.path.isfile(entry):
                        yield folder / entry.name
        except OSError as error:
            yield Unreadable(str(folder), f"cannot read {folder}: {error.strerror}")
