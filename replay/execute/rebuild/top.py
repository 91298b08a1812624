"""The workspace is the whole project, also where the agent started in one of its folders."""

import os
import posixpath
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from replay.execute.rebuild.project import GIT
from replay.execute.rebuild.recognition import may_be_project, paths_left_behind
from replay.execute.replayer.plan import layout_at
from replay.execute.replayer.working_folder import logged_steps
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.paths import Layout


def from_top(trajectory: Trajectory, folder: Path) -> tuple[Trajectory, Path]:
    """The log and the project, both seen from the top. `folder` is that, or the agent's own."""
    if not (trajectory.workspace or "").startswith("/"):
        return trajectory, folder
    layout = layout_at(trajectory.workspace)
    # Each way down to the agent's folder, from a place that may be the top of a project.
    ways = {
        layout.workspace.removeprefix(f"{top}/"): top
        for top in paths.ancestors(layout.workspace)
        if not paths.is_within(layout.home, top)
    }
    real = Path(os.path.realpath(folder))
    around = _work_tree_around(real)
    if around and (way := str(real.relative_to(around))) in ways:
        return _started_below(trajectory, layout, ways[way]), around
    if way := _way_down(trajectory, layout, real, ways):
        return _started_below(trajectory, layout, ways[way]), folder
    return trajectory, folder


def _work_tree_around(folder: Path) -> Path | None:
    top = next((one for one in (folder, *folder.parents) if os.path.lexists(one / GIT)), None)
    return top if top and may_be_project(str(top)) else None


def _way_down(trajectory: Trajectory, layout: Layout, folder: Path, ways: dict[str, str]) -> str:
    """Where in `folder` the agent started. A project `shop` may hold a package `shop`, so the
    log's files decide, and then the folder's own name."""
    possible = [way for way in ways if (folder / way).is_dir() and not (folder / way).is_symlink()]
    if not possible or os.path.realpath(layout.workspace) == str(folder):
        return ""
    seen = paths_left_behind(trajectory)
    tops = {"": layout.workspace} | {way: ways[way] for way in possible}

    def fit(way: str) -> tuple[int, bool, int]:
        top = tops[way]
        return _found(seen, top, folder), posixpath.basename(top) == folder.name, len(way)

    return max(tops, key=fit)


def _found(seen: Collection[str], top: str, folder: Path) -> int:
    inside = (path.removeprefix(f"{top}/") for path in seen if path.startswith(f"{top}/"))
    return sum(os.path.lexists(folder / path) for path in inside)


def _started_below(trajectory: Trajectory, layout: Layout, top: str) -> Trajectory:
    """Each call names its folder, and so no longer depends on where the workspace begins."""
    calls = [replace(call, cwd=step.cwd) for call, step in logged_steps(trajectory, layout)]
    listed = tuple(posixpath.join(layout.workspace, name) for name in trajectory.listed)
    backups = tuple(replace(one, path=layout.absolute(one.path)) for one in trajectory.backups)
    return replace(trajectory, workspace=top, calls=calls, listed=listed, backups=backups)
