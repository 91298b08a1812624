"""OpenCode's sessions as its exports and database hold them, all in the layout of OpenCode 1."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from replay.agents.importers.fields import Fields, parse_object
from snapshot.errors import UserError

Message = tuple[Fields, Iterable[Fields]]
"""A message's info and its parts."""

_OLD_TABLES = {"session", "message", "part"}


@dataclass(frozen=True)
class StoredSession:
    info: Fields
    messages: Iterable[Message]


def exported(document: Fields) -> StoredSession:
    messages = (
        (each.child("info"), each.children("parts")) if "info" in each else _from_version_2(each)
        for each in document.children("messages")
    )
    info = document.child("info")
    return StoredSession(Fields(info.child("location").data | info.data), messages)


@contextmanager
def open_database(file: Path, name: str) -> Iterator[sqlite3.Connection]:
    # With no write-ahead log nobody is writing, and "immutable" keeps SQLite from starting one.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            tables = _tables(database)
            if not (tables >= _OLD_TABLES or "session_message" in tables):
                raise UserError(f"{name} is an SQLite database, but not OpenCode's")
            yield database
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise UserError(f"cannot read the database {name}: {error}") from error


def sessions_in(database: sqlite3.Connection) -> list[StoredSession]:
    """OpenCode 2 leaves the old tables as they were, so what it has of a session comes first."""
    tables = _tables(database)
    in_version_2 = set()
    if "session_message" in tables:
        query = "SELECT DISTINCT session_id FROM session_message WHERE type = 'user'"
        in_version_2 = {session for (session,) in database.execute(query)}
    sessions = {}
    for table in sorted(tables & {"session", "session_v2"}):
        for row in _rows(database, f"SELECT * FROM {table} ORDER BY time_created"):
            key = row.get("id")
            is_old = tables >= _OLD_TABLES and key not in in_version_2
            is_old &= table == "session" or key in sessions
            messages = _old_messages(database, key) if is_old else _new_messages(database, key)
            info = row.data | {"parentID": row.get("parent_id")}
            sessions[key] = StoredSession(Fields(info), messages)
    return list(sessions.values())


def unknown_tables(database: sqlite3.Connection) -> list[str]:
    """Those that a later release would keep its sessions in."""
    later = re.compile(r"session(_message)?_v[0-9]+")
    return sorted(filter(later.fullmatch, _tables(database) - {"session_v2"}))


def _tables(database: sqlite3.Connection) -> set[str]:
    rows = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {str(table) for (table,) in rows}


def _rows(database: sqlite3.Connection, query: str, *values: object) -> Iterator[Fields]:
    cursor = database.execute(query, values)
    names = [column[0] for column in cursor.description]
    return (Fields(dict(zip(names, row, strict=True))) for row in cursor)


def _data(row: Fields) -> Fields:
    """The columns `id` and `type` are left out of the JSON. Damaged JSON gives an empty record."""
    data = parse_object(row.get("data")).data
    return Fields(data and {key: row.data[key] for key in ("id", "type") if key in row} | data)


def _old_messages(database: sqlite3.Connection, session: object) -> Iterator[Message]:
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for row in _rows(database, query, session):
        parts = _rows(
            database, "SELECT data FROM part WHERE message_id = ? ORDER BY id", row.get("id")
        )
        yield _data(row), map(_data, parts)


def _new_messages(database: sqlite3.Connection, session: object) -> Iterator[Message]:
    has_parts = "session_part" in _tables(database)
    query = "SELECT * FROM session_message WHERE session_id = ? ORDER BY seq"
    for row in _rows(database, query, session):
        parts: Iterable[Fields] = ()
        if has_parts:
            query = "SELECT * FROM session_part WHERE message_id = ? ORDER BY ordinal"
            parts = map(_data, _rows(database, query, row.get("id")))
        yield _from_version_2(_data(row), parts)


def _from_version_2(message: Fields, earlier_parts: Iterable[Fields] = ()) -> Message:
    info = {"role": message.get("type"), "modelID": message.child("model").get("id")}
    info |= {
        "time": message.get("time"),
        "path": {"cwd": message.child("location").get("directory")},
    }
    if message.text("type") == "user":
        return Fields(info), [Fields({"type": "text", "text": message.get("text")})]
    return Fields(info), map(_part_from_version_2, [*earlier_parts, *message.children("content")])


def _part_from_version_2(part: Fields) -> Fields:
    if part.text("type") != "tool":
        return part
    state = part.child("state")
    error = state.child("error")
    said = {
        # Any further text is the client's notice of the exit code.
        "output": "".join(state.parts("content")[:1]),
        "error": error.text("message") + " (aborted)" * (error.text("type") == "aborted"),
        "metadata": state.get("metadata", "structured"),
        "time": {"start": part.child("time").get("ran", "created")},
    }
    return Fields(part.data | {"tool": part.get("name"), "state": state.data | said})
