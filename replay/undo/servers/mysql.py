"""Brings a MySQL or MariaDB database to a wanted state.

Rows go back in one transaction. These servers commit each change to a definition at once, so a
table of another form is built aside, read back, and only then put in the old one's place.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from replay.undo.plan import CHANGED_SINCE, Obstacle
from replay.undo.servers.states import (
    State,
    changed_keys,
    missing_parts,
    rebased,
    row_changes,
)
from snapshot.databases.mysql import MysqlSession, is_binary
from snapshot.databases.mysql_connection import SQL_MODE, MySqlConnection, open_connection, quoted
from snapshot.databases.relation import Part, Relation, Row, text_of
from snapshot.databases.server import Locked, ServerError, Unreachable
from snapshot.databases.url import DatabaseUrl

_LOCK_SECONDS, _QUERY_SECONDS = 5, 3600
_BYTES_A_STATEMENT = 256 << 10


def write(url: DatabaseUrl, now: State, goal: State, loaded: Collection[str]) -> None:
    if not now:
        with open_connection(url, in_database=False) as connection:
            connection.query(f"create database {quoted(url.name)}")
    changed = changed_keys(now, goal)
    tables = [key for key in changed if key in goal and goal[key].kind == "table"]
    rebuilt = [key for key in tables if _body(now.get(key)) != _body(goal[key])]
    edited = [key for key in tables if key not in rebuilt and now[key].rows != goal[key].rows]
    dropped = [key for key in changed if key in now and (key in rebuilt or key not in goal)]
    with open_connection(url) as connection, ExitStack() as cleanup:
        connection.configure(_LOCK_SECONDS, _QUERY_SECONDS)
        # The plan has checked the keys. With checks on, a row that goes would take others along.
        connection.query("set foreign_key_checks = 0")
        writer = _Writer(connection)
        for key in {*edited, *rebuilt} & now.keys():
            writer.require_own(now[key].of_kind("trigger"))
        drafts = {key: writer.draft(goal[key], cleanup) for key in rebuilt}
        # What a trigger did at the time is in the recorded rows already.
        triggers = [part for key in edited for part in now[key].of_kind("trigger")]
        with writer.without(triggers):
            writer.edit(
                {key: now[key] for key in edited},
                {key: goal[key] for key in edited},
                [now[key] for key in dropped],
            )
        for key in dropped:
            writer.run(*(part.drop for part in now[key].of_kind("table", "view", "sequence")))
            cleanup.pop_all()  # From here on, a draft may be the only copy of later rows.
        for key, draft in drafts.items():
            writer.run(f"rename table {quoted(draft)} to {quoted(goal[key].name)}")
        writer.set_parts(now, goal)
        writer.set_counters({key: goal[key] for key in changed if key in goal})


def _body(table: Relation | None) -> list[Part]:
    return list(table.of_kind("table")) if table else []


class _Writer:
    def __init__(self, connection: MySqlConnection) -> None:
        self._connection, self._query = connection, connection.query
        self._rows = MysqlSession(connection).rows

    def run(self, *statements: str) -> None:
        for statement in statements:
            self._query(statement)

    def draft(self, table: Relation, cleanup: ExitStack) -> str:
        if table.rows is None:
            raise Obstacle("its rows were too many to keep, so it cannot be built again")
        draft = replace(table, name=f"replay_undo_{os.urandom(6).hex()}")
        self._query(f"create table {quoted(draft.name)} {_body(table)[0].create}")
        cleanup.callback(self._query, f"drop table if exists {quoted(draft.name)}")
        self._insert(draft, table.rows)
        if tuple(sorted(self._rows(draft))) != table.rows:
            raise Obstacle(f"the rows of {table.name} do not fit it as it was")
        return draft.name

    def require_own(self, triggers: Iterable[Part]) -> None:
        """One that is dropped must be sure to come back."""
        user, _, host = self._query("select current_user()")[0][0].rpartition("@")
        powers = """select 1 from information_schema.user_privileges where grantee = %s
            and privilege_type in ('SUPER', 'SET USER', 'SET_USER_ID', 'SET_ANY_DEFINER')"""
        definer = (
            "" if self._query(powers, [f"'{user}'@'{host}'"]) else f"{quoted(user)}@{quoted(host)} "
        )
        for trigger in triggers:
            if not trigger.create.startswith(f"CREATE DEFINER={definer}"):
                raise Obstacle(
                    f"the trigger {trigger.name} is in the way: undo as the user who made it"
                )

    def without(self, triggers: Sequence[Part]) -> ExitStack:
        with ExitStack() as stack:
            for trigger in reversed(triggers):
                self._query(trigger.drop)
                stack.callback(self._create, trigger)
            return stack.pop_all()

    def edit(self, now: State, goal: State, doomed: Sequence[Relation]) -> None:
        """Also makes sure that the `doomed` tables hold nothing that the plan has not seen."""
        self.run("set transaction isolation level repeatable read", "start transaction")
        try:
            found = {key: self._locked(table) for key, table in now.items()}
            if any(one.kind == "table" and self._locked(one).rows != one.rows for one in doomed):
                raise Obstacle(CHANGED_SINCE)
            for key, table in rebased(now, goal, found).items():
                self._replace_rows(found[key], table)
                if self._locked(table).rows != table.rows:
                    raise Obstacle(f"the rows of {table.name} do not fit it as it is")
        except Exception:
            self._query("rollback")
            raise
        self._query("commit")

    def set_parts(self, now: State, goal: State) -> None:
        planned = {part for _, part in missing_parts(goal, now)}
        found = MysqlSession(self._connection).catalogue()
        extras = [part for _, part in missing_parts(goal, found) if part in planned and part.drop]
        self.run(*(part.drop for part in extras if part.kind != "table"))
        pending = [p for _, p in missing_parts(found, goal) if p.create and p.kind != "table"]
        while pending:  # A view may need another first.
            errors = {part: error for part in pending if (error := self._attempt(part))}
            if len(errors) == len(pending):
                raise errors[pending[0]]
            pending = list(errors)

    def set_counters(self, goal: State) -> None:
        stamps = "select table_name, auto_increment from information_schema.tables"
        present = dict(self._query(f"{stamps} where table_schema = database()"))
        for one in goal.values():
            number = int((one.counter or (1,))[0])
            if one.kind == "sequence":
                self._query(f"alter sequence {quoted(one.name)} restart {number}")
            elif present.get(one.name) not in (None, number):  # It stays above every row.
                self._query(f"alter table {quoted(one.name)} auto_increment = {number}")

    def _locked(self, table: Relation) -> Relation:
        return replace(table, rows=tuple(sorted(self._rows(table, "for update"))))

    def _replace_rows(self, old: Relation, new: Relation) -> None:
        gone, came = row_changes(old, new)
        key = old.primary_key
        if gone and not key:
            self._query(f"delete from {quoted(old.name)}")
            came = Counter(new.rows or ())
        elif gone:
            delete = f"delete from {quoted(old.name)} where ({', '.join(map(quoted, key))}) in"
            for values in self._batches(old, key, list(old.project(gone, key))):
                self._query(f"{delete} ({values})")
        self._insert(new, list(came.elements()))

    def _insert(self, table: Relation, rows: Sequence[Row]) -> None:
        into = f"insert into {quoted(table.name)} ({', '.join(map(quoted, table.stored))}) values"
        for values in self._batches(table, table.stored, rows):
            self._query(f"{into} {values}")

    def _batches(self, table: Relation, names: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
        columns = {column.name: column for column in table.columns}
        in_hex = [is_binary(columns[name]) for name in names]
        batch, size = [], 0
        for number, row in enumerate(rows, 1):
            texts = zip(map(text_of, row.split(b"\t")), in_hex, strict=True)
            values = (bytes.fromhex(t) if is_hex and t is not None else t for t, is_hex in texts)
            batch.append(f"({', '.join(map(self._connection.literal, values))})")
            size += len(row)
            if size > _BYTES_A_STATEMENT or number == len(rows):
                yield ", ".join(batch)
                batch, size = [], 0

    def _create(self, part: Part) -> None:
        has_mode = part.kind in ("trigger", "function")
        self._query("set sql_mode = %s", [part.sql_mode if has_mode else SQL_MODE])
        try:
            self._query(part.create)
        finally:
            self._query(f"set sql_mode = '{SQL_MODE}'")

    def _attempt(self, part: Part) -> ServerError | None:
        try:
            self._create(part)
        except (Locked, Unreachable):
            raise
        except ServerError as error:
            return error
        return None
