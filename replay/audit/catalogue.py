"""The recorded runs and the agents' logs on this machine, and which of them `last` means."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Literal

from replay.agents.hook_contracts import AGENTS
from replay.common import home
from replay.common.wording import one_line
from replay.record.project import project_root
from replay.run.file import is_run_file, load
from replay.run.file.reader import read_opening
from replay.run.folder_id import folder_id
from replay.run.model import RunInfo
from snapshot.errors import UserError

LAST = Path("last")
_RUN_LEAD_SECONDS = 5


@dataclass(frozen=True)
class Item:
    kind: Literal["run", "log"]
    path: Path
    source: str
    workspace: str | None
    time: float
    task: str
    of_this_project: bool
    name: str | None = None
    """Picks the conversation in a file that holds several."""
    live: bool = False
    """A run that was recorded, not replayed."""


def catalogue(project: Path) -> list[Item]:
    """This project's first, then the newest first."""
    from replay.report.bare_text import mask_possible_secrets as mask

    project = _project(project.resolve())
    items = sorted([*_runs(project), *_logs(project)], key=_rank)
    return [replace(item, task=mask(" ".join(item.task.split()))[:200]) for item in items]


def resolve_input(path: Path, name: str | None = None) -> tuple[Path, str | None]:
    """`last` is the newest run or log. A file that is really called so wins."""
    if path != LAST or path.exists():
        return path, name
    project = _project()
    newest = _newest([*_runs(project), *_logs(project)])
    if newest is None:
        raise UserError("`last` found no recorded run and no agent's log here. Name a file.")
    return _announced(newest), name or newest.name


def resolve_run(path: Path) -> Path:
    """As `resolve_input`, where only a run will do."""
    if path != LAST or path.exists():
        return path
    newest = _newest(_runs(_project()))
    if newest is None:
        raise UserError("`last` found no run. Make one with `replay run last -o run.msgpack`.")
    return _announced(newest)


def _project(folder: Path | None = None) -> Path:
    return Path(project_root(str(folder or Path.cwd()), os.path.realpath(Path.home())))


def _newest(items: Iterable[Item]) -> Item | None:
    """Passes over conversations in which nothing happened, unless the project has no others."""
    ranked = sorted(items, key=_rank)
    rivals = (item for item in ranked if item.of_this_project == ranked[0].of_this_project)
    return next(filterfalse(_is_uneventful, rivals), ranked[0] if ranked else None)


def _is_uneventful(item: Item) -> bool:
    from replay.agents.importers.formats import read_trajectories

    with suppress(UserError):
        if item.kind == "log":
            logged = (one for one in read_trajectories(item.path) if item.name in (None, one.name))
            return not any(one.calls or one.gaps for one in logged)
        if item.live and item.source in AGENTS:
            run = load(item.path)
            return run.complete and not (run.steps or run.gaps or run.info.jobs)
    return False


def _is_of(info: RunInfo, project: Path) -> bool:
    workspace, user_home = Path(info.workspace), Path.home().resolve()
    inner = [one for one in (project, *project.parents) if not user_home.is_relative_to(one)]
    if workspace == project or workspace in inner:
        return True
    if inner and workspace.is_relative_to(project):
        return True
    return bool(info.folder_id) and info.folder_id in map(folder_id, inner)  # It was renamed.


def _rank(item: Item) -> tuple[bool, float]:
    # A client finishes its log just after its hooks finish the run, which is the better record.
    return not item.of_this_project, -item.time - (_RUN_LEAD_SECONDS if item.live else 0)


def _announced(item: Item) -> Path:
    elsewhere = "" if item.of_this_project else ", which is not of this project"
    print(one_line(f"`last` is {item.path}{elsewhere}"), file=sys.stderr)
    return item.path


def _runs(project: Path) -> Iterator[Item]:
    for path in filter(is_run_file, home.known_runs()):
        try:
            info, task = read_opening(path)
        except UserError as error:
            yield Item("run", path, "unreadable", None, path.stat().st_mtime, str(error), False)
            continue
        ours = _is_of(info, project) or path.parent in (project, Path.cwd())
        time, live = path.stat().st_mtime, info.backend is None
        yield Item("run", path, info.source, info.workspace, time, task, ours, live=live)


def _logs(project: Path) -> Iterator[Item]:
    from replay.agents.discovery import find_logs

    for log in find_logs(project):
        ours = log.is_of(project)
        yield Item(
            "log", log.path, log.source, log.workspace, log.time, log.task, ours, log.name or None
        )
