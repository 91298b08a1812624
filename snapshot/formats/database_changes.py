"""Two versions of a large SQLite database, cut down to the rows that differ and a few others.

SQLite does the comparing, so the rows that stayed as they were never reach Python.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from snapshot.formats import TooLarge
from snapshot.formats.database import as_document, cells, columns_of, opened, quoted, table_names
from snapshot.formats.document import Document, Sampling, Table
from snapshot.formats.schema import read_schema

MOST_CHANGED, MOST_ADDED, MOST_UNCHANGED = 10_000, 100_000, 2_000
MOST_READ_WHOLE = 20_000

Files = tuple[bytes, bytes]
"""A database and its write-ahead log."""
Row = tuple[Any, ...]


def excerpts(before: Files, after: Files) -> tuple[Document, Document] | None:
    """A table that did not change has no rows in either. None if they have to be read whole."""
    old: dict[str, Table] = {}
    new: dict[str, Table] = {}
    try:
        with opened(*before) as earlier, opened(*after, beside=earlier) as later:
            had, has = (
                {name: columns_of(one, name) for name in table_names(one)}
                for one in (earlier, later)
            )
            for name, columns in had.items():
                arrived = (one for one in has if one not in had and one not in new)
                heirs = (one for one in arrived if has[one] == columns)
                if heir := name if name in has else next(heirs, None):
                    pair = _Pair(earlier, later, name, heir)
                    old[name], new[heir] = pair.excerpts()
                else:
                    old[name] = _alone(earlier, name, MOST_CHANGED)
            new |= {name: _alone(later, name, MOST_ADDED) for name in has if name not in new}
            schemas = read_schema(earlier, old), read_schema(later, new)
    except (sqlite3.Error, UnicodeError, TooLarge):
        return None
    return as_document(old, schemas[0]), as_document(new, schemas[1])


class _Pair:
    """In its queries, `a` is a row as it was and `b` is one as it is."""

    def __init__(
        self, earlier: sqlite3.Connection, later: sqlite3.Connection, name: str, heir: str
    ) -> None:
        self._database = later
        self._had, self._has = columns_of(earlier, name), columns_of(later, heir)
        self._old, self._new = f"beside.{quoted(name)} a", f"main.{quoted(heir)} b"
        self._key = _key(later, heir) if _key(earlier, name) == _key(later, heir) else []
        self._same_key = " and ".join(f"a.{one} is b.{one}" for one in self._key or ["_rowid_"])
        shared = (quoted(column) for column in self._had if column in self._has)
        self._same_row = " and ".join(f"a.{c} is b.{c} collate binary" for c in shared) or "1"

    def excerpts(self) -> tuple[Table, Table]:
        had, has = (
            next(self._rows("count(*)", f"{one} not indexed"))[0] for one in (self._old, self._new)
        )
        is_there = f"exists (select 1 from {self._new} where {self._same_key}"
        is_whole = not any(self._rows("1", self._old, f"not {is_there} and {self._same_row})"))
        if is_whole and (had, self._had) == (has, self._has):
            return Table(self._had, []), Table(self._has, [])
        gone = (
            () if is_whole else self._rows(_listed("a", self._had), self._old, f"not {is_there})")
        )
        removed, removals = _sample(gone, MOST_CHANGED)
        altered, changes = _sample(
            () if is_whole else self._both(f"not ({self._same_row})"), MOST_CHANGED
        )
        if not self._key and changes > MOST_CHANGED and had != has:
            raise TooLarge("without a key, renumbered rows cannot be sampled alike on both sides")
        is_new = f"not exists (select 1 from {self._old} where {self._same_key})"
        fresh = self._rows(_listed("b", self._has), self._new, is_new, has - had + removals)
        added, _ = _sample(fresh, MOST_ADDED)
        is_small = had <= MOST_READ_WHOLE and not (is_whole and self._had == self._has)
        kept = [*self._unchanged(had if is_small else MOST_UNCHANGED, removed), *altered]
        scales = removals / max(len(removed), 1), changes / max(len(altered), 1)
        old = [*(row[: len(self._had)] for row in kept), *removed]
        new = [*(row[len(self._had) :] for row in kept), *added]
        return (
            Table(self._had, list(map(cells, old)), sampling=Sampling(had, *scales)),
            Table(self._has, list(map(cells, new))),
        )

    def _unchanged(self, most: int, removed: list[Row]) -> list[Row]:
        """The first ones, some with a value in a dropped column, and the twins of removed ones."""
        first = list(self._both(self._same_row, most))
        others: list[Row] = []
        for place, column in enumerate(self._had) if len(first) == most else ():
            cell, texts = f"a.{quoted(column)}", {row[place] for row in removed}
            if column not in self._has:
                others += self._both(f"{cell} != '' and {self._same_row}", most)
            elif texts and all(isinstance(text, str) for text in texts):
                is_twin = f"{cell} in ({', '.join('?' * len(texts))}) and {self._same_row}"
                others += self._both(is_twin, 2 * len(texts), *texts)
        known = set(first)
        return first + [row for row in dict.fromkeys(others) if row not in known]

    def _both(self, condition: str, most: int = -1, *values: str) -> Iterator[Row]:
        listed = f"{_listed('a', self._had)}, {_listed('b', self._has)}"
        joined = f"{self._old} cross join {self._new} on {self._same_key}"
        return self._rows(listed, joined, condition, most, *values)

    def _rows(
        self, listed: str, source: str, condition: str = "1", most: int = -1, *values: str
    ) -> Iterator[Row]:
        query = f"select {listed} from {source} where {condition} limit {most}"
        return self._database.execute(query, values)


def _alone(database: sqlite3.Connection, name: str, most: int) -> Table:
    columns = columns_of(database, name)
    query = f"select {_listed('a', columns)} from main.{quoted(name)} a not indexed"
    rows, count = _sample(database.execute(query), most)
    return Table(
        columns, list(map(cells, rows)), sampling=Sampling(count, count / max(len(rows), 1))
    )


def _sample(rows: Iterable[Row], most: int) -> tuple[list[Row], int]:
    """Rows at even distances, and how many there were."""
    kept: list[Row] = []
    distance, count = 1, 0
    for count, row in enumerate(rows, 1):
        if (count - 1) % distance == 0:
            kept.append(row)
        if len(kept) > most:
            kept, distance = kept[::2], distance * 2
    return kept, count


def _key(database: sqlite3.Connection, name: str) -> list[str]:
    query = "select name from pragma_table_info(?) where pk order by pk"
    return [quoted(column) for (column,) in database.execute(query, [name])]


def _listed(table: str, columns: Iterable[str]) -> str:
    return ", ".join(f"{table}.{quoted(column)}" for column in columns)
