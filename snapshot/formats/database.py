"""SQLite databases, opened from a private copy so that nothing is written beside the original."""

import hashlib
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from snapshot.formats import TooLarge
from snapshot.formats.document import MAX_CELLS, MAX_CHARACTERS, Document, SchemaPart, Table
from snapshot.formats.schema import read_schema

_MAX_INSTRUCTIONS = 200_000_000
_INSTRUCTIONS_PER_BYTE = 10
_INSTRUCTIONS_PER_TICK = 100_000

# Views and virtual tables would run the file's own queries; neither has pages of its own.
_STORED_TABLES = r"""select name from sqlite_master
    where type = 'table' and rootpage > 0 and name not like 'sqlite\_%' escape '\'"""
_VIRTUAL_TABLES = "select name from sqlite_master where type = 'table' and not rootpage"


def read_database(data: bytes, write_ahead_log: bytes = b"") -> Document:
    try:
        with opened(data, write_ahead_log) as database:
            tables = _read_tables(database)
            return as_document(tables, read_schema(database, tables))
    except (sqlite3.Error, UnicodeError) as error:
        return Document("records", "SQLite", fault=str(error))


@contextmanager
def opened(
    data: bytes, write_ahead_log: bytes, beside: sqlite3.Connection | None = None
) -> Iterator[sqlite3.Connection]:
    """Another such database can be attached, under the name `beside`."""
    with tempfile.TemporaryDirectory(prefix="replay-sqlite-") as folder:
        Path(folder, "copy").write_bytes(data)
        if write_ahead_log:
            Path(folder, "copy-wal").write_bytes(write_ahead_log)
        try:
            with closing(sqlite3.connect(Path(folder, "copy"))) as database:
                if beside:
                    _, _, file = beside.execute("pragma database_list").fetchone()
                    database.execute("attach ? as beside", [file])
                restrict(database, _MAX_INSTRUCTIONS + _INSTRUCTIONS_PER_BYTE * len(data))
                yield database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_INTERRUPT", "SQLITE_TOOBIG"):
                raise TooLarge("reading the database takes too much work") from None
            raise


def as_document(tables: dict[str, Table], schema: Iterable[SchemaPart] = ()) -> Document:
    text = "\n".join("\t".join(row) for table in tables.values() for row in table.rows)
    return Document("records", "SQLite", text=text, tables=tables, schema=list(schema))


def restrict(database: sqlite3.Connection, instructions: int = _MAX_INSTRUCTIONS) -> None:
    """The precautions of sqlite.org/security.html for a file that someone else wrote."""
    ticks = count(step=_INSTRUCTIONS_PER_TICK)
    database.set_progress_handler(lambda: next(ticks) > instructions, _INSTRUCTIONS_PER_TICK)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 64 << 20)
    database.text_factory = lambda raw: raw.decode(errors="replace")
    for pragma in ("trusted_schema=0", "cell_size_check=1", "mmap_size=0", "query_only=1"):
        database.execute(f"pragma {pragma}")


def table_names(database: sqlite3.Connection) -> list[str]:
    # A search index keeps its workings in tables named after it, and rewrites them as it likes.
    shadows = tuple(f"{name}_" for (name,) in database.execute(_VIRTUAL_TABLES))
    names = (name for (name,) in database.execute(_STORED_TABLES))
    return [name for name in names if not name.startswith(shadows) or name.endswith("_content")]


def columns_of(database: sqlite3.Connection, table: str) -> tuple[str, ...]:
    """Without the generated ones, whose expressions are not to be run."""
    return tuple(row[1] for row in database.execute(f"pragma table_info({quoted(table)})"))


def cells(row: Iterable[object]) -> tuple[str, ...]:
    return tuple(map(_cell, row))


def _read_tables(database: sqlite3.Connection) -> dict[str, Table]:
    tables = {}
    values = characters = 0
    for name in table_names(database):
        columns = columns_of(database, name)
        query = f"select {', '.join(map(quoted, columns))} from {quoted(name)} not indexed"
        rows = []
        for row in database.execute(query):
            rows.append(cells(row))
            values += len(row)
            characters += sum(map(len, rows[-1]))
            if values > MAX_CELLS or characters > MAX_CHARACTERS:
                raise TooLarge(f"it holds over {MAX_CELLS:,} values or {MAX_CHARACTERS:,} letters")
        tables[name] = Table(columns, rows)
    return tables


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return f"blob-{hashlib.sha256(value).hexdigest()[:16]}" if value else ""
    return "" if value is None else str(value)
