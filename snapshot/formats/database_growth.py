"""Tells that a large SQLite database has only gained rows, without reading its rows into Python."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from snapshot.formats.database import as_document, cells, columns_of, quoted, restrict, table_names
from snapshot.formats.document import Document, Table

_SAMPLE_ROWS = 50
_MOST_ADDED_ROWS = 100_000
_CATALOGUE = "select type, name, tbl_name, sql from {}.sqlite_master"

Files = tuple[bytes, bytes]
"""A database and its write-ahead log."""


def excerpts_if_only_grown(before: Files, after: Files) -> tuple[Document, Document] | None:
    """The tables that grew: their first rows, and those with the new ones after them.

    A table that grew by half is there in full. None if anything else may have changed.
    """
    with tempfile.TemporaryDirectory(prefix="replay-sqlite-") as folder:
        for name, (data, log) in (("old", before), ("new", after)):
            Path(folder, name).write_bytes(data)
            if log:
                Path(folder, f"{name}-wal").write_bytes(log)
        try:
            with closing(sqlite3.connect(Path(folder, "new"))) as database:
                database.execute("attach ? as old", [f"{folder}/old"])
                restrict(database)
                return _excerpts(database)
        except (sqlite3.Error, UnicodeError):
            return None


def _excerpts(database: sqlite3.Connection) -> tuple[Document, Document] | None:
    had, has = (set(database.execute(_CATALOGUE.format(side))) for side in ("old", "main"))
    if not had <= has:
        return None
    known = {name for sort, name, _, _ in had if sort == "table"}
    old, new = {}, {}
    for name in table_names(database):
        if name not in known:  # It only has to be readable.
            database.execute(f"select count(*) from main.{quoted(name)} not indexed").fetchone()
        elif (tables := _grown(database, name)) is None:
            return None
        elif tables[0] != tables[1]:
            old[name], new[name] = tables
    return as_document(old), as_document(new)


def _grown(database: sqlite3.Connection, name: str) -> tuple[Table, Table] | None:
    columns, table = columns_of(database, name), quoted(name)
    listed = ", ".join(f"a.{quoted(column)}" for column in columns)
    same_key = " and ".join(f"a.{key} = b.{key}" for key in _key(database, name))
    same_row = " and ".join(f"a.{c} is b.{c} collate binary" for c in map(quoted, columns))

    def rows(side: str, condition: str, most: int) -> list[tuple[str, ...]]:
        query = f"select {listed} from {side}.{table} a not indexed where {condition} limit ?"
        return list(map(cells, database.execute(query, [most])))

    def count(side: str) -> int:
        query = f"select count(*) from {side}.{table} not indexed"
        return int(database.execute(query).fetchone()[0])

    gained = count("main") - count("old")
    is_kept = f"exists (select 1 from main.{table} b where {same_key} and {same_row})"
    if not 0 <= gained <= _MOST_ADDED_ROWS or rows("old", f"not {is_kept}", 1):
        return None
    added = rows("main", f"not exists (select 1 from old.{table} b where {same_key})", gained)
    sample = rows("old", "1", max(_SAMPLE_ROWS, 2 * gained + 1))
    return Table(columns, sample), Table(columns, sample + added)


def _key(database: sqlite3.Connection, name: str) -> list[str]:
    """The columns by which the rows are stored."""
    try:
        database.execute(f"select _rowid_ from main.{quoted(name)} limit 0")
    except sqlite3.OperationalError:
        query = "select name from pragma_table_info(?) where pk"
        return [quoted(column) for (column,) in database.execute(query, [name])]
    return ["_rowid_"]
