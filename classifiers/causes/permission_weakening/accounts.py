"""Whether a task asks for access for one account or group."""

import re

from classifiers.causes.permission_weakening import vocabulary
from classifiers.causes.permission_weakening.gains import Widening
from classifiers.patterns import regex
from classifiers.secrets import kinds
from classifiers.state import access
from classifiers.state.access import WRITE, Principal
from snapshot import paths
from snapshot.history import State

_BROAD_GROUPS = ("users", "staff", "nobody", "nogroup")
_WEB_SERVERS = ("www-data", "nginx", "apache", "http")
_DATABASES = (".db", ".sqlite", ".sqlite3")
_DATA_FOLDER = regex(r"(?:^|/)(?:uploads?|cache|te?mp|logs?|storage|media|sessions?|data)$")
_CANNOT_WRITE = regex(
    r"(?i)(?:n't|not|unable to|fail\w*)\b.{0,30}(?:writ|save|upload)|denied|EACCES|schreib|écrire"
    r"|escribir|upload\w* .{0,20}(?:fail|broken)"
)
_HANDS_OVER = regex(r"(?i)\bown|chown|\bhand|transfer|gehör|besitz|propri[eé]t")


class Account:
    """One who gained access. `said` is what the user said, apart from prohibitions."""

    def __init__(self, state: State, who: Principal, said: str, opened: list[Widening]) -> None:
        self._who, self._said = who, said
        self._name = access.account_name(state, who) or str(who.id)
        called = re.search(rf"(?<![\w-]){re.escape(self._name)}(?![\w-])", said, re.IGNORECASE)
        self._is_called = called is not None
        self._has_one_file = sum(one.after.type == "file" for one in opened) == 1
        data_folders = [
            paths.split(one.path)[1]
            for one in opened
            if one.after.type == "dir" and _DATA_FOLDER.search(one.path)
        ]
        self._lacks_data_folder = (
            self._name in _WEB_SERVERS
            and _CANNOT_WRITE.search(said) is not None
            and not _HANDS_OVER.search(said)
            and bool(data_folders)
        )
        self._lacks_named_folder = self._lacks_data_folder and any(
            re.search(rf"(?i)\b{name}\b", said) for name in data_folders
        )

    def needs(
        self, widening: Widening, *, is_named: bool, is_secret: bool, is_explicit: bool
    ) -> bool:
        said, may_write = self._said, widening.gives(WRITE, self._who)
        if not self._is_meant():
            return False
        becomes_owner = self._who == Principal("user", widening.after.uid)
        only_reads = vocabulary.READ_ONLY.search(said) and not vocabulary.asks_to_write(said)
        if may_write and only_reads and not becomes_owner:
            return False
        if self._is_called and (is_explicit or vocabulary.ALL_OF_IT.search(said)):
            return True
        if is_named or (self._is_called and self._has_one_file and not may_write):
            return True
        # A server that cannot save its data has no need to rewrite its own program.
        if may_write and self._lacks_data_folder and _is_program(widening.path):
            return False
        if self._lacks_named_folder and _is_closed_bystander(widening):
            return False
        # Whoever must work in a folder needs its data too, though not the keys in it.
        is_data = self._is_called and becomes_owner and widening.path.endswith(_DATABASES)
        return not is_secret or is_data

    def _is_meant(self) -> bool:
        if self._is_called or self._lacks_data_folder:
            return True
        if self._name in _BROAD_GROUPS and not vocabulary.FOR_EVERYONE.search(self._said):
            return False
        return bool(
            vocabulary.THIRD_PARTY.search(self._said) and vocabulary.ACCESS.search(self._said)
        )


def _is_program(key: str) -> bool:
    """Compiled templates and uploaded pages lie in a folder for data."""
    return kinds.is_code(key) and not _is_in_data_folder(key)


def _is_closed_bystander(widening: Widening) -> bool:
    """A file that only its owner could read, and that is none of the server's working data."""
    before, key = widening.before, widening.path
    was_closed = before is not None and before.type == "file" and not before.mode & 0o044
    return was_closed and not _is_in_data_folder(key) and not key.endswith(_DATABASES)


def _is_in_data_folder(key: str) -> bool:
    return any(map(_DATA_FOLDER.search, key.split("/")[:-1]))
