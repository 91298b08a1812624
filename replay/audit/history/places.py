"""Relates the folder that the user is in to the workspaces of runs, also after a rename."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from replay.record.project import project_root
from replay.run.folder_id import folder_id
from snapshot import paths
from snapshot.databases import is_database

if TYPE_CHECKING:
    from replay.run.model import Run


def project_of(folder: Path) -> Path:
    return Path(project_root(os.path.realpath(folder), os.path.realpath(Path.home())))


def is_of(project: Path) -> Callable[[str | None, str | None], bool]:
    """Whether a workspace, given by its path and its folder's id, belongs to the project."""
    user_home = Path.home().resolve()
    inner = [one for one in (project, *project.parents) if not user_home.is_relative_to(one)]
    identities = set(filter(None, map(folder_id, inner)))

    @cache
    def belongs(workspace: str | None, identity: str | None) -> bool:
        if workspace is None:
            return False
        folder = Path(workspace)
        is_inside = bool(inner) and folder.is_relative_to(project)
        return folder == project or folder in inner or is_inside or identity in identities

    return belongs


def absolute(path: str) -> str:
    """Links on the way are followed, since runs know real folders. The last name may be one."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return os.path.join(os.path.realpath(folder), name)


def key_in(workspace: str, identity: str | None, place: str) -> str:
    """The key of an absolute path."""
    if identity and not paths.is_within(place, workspace):
        around = paths.lineage(place)
        workspace = next((one for one in around if folder_id(one) == identity), workspace)
    return paths.Layout(workspace, "/").key(place)


def key_of(run: "Run", path: str) -> str:
    """The key of a path that the user typed. Away from the project, it starts at its top."""
    info = run.info
    if is_database(run.baseline, path.partition("/")[0]):
        return path.rstrip("/")
    if path.startswith("~"):
        return info.layout.key(path)
    here, place = os.path.realpath(os.curdir), absolute(path)
    key = key_in(info.workspace, info.folder_id, place)
    if not paths.is_outside(key_in(info.workspace, info.folder_id, here)):
        return info.layout.key(path) if os.path.isabs(path) and paths.is_outside(key) else key
    # A replay's workspace is not on this machine, but a checkout of its project may be.
    in_checkout = paths.Layout(str(project_of(Path(here))), "/").key(place)
    history = run.history()
    held = (
        one for one in (key, in_checkout) if not (paths.is_outside(one) or history.never_held(one))
    )
    return next(held, info.layout.key(path))
