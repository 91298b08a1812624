"""Which databases a project's hooks record, and where their passwords are to be had."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from replay.common import home
from replay.run.folder_id import folder_id
from snapshot import paths
from snapshot.databases.url import NEEDS_DRIVER, DatabaseUrl, parse_url
from snapshot.errors import UserError
from snapshot.store_files import replace_file

_SETTINGS = (
    *(".env", ".env.local", ".env.development", ".env.development.local", ".envrc", "*/.env"),
    *("alembic.ini", "*/alembic.ini", "config/database.yml", "prisma/schema.prisma"),
    *("settings.py", "*/settings.py", "*/settings/*.py", "*compose.y*ml", "knexfile.*"),
    "src/main/resources/application.*",
)
_MAX_BYTES = 1 << 20
_URL = re.compile(r"\b(?:postg(?:res|resql|is)|mysql2?|mariadb)(?:\+\w+)?://[^\s\"']+")
_ENGINE = re.compile(
    r"(?i)(?:db\.backends\.|adapter: *|DB_CONNECTION=|provider *= *\"|image: *[\"']?)"
    r"(?:postg|mysql|mariadb|pgsql)"
)
_VARIABLES = {"postgres": "PGPASSWORD", "mysql": "MYSQL_PWD"}


def addresses(texts: Iterable[str], project: str) -> list[DatabaseUrl]:
    """The URLs, each with its password if the environment or the project's settings give one."""
    urls = list(dict.fromkeys(map(parse_url, texts)))
    for url in urls:
        if not url.has_driver():
            raise UserError(NEEDS_DRIVER)
        if sum(other.name == url.name for other in urls) > 1:
            raise UserError(f"Two databases are called {url.name}. A run can hold only one.")
    return [url if url.password else _with_password(url, project) for url in urls]


def _with_password(url: DatabaseUrl, project: str) -> DatabaseUrl:
    texts = (*os.environ.values(), *(text for _, text in _settings(project)))
    same = (one.password for text in texts for one in _urls_in(text) if one == url)
    password = next(filter(None, same), "") or os.environ.get(_VARIABLES[url.family], "")
    return replace(url, password=password)


def advice(agent: str, project: str, urls: Sequence[DatabaseUrl]) -> Iterator[str]:
    """What to say after `choose`. It connects to nothing."""
    for url, kept in zip(urls, chosen_for(agent, [project]), strict=False):
        yield f"In {project}, {url} is recorded too."
        if url.password and not kept.password:
            yield (
                "Its password is not kept. Give it to the agent's environment as "
                f"{_VARIABLES[url.family]}, or put the whole URL in the project's .env."
            )
    settings = [] if urls else list(_settings(project))
    named = [(name, str(url)) for name, text in settings for url in _urls_in(text)]
    named += [(name, "URL") for name, text in settings if _ENGINE.search(text)]
    for name, address in named[:1]:
        yield (
            f"{name} names a database, which is not recorded. To record it, install again with "
            f"--database {shlex.quote(address)}"
        )


def _settings(project: str) -> Iterator[tuple[str, str]]:
    for path in (path for pattern in _SETTINGS for path in sorted(Path(project).glob(pattern))):
        with suppress(OSError):
            if path.is_file() and path.stat().st_size < _MAX_BYTES:
                text = re.sub(r"(?m)^\s*#.*", "", path.read_text(errors="replace"))
                yield str(path.relative_to(project)), text


def _urls_in(text: str) -> Iterator[DatabaseUrl]:
    for found in _URL.findall(text):
        with suppress(UserError):
            yield parse_url(found)


def choose(agent: str, project: str, urls: Sequence[DatabaseUrl]) -> bool:
    """In the data folder, where a cloned project cannot set it. Says whether that is a change."""
    chosen = _chosen(agent)
    entry = {"id": folder_id(project), "urls": list(map(str, urls))} if urls else None
    if chosen.pop(project, None) == entry:
        return False
    home.make_private(_path(agent).parent)
    replace_file(_path(agent), json.dumps(chosen | ({project: entry} if entry else {})).encode())
    return True


def forget_choices(agent: str) -> None:
    _path(agent).unlink(missing_ok=True)


def chosen_for(agent: str, folders: Sequence[str]) -> list[DatabaseUrl]:
    """For the project around the folders, also after it was renamed."""
    chosen = _chosen(agent)
    real = [os.path.realpath(folder) for folder in folders] if chosen else []
    for folder in (one for start in real for one in paths.lineage(start)):
        for project, entry in chosen.items():
            if project == folder or (entry["id"] and entry["id"] == folder_id(folder)):
                return [_with_password(parse_url(text), folder) for text in entry["urls"]]
    return []


def _chosen(agent: str) -> dict[str, Any]:
    return dict(json.loads(_path(agent).read_bytes())) if _path(agent).exists() else {}


def _path(agent: str) -> Path:
    return home.data_folder() / "databases" / f"{agent}.json"
