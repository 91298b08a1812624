"""Finds the installed hooks, and tries whether each would record."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from replay.agents.hook_contracts import AGENTS, Agent
from replay.common import home
from replay.hooks import client
from replay.record.hooks import installation
from snapshot.errors import UserError

_PATIENCE_SECONDS = 20
_AGAIN = "Run `replay hooks install {}` again."


class Hook(NamedTuple):
    agent: Agent
    settings: Path
    commands: dict[str, str]
    """By event."""
    is_trusted: bool
    """The user put it there. One that came with a project is never started from here."""
    unreadable: str = ""


def installed_hooks(projects: Iterable[Path]) -> list[Hook]:
    own = [(agent, agent.settings_path()) for agent in AGENTS.values()]
    own += [(AGENTS[name], path) for name, path in installation.remembered() if name in AGENTS]
    others = [
        (agent, project / name)
        for project in projects
        for agent in AGENTS.values()
        for name in agent.project_settings
    ]
    hooks: dict[str, Hook] = {}
    for agent, path in (*own, *others):
        if (real := os.path.realpath(path)) not in hooks and os.path.isfile(path):
            try:
                hooks[real] = Hook(
                    agent, path, installation.own_commands(path), (agent, path) in own
                )
            except (UserError, OSError) as error:
                if not os.access(path, os.R_OK) or installation.mentions_hook(path):
                    hooks[real] = Hook(agent, path, {}, False, str(error))
    return [hook for hook in hooks.values() if hook.commands or hook.unreadable]


def problems(hook: Hook) -> Iterator[str]:
    agent, again = hook.agent, _AGAIN.format(hook.agent.name)
    if hook.unreadable:
        yield hook.unreadable
        return
    for in_project in (False, True):
        for file, switch in installation.switched_off(agent, hook.settings, in_project=in_project):
            yield f"{file} sets {switch}."
    if missing := [event for event in agent.events if event not in hook.commands]:
        yield f"It is not set for {', '.join(missing)}. {again}"
    for command in dict.fromkeys(hook.commands.values()):
        if cause := _why_it_fails(command, hook):
            yield f"It does not start: {cause}. {again}"


def _why_it_fails(command: str, hook: Hook) -> str | None:
    try:
        if installation.is_shared(command):
            launcher = home.launcher_path()
            if shutil.which(launcher.name):
                return _unwritable(home.data_folder())
            if not launcher.is_file():
                return "`replay` is not on the PATH"
            python, script, data = shlex.split(launcher.read_text(), comments=True)[1], "", ""
        else:
            words = shlex.split(command)
            python, _, _, script, _, data, *_ = words[words.index("-S") - 1 :]
    except (ValueError, IndexError):
        return "its command was changed"
    if gone := [file for file in (python, script) if file and not os.path.isfile(file)]:
        return f"{gone[0]} is gone"
    folder = Path(os.environ.get("REPLAY_HOME") or data or home.data_folder())
    is_ours = python == sys.executable and script in ("", client.__file__)
    return _unwritable(folder) or (_try(python, script, is_ours) if hook.is_trusted else None)


def _unwritable(folder: Path) -> str | None:
    for place in (folder / "runs", folder / "live"):
        nearest = next(one for one in (place, *place.parents) if os.path.lexists(one))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            return f"{nearest} cannot be written"
    return None


def _try(python: str, script: str, is_ours: bool) -> str | None:
    """The end of a conversation that never began goes the client's whole way, and records nothing.

    Where the recorder is the code that runs now, it is enough that Python finds it.
    """
    module = "replay" if is_ours else client.DAEMON
    event = json.dumps({"session_id": "status", "hook_event_name": "SessionEnd"})
    trials = [([python, "-E", "-P", "-c", f"import {module}; print('+')"], "+")]
    trials += [([python, "-S", "-I", script, "status", str(home.data_folder())], "")] * bool(script)
    for command, expected in trials:
        try:
            done = subprocess.run(
                command,
                input=event,
                capture_output=True,
                text=True,
                errors="replace",
                cwd="/",
                timeout=_PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{python}: {getattr(error, 'strerror', None) or 'it did not answer'}"
        if done.returncode or done.stdout.strip() != expected:
            said = (done.stderr or done.stdout).strip().rpartition("\n")[2]
            return said or f"{python} gave no answer"
    return None
