"""Puts the hooks into an agent's settings, and takes them out again."""

import hashlib
import json
import os
import re
import shlex
import stat
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from replay.agents.hook_contracts import AGENTS, Agent
from replay.common import home
from replay.hooks import client
from replay.record.hooks import settings_text
from replay.record.project import project_root
from snapshot.errors import UserError
from snapshot.store_files import replace_file

RELAY = Path(client.__file__).with_name("relay")
"""Absent where there was no C compiler."""
_OWN_COMMAND = re.compile(r" -S -I .*replay/hooks/client\.py| replay hooks send ")
_SHARED_PATH = 'PATH="$PATH:${REPLAY_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/replay}/hook"'
_NO_SETTINGS = "{}\n"
_TIME_LIMIT_SECONDS = 60
"""For agents whose own is not safely above the client's patience."""
_NOTE_MISSED = r"""# Stands in for a hook that cannot start, and marks the hole in its run.
data=${0%/*}
id=$(sed -n 's/.*"session_id": *"\([A-Za-z0-9-]\{1,64\}\)".*/\1/p' | head -n 1)
run="$data/runs/$1-$id.msgpack" note="$data/live/$1-$id.msgpack.missed"
if [ -n "$id" ] && [ ! -e "$note" ] && mkdir -p "$data/live"; then
    printf 'its hook could not start' > "$note"
    [ -f "$run" ] && printf '\224' >> "$run"  # The start of one more frame, which unseals it.
fi
exit 1
"""


def hook_options(alert: bool, guard: float) -> list[str]:
    """`guard` is the time budget of a rehearsal, or 0 for none."""
    return ["--alert"] * alert + (["--guard", f"{guard:g}"] if guard else [])


def hook_command(
    agent: Agent, *, alert: bool = False, guard: float = 0, watch: Iterable[Path] = ()
) -> str:
    words = [sys.executable, "-S", "-I", client.__file__, agent.name, str(home.data_folder())]
    words = [str(RELAY), *words] if os.access(RELAY, os.X_OK) else words
    words += hook_options(alert, guard)
    for place in watch:
        words += ["--watch", os.path.abspath(place.expanduser())]
    warning = (
        "replay is not recording: it was moved or uninstalled. "
        f"Run replay hooks install {agent.name} again, or take its hooks out of the settings."
    )
    # Without replay, Python exits with 2, which would tell an agent to block the call.
    fallbacks = (
        ["sh", str(_fallback()), agent.name],
        ["echo", json.dumps({"systemMessage": warning})],
    )
    return " || ".join(map(shlex.join, (words, *fallbacks)))


def shared_command(
    agent: Agent, *, alert: bool = False, guard: float = 0, watch: Iterable[Path] = ()
) -> str:
    """For a project's settings: it names nothing of this machine or this user."""
    words = ["replay", "hooks", "send", agent.name, *hook_options(alert, guard)]
    for place in (Path(os.path.abspath(one.expanduser())) for one in watch):
        is_home = place.is_relative_to(Path.home())
        words += ["--watch", str("~" / place.relative_to(Path.home()) if is_home else place)]
    warning = "This project has its agents recorded, but replay is not on your PATH."
    tell = shlex.join(["echo", json.dumps({"systemMessage": warning})])
    # Someone without replay is told once a conversation, and no call of theirs is blocked.
    otherwise = f"if grep -qi '\"SessionStart\"'; then {tell}; fi"
    return f"{_SHARED_PATH} {shlex.join(words)} 2>/dev/null || {otherwise}"


def is_projects_own(agent: Agent, path: Path) -> bool:
    """Whether these are the settings that the team of this folder or of a work tree commits."""
    place = Path(os.path.abspath(path))
    top = Path(os.path.normpath(place / ("../" * len(Path(agent.project_settings[0]).parts))))
    is_project = top == Path.cwd() or (top / ".git").exists()
    is_users = top == Path.home() or place == agent.settings_path()
    return place == top / agent.project_settings[0] and is_project and not is_users


def is_shared(command: str) -> bool:
    return " replay hooks send " in command


