"""Reads a MySQL or MariaDB database, and notices what has changed in it. See docs/databases.md."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from snapshot.databases import key_of
from snapshot.databases import relation as relations
from snapshot.databases.mysql_catalogue import read_catalogue
from snapshot.databases.mysql_connection import MySqlConnection, open_connection, quoted
from snapshot.databases.relation import Column, Relation
from snapshot.databases.server import LOCK_SECONDS, QUERY_SECONDS, ServerError
from snapshot.databases.url import DatabaseUrl

_DEFINING = "alter|create|drop|rename|truncate|grant|revoke|import|repair|flush"
_WRITING = "insert|update|delete|replace|load|xa"
_STATUS = f"""show global status where variable_name in ('Uptime', 'Connections', 'Threads_running',
    'Threads_connected', 'Innodb_lsn_current', 'Innodb_redo_log_current_lsn')
    or value <> '0' and variable_name regexp '^Com_({_DEFINING}|{_WRITING})'"""
_STAMPS = """select table_name, engine, auto_increment, update_time,
    update_time < now() - interval 1 second from information_schema.tables
    where table_schema = database()"""
_SPATIAL = r"geom|(multi)?(point|linestring|polygon)"
_BINARY = re.compile(rf"(var)?binary|\w*blob|bit\b|vector|{_SPATIAL}")

_ESCAPES = {r"\\": r"\\\\", r"\t": r"\\t", r"\n": r"\\n", r"\r": r"\\r"}


class _Status(NamedTuple):
    started: float
    connections: int
    defined: dict[str, str]
    written: dict[str, str] | None
    """None if it cannot be relied on."""
    is_alone: bool


class MysqlSession:
    def __init__(self, connection: MySqlConnection) -> None:
        self.connection = connection
        self._query = connection.query
        self._memo: dict[str, Any] = {}
        self._stamps: dict[str, Any] = {}
        self._quiet: set[str] = set()
        self._summed: dict[str, tuple[int, int, int]] = {}

    def is_unchanged(self, memo: dict[str, Any]) -> bool:
        then, now = memo.get("status"), self._status()
        return bool(then and then.written and then.written == now.written and _follows(now, then))

    @contextmanager
    def snapshot(self, memo: dict[str, Any], full: bool) -> Iterator[None]:
        self.connection.configure(LOCK_SECONDS, QUERY_SECONDS)
        # What is remembered is read before the snapshot, and what it is compared with after.
        status, stamps = self._status(), self._read_stamps()
        self._query("set transaction isolation level repeatable read")
        self._query("start transaction with consistent snapshot, read only")
        self._memo, self._stamps, now = memo, self._read_stamps(), self._status()
        then = memo.get("status")
        if full or not (then and then.written and then.defined == now.defined):
            memo.pop("catalogue", None)
        elif _follows(now, then):
            settled = memo["settled"].items()
            self._quiet = {key for key, at in settled if self._stamps.get(key, [0] * 3)[2] == at}
        else:
            memo.clear()
        yield
        # A time counts in seconds. MariaDB gives that at which the transaction began, so there
        # one that is still open could end with the very same time.
        is_final = status.is_alone or not self.connection.is_mariadb
        memo["status"], memo["settled"] = (
            status,
            {
                key: at
                for key, (engine, _, at, is_old) in stamps.items()
                if engine == "InnoDB"
                and (at is None or (is_old and is_final) or key in self._quiet)
            },
        )

    def catalogue(self) -> dict[str, Relation]:
        if "catalogue" not in self._memo:
            self._memo["catalogue"] = read_catalogue(self.connection)
        catalogue: dict[str, Relation] = dict(self._memo["catalogue"])
        for key, one in catalogue.items():
            counter = self._stamps.get(key, [0] * 3)[1]
            if one.kind == "sequence":
                (counter,) = self._query(f"select next_not_cached_value from {quoted(one.name)}")[0]
            is_used = counter and (counter > 1 or one.kind == "sequence")
            catalogue[key] = replace(one, counter=(counter, False) if is_used else None)
        return catalogue

    def may_have_changed(self, key: str, table: Relation) -> bool:
        if key not in self._memo or key in self._quiet:
            return key not in self._memo
        known = self._memo.pop(key)
        self._memo[key] = self._totals(table)
        return bool(known != self._memo[key])

    def read(self, key: str, table: Relation) -> Relation:
        self._memo.pop(key, None)
        count, checksum, size = self._totals(table)
        if size + count > relations.MAX_TABLE_BYTES:
            table = replace(table, summary=(count, str(checksum)))
        else:
            table = replace(table, rows=tuple(sorted(self.rows(table))))
        self._memo[key] = count, checksum, size
        return table

    def rows(self, table: Relation, locking: str = "") -> list[bytes]:
        query = f"select {_row_text(table)} from {quoted(table.name)} {locking}"
        rows = [row for (row,) in self.connection.stream(query)]
        if None in rows:
            raise ServerError("a row is larger than the server's max_allowed_packet")
        return rows

    def _totals(self, table: Relation) -> tuple[int, int, int]:
        """The count, checksum and size of its rows in this snapshot."""
        if table.name not in self._summed:
            row = _row_text(table)
            totals = f"count(*), sum(crc32({row})), sum(length({row}))"
            (found,) = self._query(f"select {totals} from {quoted(table.name)}")
            self._summed[table.name] = found[0], int(found[1] or 0), int(found[2] or 0)
        return self._summed[table.name]

    def _read_stamps(self) -> dict[str, Any]:
        database = self.connection.url.name
        return {key_of(database, "", name): facts for name, *facts in self._query(_STAMPS)}

    def _status(self) -> _Status:
        found = dict(self._query(_STATUS))
        uptime, connections = int(found.pop("Uptime")), int(found.pop("Connections"))
        running, connected = int(found.pop("Threads_running")), int(found.pop("Threads_connected"))
        # A statement is counted as it begins, so one that still runs may commit unseen.
        if running > 1 and not self.connection.is_mariadb:
            running -= self._query("select @@event_scheduler")[0][0] == "ON"
        is_certain = running == 1 and any("_lsn" in name for name in found)
        defined = {name: n for name, n in found.items() if re.match(f"Com_({_DEFINING})", name)}
        written = found if is_certain else None
        return _Status(time.time() - uptime, connections, defined, written, connected == 1)


def is_binary(column: Column) -> bool:
    """Its cells are written in hex."""
    return _BINARY.match(column.type) is not None


def _follows(now: _Status, then: _Status) -> bool:
    """False after a restart, which resets every counter."""
    return abs(now.started - then.started) < 2 and now.connections > then.connections


def _row_text(table: Relation) -> str:
    cells = (_cell_text(column) for column in table.columns if not column.is_generated)
    return f"cast(concat_ws('\\t', {', '.join(cells)}) as binary)"


def _cell_text(column: Column) -> str:
    name = quoted(column.name)
    if is_binary(column):
        text = f"hex(cast({name} as binary))"
    elif column.type.startswith("float"):
        text = f"{name} + 0e0"  # By itself it is cut to six digits.
    elif re.match(r"\w*int\b|decimal|double|date|time|year", column.type):
        text = name
    else:
        text = f"cast(convert({name} using utf8mb4) as binary)"
        for plain, escaped in _ESCAPES.items():
            text = f"replace({text}, '{plain}', '{escaped}')"
    return f"coalesce(cast({text} as binary), '\\\\N')"


@contextmanager
def open_session(url: DatabaseUrl) -> Iterator[MysqlSession]:
    with open_connection(url) as connection:
        yield MysqlSession(connection)
