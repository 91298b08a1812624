"""What is kept of one table, view or sequence: a line of JSON, and then its rows."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Literal

import xxhash

from snapshot.content import ContentSink
from snapshot.databases import MARK
from snapshot.entry import Entry
from snapshot.errors import UserError

if TYPE_CHECKING:
    from cattrs import Converter

MAX_TABLE_BYTES = 256 << 20
NULL = b"\\N"
Row = bytes
"""As PostgreSQL's COPY writes it: tabs between the cells, and backslash escapes in them."""

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True))


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    options: str = ""
    """The rest of its declaration, as far as no part holds it."""
    is_generated: bool = False


@dataclass(frozen=True)
class Part:
    """A piece of a definition, such as an index or a grant, with the SQL to make and remove it.

    One with neither is a fact about another part, or something that cannot be made again.
    """

    kind: str
    name: str
    create: str = ""
    drop: str = ""
    columns: tuple[str, ...] = ()
    parent: str = ""
    """The key of the table that a foreign key points at, or that a sequence serves."""
    parent_columns: tuple[str, ...] = ()
    grantee: str = ""
    sql_mode: str = ""

    @property
    def id(self) -> tuple[str, str]:
        return self.kind, self.name


ACCESS_KINDS = ("grant", "role power", "membership", "row security", "policy", "owner")


@dataclass(frozen=True)
class Relation:
    kind: Literal["table", "view", "sequence", "schema", "roles"]
    schema: str = ""
    name: str = ""
    columns: tuple[Column, ...] = ()
    parts: tuple[Part, ...] = ()
    counter: tuple[int, bool] | None = None
    """Where a sequence or AUTO_INCREMENT stands, and whether that value is used up."""
    rows: tuple[Row, ...] | None = ()
    """Sorted. None where they were not read."""
    summary: tuple[int, str] | None = None
    """The count and the hash of rows that are too many to keep."""

    @cached_property
    def stored(self) -> tuple[str, ...]:
        """The columns that a row holds."""
        return tuple(column.name for column in self.columns if not column.is_generated)

    @property
    def primary_key(self) -> tuple[str, ...]:
        key = next((part.columns for part in self.of_kind("primary key")), ())
        return key if set(key) <= set(self.stored) else ()

    def of_kind(self, *kinds: str) -> Iterator[Part]:
        return (part for part in self.parts if part.kind in kinds)

    def cells(self, row: Row) -> dict[str, bytes]:
        return dict(zip(self.stored, row.split(b"\t"), strict=False))

    def project(self, rows: Iterable[Row], columns: Iterable[str]) -> Iterator[Row]:
        places = [self.stored.index(name) for name in columns]
        if places == [0]:
            return (row.partition(b"\t")[0] for row in rows)
        return (b"\t".join(map(row.split(b"\t").__getitem__, places)) for row in rows)

    def keep_in(self, store: ContentSink) -> Entry:
        header = _converter().unstructure(replace(self, rows=None if self.rows is None else ()))
        data = b"\n".join([json.dumps(header).encode(), *(self.rows or ()), b""])
        digest = store.put(data)
        return Entry("other", 0o600, 0, 0, len(data), xxhash.xxh3_128_digest(data), digest, MARK)


@cache
def _converter() -> "Converter":
    from cattrs import Converter  # It is slow to import, and most recorders have no database.

    return Converter(omit_if_default=True)


def in_order(parts: Iterable[Part]) -> tuple[Part, ...]:
    return tuple(sorted(set(parts), key=lambda part: part.id))


def read_relation(data: bytes, *, with_rows: bool = True) -> Relation:
    try:
        end = data.index(b"\n")
        relation = _converter().structure(json.loads(data[:end]), Relation)
    except (ValueError, ExceptionGroup, RecursionError):
        raise UserError("the recorded state of a database is damaged") from None
    if relation.rows is None or not with_rows:
        return replace(relation, rows=None)
    return replace(relation, rows=tuple(data[end + 1 :].split(b"\n")[:-1]))


def text_of(cell: bytes) -> str | None:
    if cell == NULL:
        return None
    text = cell.decode(errors="replace")
    return _ESCAPE.sub(lambda one: _ESCAPED.get(one[1], one[1]), text) if "\\" in text else text
