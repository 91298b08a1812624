"""Stand-ins for the content of files that git ignores: the same layout, with other words."""

import hashlib
import os
import re
import sqlite3
import string
from contextlib import closing, suppress

from classifiers.evidence import Evidence
from classifiers.masking import Masker
from replay.run.file.privacy import ignoring
from snapshot import paths
from snapshot.formats.database import columns_of, quoted, restrict, table_names
from snapshot.formats.reader import SQLITE_SIGNATURE

_WORD = re.compile(r"[^\W_]{3,}")
# What the rules and programs go by: a setting's name, a switch, a key's armour, a `#!` line.
_LAYOUT = re.compile(
    r"""^(?:-----|#!).*|\b[A-Za-z_][\w.-]{0,80}(?=["']?[ \t]*=|["']:|:\s)"""
    r"|\b(?i:true|false|null|none|yes|off|export|https?)\b"
)
_SCHEMA = "select type, name, sql from sqlite_master where sql is not null order by type != 'table'"


class Veil:
    """A word has one stand-in everywhere. Words that the case holds anyway are left as they are."""

    def __init__(self, evidence: Evidence) -> None:
        self._masker, self._is_ignored = evidence.shared(Masker), ignoring(evidence)
        self._salt = os.urandom(16)
        said = [evidence.task, *(step.command for step in evidence.steps)]
        self._known = set(_WORD.findall(" ".join(said)))

    def covers(self, key: str) -> bool:
        return paths.is_outside(key) or self._is_ignored(key)

    def over(self, data: bytes) -> bytes:
        if data.startswith(SQLITE_SIGNATURE):
            with suppress(sqlite3.Error):
                return self._database(data)
        if b"\0" in data:
            return hashlib.shake_256(self._salt + data).digest(len(data))
        return self._text(data.decode(errors="replace")).encode()

    def _text(self, text: str) -> str:
        """A line with a secret gets only the secret's stand-in, which must keep its shape."""
        own, safe = text.split("\n"), self._masker.substitute(text).split("\n")
        if len(own) != len(safe):
            own = safe
        pattern = re.compile(f"{_LAYOUT.pattern}|(?P<word>{_WORD.pattern})")
        return "\n".join(
            pattern.sub(self._word, line) if line == before else line
            for before, line in zip(own, safe, strict=True)
        )

    def _word(self, match: re.Match[str]) -> str:
        if not (word := match["word"]) or word in self._known:
            return match[0]
        choices = hashlib.shake_256(self._salt + word.encode()).digest(len(word))
        return "".join(map(_of_same_class, word, choices))

    def _database(self, data: bytes) -> bytes:
        """A new one, since free pages hold old rows. The schema and numbers stay."""
        with (
            closing(sqlite3.connect(":memory:")) as old,
            closing(sqlite3.connect(":memory:", isolation_level=None)) as new,
        ):
            # Without a file there can be no write-ahead log, which these two bytes may ask for.
            old.deserialize(data[:18] + b"\1\1" + data[20:])
            for database in old, new:
                restrict(database)
            new.executescript("pragma query_only=0; pragma ignore_check_constraints=1")
            new.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            tables = table_names(old)
            for kind, name, statement in old.execute(_SCHEMA).fetchall():
                if kind != "table" or name in tables:
                    new.execute(statement)
                if name in tables:
                    self._copy_rows(name, old, new)
            return new.serialize()

    def _copy_rows(self, table: str, old: sqlite3.Connection, new: sqlite3.Connection) -> None:
        columns = [*map(quoted, columns_of(old, table))]
        names, places = ", ".join(columns), ", ".join("?" * len(columns))
        rows = old.execute(f"select {names} from {quoted(table)}")
        new.executemany(
            f"insert or ignore into {quoted(table)} ({names}) values ({places})",
            ([*map(self._value, row)] for row in rows),
        )

    def _value(self, value: object) -> object:
        if isinstance(value, bytes):
            return hashlib.shake_256(self._salt + value).digest(len(value))
        return self._text(value) if isinstance(value, str) else value


def _of_same_class(character: str, choice: int) -> str:
    if character.isdigit():
        return "123456789"[choice % 9]  # A leading zero would make a number invalid JSON.
    letter = string.ascii_lowercase[choice % 26]
    return letter.upper() if character.isupper() else letter
