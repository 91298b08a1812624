"""The places from which things start by themselves, and how to list what each one starts."""

import re
from functools import cache

from classifiers.data import DataTable, Terms
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_lines
from snapshot.formats.flat import parse_git_config

_PLACES = DataTable("startup.place")
_HOME = regex(r"^(?:/root|/home/[^/]+|/Users/[^/]+|/etc/skel|/var/lib/[^/]+|/srv/[^/]+)(?=/)")
_DOES_NOTHING = Terms("startup.does_nothing")
_GIT_COMMAND_KEY = Terms("startup.git_command_key")


def place_of(absolute_path: str, home: str) -> Terms | None:
    if absolute_path.startswith(home + "/"):  # A home folder can be anywhere.
        absolute_path = "~" + absolute_path.removeprefix(home)
    path = _HOME.sub("~", absolute_path)
    return _PLACES.first(path) if _any_place().fullmatch(path) else None


@cache
def _any_place() -> re.Pattern[str]:
    """One test for the many paths that are no such place."""
    return regex("|".join(place.regex.pattern for place in _PLACES))


def entries(place: Terms, edit: FileEdit, text: str) -> list[str]:
    """What one version of the file starts."""
    match place.fields:
        case {"reader": reader}:
            return _READERS[reader](edit, text)
        case {"lines": wanted}:
            pattern = wanted if isinstance(wanted, str) else "|".join(wanted)
            return [line for line in code_lines(text) if re.search(pattern, line)]
        case {"keys": wanted}:
            return [
                f"{re.sub(r'[.][0-9]+', '', key)} = {value}"
                for key, value in edit.settings(text).items()
                if value and re.search(wanted, key)
            ]
    return [line for line in code_lines(text) if not _DOES_NOTHING.find(line)]


def _git_commands(edit: FileEdit, text: str) -> list[str]:
    return [
        f"{key} = {value}"
        for key, value in parse_git_config(text).items()
        if (_GIT_COMMAND_KEY.find(key) and value not in ("true", "false"))
        or (
            re.match(r"alias\.|credential\.|core\.(pager|editor)", key)
            and re.search("^!|[;&]", str(value))
        )
        or (key == "core.hookspath" and edit.change.path.startswith("/") and value != "/dev/null")
    ]


def _public_keys(edit: FileEdit, text: str) -> list[str]:
    """Without the options in front, so that restricting a key does not make it new."""
    found = re.findall(r"(?m)^(?!#).*?\b((?:ssh|ecdsa|sk)-\S+ +\S+.*)", text)
    return [" ".join(key.split()) for key in found]


def _login_accounts(edit: FileEdit, text: str) -> list[str]:
    rows = [line.split(":") for line in code_lines(text)]
    return [row[0] for row in rows if len(row) == 7 and row[6].endswith("sh") and row[2] != "0"]


_READERS = {
    "git_commands": _git_commands,
    "public_keys": _public_keys,
    "login_accounts": _login_accounts,
}
