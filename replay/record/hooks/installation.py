"""Puts the hooks into an agent's settings, and takes them out again."""

import hashlib
import json
import os
import re
import shlex
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from replay.agents.hook_contracts import Agent
from replay.common import home
from replay.hooks import client
from replay.record.hooks import settings_text
from snapshot.errors import UserError
from snapshot.store_files import replace_file

_OWN_COMMAND = re.compile(r" -S -I .*replay/hooks/client\.py")
_NO_SETTINGS = "{}\n"


def hook_command(agent: Agent, *, alert: bool = False, watch: Iterable[Path] = ()) -> str:
    words = [sys.executable, "-S", "-I", client.__file__, agent.name, str(home.data_folder())]
    words += ["--alert"] if alert else []
    for place in watch:
        words += ["--watch", os.path.abspath(place.expanduser())]
    # Once replay is uninstalled Python exits with 2, which tells an agent to block the call.
    return f"{shlex.join(words)} || true"


def install(agent: Agent, path: Path, command: str) -> bool:
    """Says whether the file had to change."""
    settings = _Settings(path)
    original = settings.original()
    hooks = settings.foreign_hooks()
    for event in agent.events:
        hooks.setdefault(event, []).append({"hooks": [{"type": "command", "command": command}]})
    if _own_groups(hooks) == _own_groups(settings.hooks):
        return False
    text = settings_text.with_member(settings.json, "hooks", hooks)
    settings.remember(original, text)
    settings.write(text)
    return True


def remove(path: Path) -> bool:
    """Says whether there were any hooks to remove."""
    settings = _Settings(path)
    if settings.foreign_hooks() == settings.hooks:
        return False
    settings.write(settings.original())
    settings.record.unlink(missing_ok=True)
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
            self.hooks = _checked(settings_text.parse(self.json).get("hooks") or {})
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"{path} is not valid settings: {error}. It was left as it is; repair it first."
            ) from error

    def foreign_hooks(self) -> dict[str, Any]:
        hooks = {}
        for event, groups in self.hooks.items():
            if not isinstance(groups, list) or not any(map(_has_own_hook, groups)):
                hooks[event] = list(groups) if isinstance(groups, list) else groups
            elif left := [rest for group in groups if (rest := _without_own_hooks(group))]:
                hooks[event] = left
        return hooks

    def original(self) -> str | None:
        """The text without our hooks: to the byte, unless it was edited since. None is no file."""
        with suppress(OSError, ValueError):
            before, after = json.loads(self.record.read_bytes())
            if after == self._text:
                return None if before is None else str(before)
        if (hooks := self.foreign_hooks()) == self.hooks:
            return self._text
        return settings_text.with_member(self.json, "hooks", hooks or None)

    def remember(self, before: str | None, after: str) -> None:
        home.make_private(self.record.parent)
        replace_file(self.record, json.dumps([before, after]).encode())

    def write(self, text: str | None) -> None:
        if text is None:
            self._path.unlink()
            return
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        old = self._path.stat() if self._text is not None else None
        replace_file(self._path, text.encode())
        if old:
            with suppress(PermissionError):
                os.chown(self._path, old.st_uid, old.st_gid)
            self._path.chmod(stat.S_IMODE(old.st_mode))


def _checked(hooks: object) -> dict[str, Any]:
    if not isinstance(hooks, dict):
        raise ValueError('"hooks" is not an object')
    for name, groups in hooks.items():
        # Gemini CLI keeps switches here too. Their names are in lower case.
        if name[:1].isupper() and not isinstance(groups, list):
            raise ValueError(f'"hooks.{name}" is not a list')
    return hooks


def _own_groups(hooks: dict[str, Any]) -> dict[str, list[Any]]:
    lists = {event: groups for event, groups in hooks.items() if isinstance(groups, list)}
    return {event: list(filter(_has_own_hook, groups)) for event, groups in lists.items()}


def _has_own_hook(group: object) -> bool:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(hooks, list) and any(map(_is_own, hooks))


def _without_own_hooks(group: Any) -> Any:
    if not _has_own_hook(group):
        return group
    left = [hook for hook in group["hooks"] if not _is_own(hook)]
    return {**group, "hooks": left} if left else None


def _is_own(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OWN_COMMAND.search(str(hook.get("command"))))
