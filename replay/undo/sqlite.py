"""SQLite databases as rows: compared, merged and put back through SQLite itself."""

import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from replay.undo.plan import CHANGED_SINCE, Obstacle
from snapshot.formats.database import quoted

_PATIENCE_SECONDS = 5
_CONFLICT = f"{CHANGED_SINCE}, and the rows cannot be merged"
Row = tuple[Any, ...]


class SchemaObject(NamedTuple):
    """A table, index, view or trigger."""

    type: str
    sql: str
    rows: int = 0
    """The sum of its rows' hashes."""


class DatabaseImage(NamedTuple):
    """A database in one file."""

    data: bytes
    parts: dict[str, SchemaObject]


def image_of(files: Mapping[str, bytes]) -> DatabaseImage | None:
    """`files` holds the database under "", and side files by suffix. None if it is damaged."""
    try:
        with _copy(files) as (database, path):
            parts = _parts(database)
            database.close()  # This folds the write-ahead log in.
            return DatabaseImage(path.read_bytes(), parts)
    except (sqlite3.Error, UnicodeError):
        return None


def put_back(path: Path, expected: DatabaseImage, wanted: DatabaseImage) -> None:
    """In one transaction, which every open connection sees."""

    def give_up_if_busy(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise Obstacle("a program holds a lock on it: stop that, and undo again")

    try:
        with _copy({"": wanted.data}) as (source, _), closing(_connect(path)) as live:
            version = live.execute("pragma data_version").fetchall()
            if _parts(live) != expected.parts:
                raise Obstacle(CHANGED_SINCE)
            if live.execute("pragma data_version").fetchall() != version:
                raise Obstacle("it is being written to")
            source.backup(live, progress=give_up_if_busy)
    except sqlite3.Error as error:
        raise Obstacle(f"SQLite cannot write it ({error})") from error


def merged(wanted: DatabaseImage, left: DatabaseImage, now: DatabaseImage) -> DatabaseImage:
    """`now`, without the change that turned `wanted` into `left`."""
    # A search index keeps its workings in tables whose rows mean nothing one by one.
    if any(part.sql.upper().startswith("CREATE VIRTUAL") for part in wanted.parts.values()):
        raise Obstacle(_CONFLICT)
    try:
        with (
            _copy({"": wanted.data}) as (before, _),
            _copy({"": left.data}) as (after, _),
            _copy({"": now.data}) as (database, path),
        ):
            tolerated = _dangling(database) + _dangling(before)
            database.execute("begin")
            _merge_parts(database, before, after, wanted.parts, left.parts, now.parts)
            database.execute("commit")
            if _dangling(database) > tolerated:
                raise Obstacle(_CONFLICT)
            parts = _parts(database)
            database.close()
            return DatabaseImage(path.read_bytes(), parts)
    except (sqlite3.Error, UnicodeError) as error:
        raise Obstacle(f"{_CONFLICT} ({error})") from error


def _merge_parts(
    database: sqlite3.Connection,
    before: sqlite3.Connection,
    after: sqlite3.Connection,
    *all_parts: dict[str, SchemaObject],
) -> None:
    # Everything but the tables is made again afterwards, so that no trigger fires meanwhile.
    for name, part in all_parts[-1].items():
        if part.type in ("trigger", "index", "view"):
            database.execute(f"drop {part.type} if exists {quoted(name)}")
    rest = []
    for name in dict.fromkeys(name for parts in all_parts for name in parts):
        wanted, left, now = (parts.get(name) for parts in all_parts)
        is_settled = wanted in (left, now)
        goal = now if is_settled else wanted
        if goal and goal.type != "table":
            rest.append(goal)
        if is_settled:
            continue
        if wanted and left and now and wanted.sql == left.sql == now.sql:
            rows = _merged_rows(*(Counter(_rows(one, name)) for one in (before, after, database)))
            database.execute(f"delete from {quoted(name)}")
            _insert(database, name, rows.elements())
        elif now != left:
            raise Obstacle(_CONFLICT)
        else:
            database.execute(f"drop table if exists {quoted(name)}")
            if wanted and wanted.type == "table":
                database.execute(wanted.sql)
                _insert(database, name, _rows(before, name))
    for part in sorted(rest, key=lambda part: part.type == "trigger"):
        database.execute(part.sql)


def _merged_rows(wanted: Counter[Row], left: Counter[Row], now: Counter[Row]) -> Counter[Row]:
    lost, came = wanted - left, left - wanted
    missing = lost - (now - left)
    if missing and not came <= now:  # A row that the steps wrote has been changed again.
        raise Obstacle(_CONFLICT)
    result = (now - came) + missing
    return Counter({row: result[row] for row in (*wanted, *result) if result[row]})


def _parts(database: sqlite3.Connection) -> dict[str, SchemaObject]:
    parts = {}
    listed = r"""select name, type, sql, rootpage from sqlite_master
        where sql is not null and name not like 'sqlite\_%' escape '\'"""
    for name, kind, sql, root in database.execute(listed).fetchall():
        rows = _rows(database, name) if kind == "table" and root else ()
        parts[name] = SchemaObject(
            kind, sql, sum(xxhash.xxh3_128_intdigest(b"%a" % (r,)) for r in rows)
        )
    (version,) = database.execute("pragma user_version").fetchone()
    return parts | {"": SchemaObject("setting", f"pragma user_version = {version}")}


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    """Without generated columns, whose expressions are not to be run."""
    return [quoted(row[1]) for row in database.execute(f"pragma table_info({quoted(table)})")]


def _rows(database: sqlite3.Connection, table: str) -> Iterator[Row]:
    columns = ", ".join(_columns(database, table))
    return database.execute(f"select {columns} from {quoted(table)} not indexed")


def _insert(database: sqlite3.Connection, table: str, rows: Iterator[Row]) -> None:
    columns = _columns(database, table)
    into = f"{quoted(table)} ({', '.join(columns)}) values ({', '.join('?' * len(columns))})"
    # A table's own ON CONFLICT clause could drop a row in silence.
    database.executemany(f"insert or abort into {into}", rows)


def _dangling(database: sqlite3.Connection) -> int:
    return len(database.execute("pragma foreign_key_check").fetchall())


@contextmanager
def _copy(files: Mapping[str, bytes]) -> Iterator[tuple[sqlite3.Connection, Path]]:
    with tempfile.TemporaryDirectory(prefix="replay-sqlite-") as folder:
        for suffix, data in files.items():
            Path(folder, f"copy{suffix}").write_bytes(data)
        with closing(_connect(Path(folder, "copy"))) as database:
            database.execute("pragma synchronous = off")
            yield database, Path(folder, "copy")


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)
    database.text_factory = lambda raw: raw.decode(errors="surrogateescape")
    database.execute("pragma trusted_schema = off")
    return database
