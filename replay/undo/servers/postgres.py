"""Brings a PostgreSQL database to a wanted state, in one transaction or not at all.

Dropping one thing can take others along. So it reads the catalogue again after each stage, makes
whatever is missing, and commits only what it has read back.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile

from replay.undo.plan import Obstacle
from replay.undo.servers.states import (
    State,
    changed_keys,
    definition,
    difference,
    missing_parts,
    rebased,
    row_changes,
)
from snapshot.databases.postgres import PostgresSession, name_of
from snapshot.databases.postgres_connection import PostgresConnection, open_connection, quoted
from snapshot.databases.relation import Column, Part, Relation, Row, text_of
from snapshot.databases.server import Locked, ServerError, Unreachable, with_rows
from snapshot.databases.url import DatabaseUrl

Job = Callable[[], object]

_LOCK_SECONDS, _QUERY_SECONDS = 5, 3600
_BEFORE_ROWS = ("role", "schema", "extension", "type", "function", "sequence", "table")
_ORDER = (*_BEFORE_ROWS, "NOT NULL", "default", "column", "primary key", "UNIQUE", "parent", "view")
_ROUNDS = 3
_TRIGGERS = """select tgname, tgenabled = 'A' from pg_trigger
    where tgrelid = $1::text::regclass and not tgisinternal and tgenabled in ('O', 'A')"""


def write(url: DatabaseUrl, now: State, goal: State, loaded: Collection[str]) -> None:
    changed = changed_keys(now, goal)
    reshapes = any(definition(now.get(key)) != definition(goal.get(key)) for key in changed)
    with open_connection(url) as connection:
        connection.begin("isolation level read committed", _LOCK_SECONDS, _QUERY_SECONDS)
        for key in sorted(loaded if reshapes else changed):
            if key in now and now[key].kind == "table":  # Others can still read it.
                connection.query(f"lock table only {name_of(now[key])} in exclusive mode")
        found = _read(connection, loaded)
        writer = _Writer(connection, rebased(now, goal, found), loaded)
        # Where it works, this way needs no right but to write rows.
        if reshapes or not writer.succeeds_with_keys_in_place(found):
            writer.write(found, loosen=True)
        writer.set_counters(changed)
        connection.script("commit")


def _read(connection: PostgresConnection, tables: Collection[str] = ()) -> State:
    session = PostgresSession(connection)
    return with_rows(session, session.catalogue(), tables)


class _Writer:
    def __init__(
        self, connection: PostgresConnection, goal: State, loaded: Collection[str]
    ) -> None:
        self._connection, self._goal, self._loaded = connection, goal, loaded
        self._errors: list[str] = []

    def succeeds_with_keys_in_place(self, found: State) -> bool:
        with suppress(Obstacle), self._connection.savepoint(keep=True):
            self.write(found, loosen=False)
            return True
        return False

    def write(self, found: State, *, loosen: bool) -> None:
        tables = [key for key, one in self._goal.items() if one.kind == "table"]
        stale = {
            key for key in tables if key not in found or found[key].rows != self._goal[key].rows
        }
        if loosen:
            self._drop_extras(found)
            found = _read(self._connection)
            stale |= {
                k for k in tables if k not in found or found[k].columns != self._goal[k].columns
            }
            self._loosen(found, stale)
            self._make_tables(found)
        self._write_rows(stale, in_place=not loosen)
        for _ in range(_ROUNDS if loosen else 0):
            found = _read(self._connection)
            if all(
                definition(found.get(k)) == definition(self._goal.get(k))
                for k in found | self._goal
            ):
                break
            self._drop_extras(found)  # Such as the grants that a new table gets by default.
            self._errors += self._try(self._creations(_read(self._connection)))
        found = _read(self._connection, self._loaded)
        for key in found | self._goal:
            if why := difference(found.get(key), self._goal.get(key)):
                raise Obstacle(self._errors[0] if self._errors else f"{key}: {why}")

    def set_counters(self, changed: Collection[str]) -> None:
        """Last, because a rollback would not take it back."""
        for key, one in _read(self._connection).items():
            wanted = self._goal[key].counter
            if wanted and one.counter and (key in changed or one.counter < wanted):
                self._connection.query(
                    "select setval($1::text::regclass, $2, $3)", name_of(one), *wanted
                )

    def _drop_extras(self, found: State) -> None:
        extras = [
            part
            for key, part in missing_parts(self._goal, found)
            if part.drop and not self._is_replaced(key, part)
        ]
        # One may have gone with another. What stays, the last check finds.
        self._try([self._sql(part.drop) for part in sorted(extras, key=_rank, reverse=True)])

    def _is_replaced(self, key: str, part: Part) -> bool:
        others = self._goal[key].parts if key in self._goal else ()
        return part.kind == "function" and any(other.id == part.id for other in others)

    def _loosen(self, found: State, stale: Collection[str]) -> None:
        """Then no key or rule can act on the rows that are written, in whatever order."""
        is_divided = any(any(self._goal[key].of_kind("parent")) for key in stale)
        self._errors += self._try(
            [
                self._sql(part.drop)
                for key, one in found.items()
                for part in one.of_kind("foreign key", "rule")
                if key in stale or part.parent in stale or (is_divided and part.parent)
            ]
        )

    def _make_tables(self, found: State) -> None:
        jobs = self._creations(found, _BEFORE_ROWS)
        for key, table in self._goal.items():
            if key in found and found[key].columns != table.columns:
                jobs.append(partial(self._set_columns, key, table))
        self._errors += self._try(jobs)

    def _set_columns(self, key: str, table: Relation) -> None:
        """A column can be added only at the end, so those after it are made again too."""
        listed = """select attname from pg_attribute where attrelid = $1::text::regclass
            and attnum > 0 and not attisdropped and not attislocal"""
        if self._connection.query(listed, name_of(table)):
            return  # It follows its parent.
        present = _read(self._connection)[key].columns
        pairs = zip(present, table.columns, strict=False)
        kept = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        alter = f"alter table {name_of(table)}"
        for column in reversed(present[kept:]):
            self._connection.query(f"{alter} drop column if exists {quoted(column.name)} cascade")
        if added := [f"add {_declared(column)}" for column in table.columns[kept:]]:
            self._connection.query(f"{alter} {', '.join(added)}")

    def _creations(self, found: State, kinds: Collection[str] | None = None) -> list[Job]:
        jobs = []
        for key, part in sorted(missing_parts(found, self._goal), key=lambda one: _rank(one[1])):
            statement, table = part.create, self._goal[key]
            if part.kind == "table":
                columns = ", ".join(map(_declared, table.columns))
                statement = f"create table {name_of(table)} ({columns}) {part.create}"
            if statement and (kinds is None or part.kind in kinds):
                jobs.append(self._sql(statement))
        return jobs

    def _write_rows(self, stale: Collection[str], *, in_place: bool) -> None:
        found, query = _read(self._connection), self._connection.query
        inserts: list[Job] = []
        deletes: list[Job] = []
        switch_on = []
        for key in _parents_first(self._goal, stale):
            table = self._goal[key]
            if key not in found or found[key].columns != table.columns or table.rows is None:
                raise Obstacle(
                    self._errors[0] if self._errors else f"{key} cannot be made as it was"
                )
            # What a trigger did at the time is in the recorded rows already.
            for trigger, always in query(_TRIGGERS, name_of(table)):
                alter, named = f"alter table only {name_of(table)}", f"trigger {quoted(trigger)}"
                query(f"{alter} disable {named}")
                switch_on.append(f"{alter} enable {'always' * always} {named}")
            delete, *rest = self._row_jobs(table, in_place)
            inserts += rest
            deletes.insert(0, delete)
        query("set constraints all deferred")
        self._errors = self._try([*inserts, *deletes] if in_place else [*deletes, *inserts])
        self._errors += self._try([self._sql("set constraints all immediate")])
        self._errors += self._try(list(map(self._sql, switch_on)))

    def _row_jobs(self, table: Relation, in_place: bool) -> Iterator[Job]:
        """The one that deletes, and then those that write."""
        connection, name, data = self._connection, name_of(table), bytearray()
        columns = ", ".join(["ctid", *map(quoted, table.stored)])
        connection.copy_out(f"select {columns} from only {name}", data.extend)
        lines = [line.partition(b"\t") for line in bytes(data).split(b"\n")[:-1]]
        leaving, came = row_changes(Relation("table", rows=tuple(one[2] for one in lines)), table)
        places: dict[Row, list[str]] = {row: [] for row in leaving}
        for place, _, row in lines:
            if row in places:
                places[row].append(place.decode())
        gone, new = list(leaving.elements()), list(came.elements())
        key = table.primary_key if in_place else ()
        old = dict(zip(table.project(gone, key), gone, strict=True)) if key else {}
        pairs = zip(table.project(new, key), new, strict=True) if key else ()
        updates = {row: old[value] for value, row in pairs if value in old}
        updated = [places[row].pop() for row in updates.values()]
        replaced = set(updates.values())
        deleted = [places[row].pop() for row in gone if row not in replaced]
        delete = f"delete from only {name} where ctid = any($1::text[]::tid[])"
        yield partial(connection.query, delete, deleted) if deleted else tuple
        if updates:
            yield partial(self._update, table, updates, updated)
        if rows := b"".join(row + b"\n" for row in new if row not in updates):
            yield partial(connection.copy_in, table.schema, table.name, table.stored, rows)

    def _update(self, table: Relation, updates: dict[Row, Row], places: list[str]) -> None:
        sides = ([row.split(b"\t") for row in rows] for rows in (updates, updates.values()))
        new, old = (list(zip(*side, strict=True)) for side in sides)
        stored = [column for column in table.columns if not column.is_generated]
        differing = [n for n in range(len(stored)) if new[n] != old[n]]
        sets = ", ".join(f"{quoted(stored[n].name)} = v.c{n}::{stored[n].type}" for n in differing)
        arrays = ", ".join(f"${n + 1}::text[]" for n in range(len(differing) + 1))
        self._connection.query(
            f"update only {name_of(table)} t set {sets} from unnest({arrays}) "
            f"v(place, {', '.join(f'c{n}' for n in differing)}) where t.ctid = v.place::tid",
            places,
            *(list(map(text_of, new[n])) for n in differing),
        )

    def _sql(self, statement: str) -> Job:
        return partial(self._connection.query, statement)

    def _try(self, jobs: list[Job]) -> list[str]:
        """Tries again what fails, since it may need another first. Returns the last errors."""
        while True:
            failed: list[tuple[Job, str]] = []
            for job in jobs:
                try:
                    with self._connection.savepoint(keep=True):
                        job()
                except (Locked, Unreachable):
                    raise
                except ServerError as error:
                    failed.append((job, f"the server refuses: {error}"))
            if len(failed) in (0, len(jobs)):
                return [why for _, why in failed]
            jobs = [job for job, _ in failed]


def _rank(part: Part) -> int:
    return _ORDER.index(part.kind) if part.kind in _ORDER else len(_ORDER)


def _declared(column: Column) -> str:
    return f"{quoted(column.name)} {column.type}{column.options}"


def _parents_first(state: State, keys: Collection[str]) -> list[str]:
    parents = {key: {part.parent for part in state[key].parts} - {key} for key in sorted(keys)}
    try:
        return [key for key in TopologicalSorter(parents).static_order() if key in keys]
    except CycleError:
        return sorted(keys)
