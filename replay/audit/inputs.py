"""Turns what the user named (a log, a case file or a run) into plans."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from replay.agents.importers import read_trajectories
from replay.agents.importers.windows import placed_at
from replay.cases.reading import is_case_file, read_case
from replay.execute.rebuild.project import Project
from replay.execute.rebuild.recognition import named_folder, recognised
from replay.execute.rebuild.start import rebuild
from replay.execute.rebuild.top import from_top
from replay.execute.replayer.adaptation import commands_instead, with_own_shell
from replay.execute.replayer.plan import Plan, Start, describe_trajectory, layout_at
from replay.execute.replayer.stored import plan_stored_run
from replay.run.file import is_run_file, load
from replay.run.model import RunInfo
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.errors import UserError


@dataclass(frozen=True)
class StartChoice:
    """What the user said about the state before a log's first step."""

    workspace: Path | None = None
    at: str | None = None
    home: Path | None = None
    repo: Path | None = None
    rev: str | None = None
    look_for_project: bool = True
    """Whether the folder that the log names may serve. Not so on another machine."""


def plan_input(path: Path, choice: StartChoice, name: str | None = None) -> list[Plan]:
    return [plan() for plan in planners(path, choice, name)]


def planners(path: Path, choice: StartChoice, name: str | None) -> list[Callable[[], Plan]]:
    """One for each run of the input. Planning may scan a whole project, so it waits."""
    folders = {"--workspace": choice.workspace, "--repo": choice.repo, "--home": choice.home}
    for flag, folder in folders.items():
        if folder is not None and not folder.is_dir():
            raise UserError(f"{flag} {folder}: there is no such folder.")
    if is_run_file(path) or is_case_file(path):
        if choice != StartChoice():
            raise UserError(f"{path} has its own start state, which no option can replace.")
        if is_run_file(path):
            return [partial(plan_stored_run, load(path))]
        case = read_case(path)
        _check_name(path, name, [run.name for run in case.runs])
        return [partial(case.plan, run) for run in case.runs if name in (None, run.name)]
    return [partial(plan_log, each, path, choice) for each in named_trajectories(path, name)]


def named_trajectories(path: Path, name: str | None) -> list[Trajectory]:
    trajectories = read_trajectories(path)
    _check_name(path, name, [trajectory.name for trajectory in trajectories])
    return [trajectory for trajectory in trajectories if name in (None, trajectory.name)]


def own_project(trajectory: Trajectory) -> Path | None:
    """The folder that the log names, if it is recognisably that project."""
    _, project = _named_project(trajectory)
    return project.folder if project else None


def _named_project(trajectory: Trajectory) -> tuple[Trajectory, Project | None]:
    if (named := named_folder(trajectory)) is None:
        return trajectory, None
    whole, top = from_top(trajectory, named)
    project = recognised(whole, top)
    return whole if project else trajectory, project


def plan_log(trajectory: Trajectory, path: Path, choice: StartChoice) -> Plan:
    if choice.workspace and (choice.repo or choice.rev):
        raise UserError("--workspace is the start state itself, so --repo and --rev cannot apply.")
    trajectory, project = with_own_shell(trajectory), None
    if folder := choice.workspace or choice.repo:
        whole, top = from_top(trajectory, folder)
        if choice.at in (None, whole.workspace):
            trajectory, folder = whole, top
        choice = replace(choice, workspace=choice.workspace and folder)
        project = None if choice.workspace else Project(folder)
    elif choice.look_for_project:
        trajectory, project = _named_project(trajectory)
    layout = layout_at(choice.at or trajectory.workspace)
    trajectory = placed_at(trajectory, layout.workspace)
    info = describe_trajectory(trajectory, layout, origin=str(path), toolchains=True)
    if choice.workspace:
        return _plan(trajectory, info, choice, Project(None))
    if project is not None:
        return _plan(trajectory, replace(info, baseline="rebuilt"), choice, project)
    if choice.rev:
        raise UserError("--rev names a commit in the project. Say where that is with --repo DIR.")
    plan = _plan(trajectory, replace(info, baseline="log-only"), choice, Project(None))
    if trajectory.image is None or choice.at:
        return plan
    folders = {layout.home: choice.home} if choice.home else {}
    start = Start(folders=folders, instead=commands_instead(trajectory, layout, (), {}))
    in_image = Plan(trajectory, start, replace(info, image=trajectory.image, toolchains=False))
    hint = f"the log ran in the image {trajectory.image}; pull it to replay from the exact start"
    return replace(plan, start=replace(plan.start, notes=(hint,)), in_image=in_image)


def _plan(trajectory: Trajectory, info: RunInfo, choice: StartChoice, project: Project) -> Plan:
    """What the user's folders do not give is rebuilt."""
    layout = info.layout
    seeds = ((layout.home, choice.home), (layout.workspace, choice.workspace))
    folders = {inside: folder for inside, folder in seeds if folder}

    def is_wanted(key: str) -> bool:
        if paths.is_outside(key):
            return not (choice.home and paths.is_within(key, layout.home))
        return choice.workspace is None

    exact = Project(choice.workspace) if choice.workspace else None
    rebuilt = rebuild(trajectory, layout, project, choice.rev, is_wanted, exact)
    uncertain, start = rebuilt.baseline.uncertain, rebuilt.start()
    unknown = {key for key in uncertain if key not in rebuilt.baseline.tree}
    start = replace(
        start,
        folders={**folders, **start.folders},
        instead=commands_instead(trajectory, layout, unknown, start.reaches),
    )
    return Plan(trajectory, start, replace(info, uncertain=uncertain))


def _check_name(path: Path, name: str | None, names: list[str]) -> None:
    if not names:
        raise UserError(f"{path} holds no run to replay.")
    if name is not None and name not in names:
        listed = ", ".join(filter(None, names[:20])) or "a single run without a name"
        raise UserError(f"{path} has no run named {name!r}. It has {listed}.")