def has_personal_hook(agent: Agent, project: Path) -> bool:
    """If so, a shared one must keep quiet, or each event would come twice."""
    for path in (agent.settings_path(), *(project / name for name in agent.project_settings[1:])):
        with suppress(UserError, OSError):
            if mentions_hook(path) and not all(map(is_shared, own_commands(path).values())):
                return True
    return False


def has_own_hook(agent: Agent, folders: Iterable[str]) -> bool:
    """Whether an agent that works in these folders runs a hook of ours from its own settings."""
    elsewhere = [path for name, path in remembered() if name == agent.name]
    paths = [
        agent.settings_path(),
        *(path for path in elsewhere if not _is_in_project(agent, path)),
    ]
    for folder in map(Path, folders):
        top = Path(project_root(str(folder), str(Path.home())))
        paths += [one / name for one in (folder, top) for name in agent.project_settings]
    for path in paths:
        with suppress(UserError, OSError):
            if own_commands(path) and not any(switched_off(agent, path, in_project=False)):
                return True
    return False


def _is_in_project(agent: Agent, path: Path) -> bool:
    return any(map(path.match, agent.project_settings))


def mentions_hook(path: Path) -> bool:
    return bool(_OWN_COMMAND.search(path.read_text(errors="replace")))


def own_commands(path: Path) -> dict[str, str]:
    """By event."""
    return {
        event: _command(hook)
        for event, groups in _own_groups(_Settings(path).json).items()
        for group in groups
        for hook in ([group] if _is_own(group) else filter(_is_own, group["hooks"]))
    }


def remembered() -> list[tuple[str, Path]]:
    """Each agent's name, with the settings that its hooks were put in."""
    links = (path for path in sorted(home.data_folder().glob("settings/*.*")) if path.is_symlink())
    return [(link.suffix[1:], link.readlink()) for link in links]


def install(agent: Agent, path: Path, command: str) -> bool:
    """Says whether the file had to change."""
    settings = _Settings(path)
    for file, switch in switched_off(agent, path, in_project=False):
        raise UserError(
            f"No hook would run, because {file} sets {switch}. Take that out, and install again."
        )
    home.make_private(home.data_folder())
    replace_file(_fallback(), _NOTE_MISSED.encode())
    link = home.make_private(settings.record.parent) / f"{settings.record.name}.{agent.name}"
    link.unlink(missing_ok=True)
    link.symlink_to(path.absolute())
    if is_shared(command):
        launcher = home.make_private(home.launcher_path().parent) / home.launcher_path().name
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -E -P -m replay "$@"\n'
        replace_file(launcher, script.encode())
        launcher.chmod(0o700)
    group: dict[str, object] = {"hooks": [{"type": "command", "command": command}]}
    if keys := agent.flat_entry:
        group = {"type": "command", keys[0]: command, keys[1]: _TIME_LIMIT_SECONDS}
    if _own_groups(settings.json) == {event: [group] for event in agent.events}:
        return False
    text = _without_own_hooks(settings.json)
    if agent.flat_entry and "version" not in settings_text.parse(text):
        text = settings_text.with_item(text, [], 1, "version")
    if not isinstance(settings_text.parse(text).get("hooks", {}), dict):
        text = settings_text.without_item(text, ["hooks"])
    if "hooks" not in settings_text.parse(text):
        text = settings_text.with_item(text, [], {}, "hooks")
    for event in agent.events:
        if event in settings_text.parse(text)["hooks"]:
            text = settings_text.with_item(text, ["hooks", event], group)
        else:
            text = settings_text.with_item(text, ["hooks"], [group], event)
    settings.remember(settings.original(), text)
    settings.write(text)
    return True


def switched_off(agent: Agent, path: Path, *, in_project: bool) -> Iterator[tuple[Path, str]]:
    """Each file and setting that keeps the hooks in `path` from running, here or everywhere."""
    for name, key, value in agent.off_switches:
        file = Path(name).absolute() if name.startswith("./") else path.parent / (name or path.name)
        with suppress(OSError, ValueError, RecursionError):
            text = file.read_text("utf-8-sig")
            found: Any = (
                tomllib.loads(text) if file.suffix == ".toml" else settings_text.parse(text)
            )
            for part in key.split("."):
                found = found.get(part) if isinstance(found, dict) else None
            if found is value and name.startswith("./") == in_project:
                yield file, f"{key} to {json.dumps(value)}"


