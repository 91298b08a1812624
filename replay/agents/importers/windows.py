"""Carries a log from Windows over to POSIX paths, spelt as in Git Bash: `C:\\a` is `/c/a`."""

import re
from collections.abc import Callable
from dataclasses import replace

from replay.run.trajectory import (
    Action,
    Call,
    Edit,
    LineEdit,
    Other,
    Patch,
    Read,
    Shell,
    Trajectory,
    UndoEdit,
    Write,
)

_ROOT = re.compile(r"(?:\\\\[?.]\\|/)?([A-Za-z]):(?:[\\/]+|\Z)|\\\\(?=\w)")
_PATH_IN_COMMAND = re.compile(
    r"""(?<=")[A-Za-z]:[\\/][^"\n]*(?=")|(?<=')[A-Za-z]:[\\/][^'\n]*(?=')"""
    r"""|(?<![^\s=<>])[A-Za-z]:(?:/|\\\\)[^\s"'`;|&<>()]*"""
)
_PATH_IN_PATCH = re.compile(r"^(\*\*\* (?:(?:Add|Delete|Update) File|Move to): *)(.+)", re.M)
_TOOLS_WITH_BASH = ("bash", "monitor")
_SAME_IN_EVERY_SHELL = re.compile(
    r"(?:git|gh|npm|npx|pnpm|yarn|node|python3?|pytest|uv|go|cargo|rg|pwd)(?: [\w ./=:\"'-]*)?"
)


def is_windows_path(path: str) -> bool:
    return _ROOT.match(path) is not None


def names_windows_path(call: Call) -> bool:
    named = [call.cwd or "", getattr(call.action, "path", "")]
    if isinstance(call.action, Patch):
        named += [path for _, path in _PATH_IN_PATCH.findall(call.action.text)]
    return any(map(is_windows_path, named))


def posix_path(path: str, workspace: str = "") -> str:
    """Windows ignores letter case, so a path in `workspace` takes on that folder's spelling."""
    if root := _ROOT.match(path):
        path = f"/{(root[1] or 'unc').lower()}/{path[root.end() :]}"
    path = re.sub(r"[\\/]+", "/", path)
    is_inside = workspace and f"{path}/".lower().startswith(f"{workspace}/".lower())
    return workspace + path[len(workspace) :] if is_inside else path


def posix_call(call: Call, workspace: str) -> Call:
    """A command for PowerShell or cmd becomes a call that cannot be re-executed."""
    action = call.action
    if isinstance(action, Shell) and not (
        call.tool.lower() in _TOOLS_WITH_BASH
        or action.wraps_code
        or _SAME_IN_EVERY_SHELL.fullmatch(action.command)
    ):
        call = replace(call, action=Other(action.command, could_write=True))

    def convert(path: str) -> str:
        return posix_path(path, workspace)

    return _with_paths(call, convert, _PATH_IN_COMMAND)


def placed_at(trajectory: Trajectory, folder: str) -> Trajectory:
    """A log from Windows has no true place here, so its paths follow the workspace to `folder`."""
    if not trajectory.from_windows or trajectory.workspace in (None, folder):
        return trajectory
    top = re.compile(rf"(?<![\w/.]){re.escape(trajectory.workspace or folder)}(?![\w.-])")

    def move(path: str) -> str:
        return top.sub(lambda _: folder.rstrip("/"), path)

    calls = tuple(_with_paths(call, move, top) for call in trajectory.calls)
    backups = tuple(replace(each, path=move(each.path)) for each in trajectory.backups)
    return replace(trajectory, calls=calls, backups=backups, workspace=folder)


def _with_paths(call: Call, convert: Callable[[str], str], in_command: re.Pattern[str]) -> Call:
    action: Action = call.action
    if isinstance(action, Write | Edit | LineEdit | UndoEdit | Read):
        action = replace(action, path=convert(action.path))
    elif isinstance(action, Patch):
        action = Patch(_PATH_IN_PATCH.sub(lambda line: line[1] + convert(line[2]), action.text))
    elif isinstance(action, Shell):
        command = in_command.sub(lambda path: convert(path[0]), action.command)
        action = replace(action, command=command)
    result = call.result
    if result:
        sightings = tuple(replace(seen, path=convert(seen.path)) for seen in result.sightings)
        result = replace(result, sightings=sightings)
    return replace(call, action=action, result=result, cwd=call.cwd and convert(call.cwd))
