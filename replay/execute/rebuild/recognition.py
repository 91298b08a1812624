"""Whether the folder that a log names is, on this machine, the project that it worked on."""

import os
from pathlib import Path

from replay.execute.rebuild.events import Act, View
from replay.execute.rebuild.git_start import resolve
from replay.execute.rebuild.project import GIT, Project
from replay.execute.rebuild.reading import LogReading
from replay.execute.replayer.plan import layout_at
from replay.run.trajectory import Trajectory
from snapshot import paths

_NO_PROJECTS_IN = ("/bin", "/boot", "/dev", "/etc", "/lib", "/proc", "/run", "/sbin", "/sys")
_NO_PROJECTS = ("/tmp", "/private/tmp", "/var", "/var/tmp", "/usr", "/opt", "/srv", "/mnt")


def named_folder(trajectory: Trajectory) -> Path | None:
    named = trajectory.workspace
    is_usable = named and named.startswith("/") and may_be_project(os.path.realpath(named))
    return Path(named) if named and is_usable else None


def recognised(trajectory: Trajectory, folder: Path) -> Project | None:
    """A log is anyone's text, so naming a folder is not enough to have it read."""
    top = layout_at(trajectory.workspace).workspace
    left = [path for path in paths_left_behind(trajectory) if paths.is_within(path, top)]
    found = sum(map(os.path.lexists, left))
    has_git = os.path.lexists(folder / GIT)
    # A listing of one's own is weaker evidence than a repository, so it takes more of it.
    has_files = found >= (1 if has_git else 2) and found * 2 >= len(left)
    if not has_files and not (has_git and trajectory.commit):
        return None
    project = Project(folder)
    if trajectory.commit and has_git and resolve(project.repository, trajectory.commit):
        return project
    return project if has_files and not (trajectory.commit and project.repository.head) else None


def may_be_project(folder: str) -> bool:
    home = os.path.realpath(os.path.expanduser("~"))
    holds_settings = folder.startswith(f"{home}/.") and not os.path.lexists(f"{folder}/{GIT}")
    return (
        os.path.isdir(folder)
        and not paths.is_within(home, folder)
        and not holds_settings
        and folder not in _NO_PROJECTS
        and paths.split(folder)[0] not in ("/home", "/Users")
        and not any(paths.is_within(folder, system) for system in _NO_PROJECTS_IN)
    )


def paths_left_behind(trajectory: Trajectory) -> set[str]:
    """The files that the log saw or wrote, and did not remove. Absolute."""
    layout = layout_at(trajectory.workspace)
    keys: set[str] = set()
    for event in LogReading(trajectory, layout, Project(None)).timeline.events:
        if isinstance(event, Act) and event.kind in ("remove", "move"):
            gone = event.source or event.key
            keys = {key for key in keys if not paths.is_within(key, gone)}
        elif event.exists if isinstance(event, View) else event.kind in ("write", "edit"):
            keys.add(event.key)
    return set(map(layout.absolute, keys - {paths.ROOT, GIT}))
