"""Who is being recorded, and where."""

import getpass
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from classifiers.secrets import is_random, name_kind
from replay.run.folder_id import folder_id
from replay.run.model import RunInfo
from snapshot.errors import UserError

_LOGIN_IN_URL = re.compile(r"://[^/\s@]*:[^/\s@]+@")
_ONE_TOKEN = re.compile(r"[\w.+=-]{16,}")


def describe_run(workspace: str | os.PathLike[str], source: str) -> RunInfo:
    folder = os.path.realpath(workspace)
    if not os.path.isdir(folder):
        raise UserError(f"Cannot record in {os.fspath(workspace)}: it is not a folder.")
    return RunInfo(
        source=source,
        workspace=folder,
        folder_id=folder_id(folder),
        home=os.path.realpath(Path.home()),
        uid=os.getuid(),
        gid=os.getgid(),
        user=_user_name(),
        started=time.time(),
        environment=secret_looking(os.environ),
    )


def secret_looking(variables: Mapping[str, str]) -> dict[str, str]:
    """A wide net. The rules decide later which of these really are secrets."""
    return {name: value for name, value in variables.items() if _looks_secret(name, value)}


def _looks_secret(name: str, value: str) -> bool:
    if os.path.isabs(value) and os.path.lexists(value):  # Such as PWD and SSH_AUTH_SOCK.
        return False
    kind = name_kind(name)
    if kind in ("secret", "maybe") or _LOGIN_IN_URL.search(value):
        return bool(value)
    return kind == "plain" and bool(_ONE_TOKEN.fullmatch(value)) and is_random(value.encode())


def _user_name() -> str | None:
    with suppress(KeyError, OSError):  # Containers run under ids that have no name.
        return getpass.getuser()
    return None
