"""Finds the project that a folder belongs to, also after it was renamed."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from replay.run.folder_id import folder_id
from replay.run.model import Run
from snapshot import paths

_MAX_PATH_BYTES = 4096


def project_root(folder: str, home: str) -> str:
    """The top of the work tree around `folder`, unless that is the home folder or above it."""
    top = _work_tree(folder)
    return folder if top is None or paths.is_within(home, top) else top


def git_folders(folder: str) -> list[str]:
    """Where git, run in `folder`, keeps history. It is elsewhere for a linked work tree, a
    submodule, or a folder below the top of a repository."""
    if (top := _work_tree(folder)) is None:
        return []
    own = _git_folder(top)
    common = _pointed_to(os.path.join(own, "commondir"), own) or own
    found = [common] if paths.is_within(own, common) else [common, own]
    # The workspace wrote these paths, and must not get any other folder recorded.
    return found if os.path.isdir(os.path.join(common, "objects")) else []


def keep_out_of_git(path: Path) -> Path | None:
    """Add a file that lies in a work tree to the repository's own ignore list, and return that."""
    place = path.resolve()
    top = _work_tree(str(place.parent))
    if top is None or not (folders := git_folders(top)):
        return None
    exclude = Path(folders[0], "info", "exclude")
    # A name that only a run would have stays ignored when it is moved within the project.
    name = Path(place.name) if place.suffix == ".msgpack" else "/" / place.relative_to(top)
    line = re.sub(rb"[\\*?\[!# ]", rb"\\\g<0>", bytes(name)).replace(b"\n", b"?")
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a+b") as file:
        file.seek(0)
        if line not in file.read().splitlines():
            file.write(b"\n" + line + b"\n")
    return exclude


def moved_to(run: Run, hints: Sequence[str]) -> str | None:
    """Where the run's workspace is now, if it has left its place. The agent works in `hints`."""
    old, identity = run.info.workspace, run.info.folder_id
    now = folder_id(old)
    if now and identity in (now, None):
        return None
    around = [folder for hint in hints for folder in paths.lineage(hint)]
    for folder in (*around, *_beside(old)):
        if identity and folder_id(folder) == identity:
            return os.path.realpath(folder)
    if now:
        return None
    # A move to another disk makes a new folder, with the same names in it.
    names = run.history().listing(paths.ROOT, len(run.segments)).keys()
    return next((folder for folder in around if _holds_just(folder, names)), None)


def _beside(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(os.path.dirname(folder)) as listing:
        yield from (one.path for one in listing if one.is_dir(follow_symlinks=False))


def _holds_just(folder: str, names: Collection[str]) -> bool:
    with suppress(OSError):
        present = set(os.listdir(folder))
        return len(present.intersection(names)) > 0.75 * len(present.union(names))
    return False


def _work_tree(folder: str) -> str | None:
    tops = paths.lineage(folder)
    return next((top for top in tops if os.path.lexists(f"{_git_folder(top)}/HEAD")), None)


def _git_folder(top: str) -> str:
    marker = os.path.join(top, ".git")
    return _pointed_to(marker, top) or os.path.realpath(marker)


def _pointed_to(pointer: str, base: str) -> str | None:
    """The folder that a `.git` or `commondir` file names."""
    with suppress(OSError, ValueError):
        if os.path.isfile(pointer):
            with open(os.open(pointer, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                line = os.fsdecode(file.readline(_MAX_PATH_BYTES))
            return os.path.realpath(os.path.join(base, line.removeprefix("gitdir:").strip()))
    return None