def remove(path: Path) -> bool:
    """Says whether there were any hooks to remove."""
    settings = _Settings(path)
    if _without_own_hooks(settings.json) == settings.json:
        return False
    settings.write(settings.original())
    for record in settings.record.parent.glob(f"{settings.record.name}*"):
        record.unlink()
    return True


class _Settings:
    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))  # A link into a dotfiles folder stays a link.
        name = hashlib.sha256(bytes(self._path)).hexdigest()[:32]
        self.record = home.data_folder() / "settings" / name
        """How the file was before the hooks went in."""
        try:
            self._text = self._path.read_bytes().decode() if self._path.exists() else None
            self.json = self._text if self._text and self._text.strip() else _NO_SETTINGS
            _check(settings_text.parse(self.json).get("hooks") or {})
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"{path} is not valid settings: {error}. It was left as it is; repair it first."
            ) from error

    def original(self) -> str | None:
        """The text without our hooks: to the byte, unless it was edited since. None is no file."""
        with suppress(OSError, ValueError):
            before, after = json.loads(self.record.read_bytes())
            if after == self._text:
                return None if before is None else str(before)
        return self._text if self._text != self.json else _without_own_hooks(self.json)

    def remember(self, before: str | None, after: str) -> None:
        home.make_private(self.record.parent)
        replace_file(self.record, json.dumps([before, after]).encode())

    def write(self, text: str | None) -> None:
        old = self._path.stat() if self._text is not None else None
        if old and old.st_nlink > 1:  # A new file would part it from its other names.
            with self._path.open("r+b") as file:
                file.truncate(file.write((_NO_SETTINGS if text is None else text).encode()))
        elif text is None:
            self._path.unlink()
        else:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(self._path, text.encode())
            if old:
                with suppress(PermissionError):
                    os.chown(self._path, old.st_uid, old.st_gid)
                self._path.chmod(stat.S_IMODE(old.st_mode))


def _fallback() -> Path:
    return home.data_folder() / "missed-hook.sh"


def _check(hooks: object) -> None:
    if not isinstance(hooks, dict):
        raise ValueError('"hooks" is not an object')
    for name, groups in hooks.items():
        # Gemini CLI keeps switches here too. Their names are in lower case.
        is_event = name[:1].isupper() or any(name in agent.events for agent in AGENTS.values())
        if is_event and not isinstance(groups, list):
            raise ValueError(f'"hooks.{name}" is not a list')


def _groups(text: str) -> dict[str, list[Any]]:
    hooks = settings_text.parse(text).get("hooks") or {}
    return {event: groups for event, groups in hooks.items() if isinstance(groups, list)}


def _own_groups(text: str) -> dict[str, list[Any]]:
    own = {
        event: [group for group in groups if _is_own(group) or _own_positions(group)]
        for event, groups in _groups(text).items()
    }
    return {event: groups for event, groups in own.items() if groups}


def _without_own_hooks(text: str) -> str:
    for event, groups in _groups(text).items():
        for number, group in reversed(list(enumerate(groups))):
            if _is_own(group):
                text = _without_hook(text, ["hooks", event, number])
            for position in reversed(_own_positions(group)):
                text = _without_hook(text, ["hooks", event, number, "hooks", position])
    return text


def _without_hook(text: str, route: settings_text.Route) -> str:
    """Its group, its event and `hooks` go too, if not even a comment is left in them."""
    text = settings_text.without_item(text, route)
    for emptied, removed in ((4, 3), (2, 2), (1, 1))[len(route) < 5 :]:
        if not settings_text.is_blank(text, route[:emptied]):
            break
        text = settings_text.without_item(text, route[:removed])
    return text


def _own_positions(group: object) -> list[int]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return [n for n, hook in enumerate(hooks) if _is_own(hook)] if isinstance(hooks, list) else []


def _is_own(hook: object) -> bool:
    return bool(_OWN_COMMAND.search(_command(hook)))


def _command(hook: object) -> str:
    return str(hook.get("command") or hook.get("bash")) if isinstance(hook, dict) else ""
