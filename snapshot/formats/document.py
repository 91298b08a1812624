"""What a file holds, whatever its format."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

MAX_CELLS = 3_000_000
MAX_CHARACTERS = 256 << 20

Kind = Literal["records", "settings", "code", "text", "archive", "image", "binary"]
SchemaSort = Literal[
    "index",
    "trigger",
    "view",
    "primary key",
    "UNIQUE",
    "NOT NULL",
    "default",
    "CHECK",
    "foreign key",
    "ON DELETE",
]


class Sampling(NamedTuple):
    """Of a large table, only an even sample of each kind of change is compared."""

    rows: int
    """How many the whole table has."""
    removed_for_each: float = 1
    """How many removed rows one in the sample stands for."""
    altered_for_each: float = 1


class Table(NamedTuple):
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    """Each as wide as `columns`. A missing value is the empty string."""
    has_header: bool = True
    sampling: Sampling | None = None


class SchemaPart(NamedTuple):
    """An index, trigger, view or constraint of a database."""

    sort: SchemaSort
    table: str
    columns: tuple[str, ...] = ()
    name: str = ""
    parent: str = ""
    """The table that a foreign key points at."""
    code: str = ""
    """The statement of a trigger or view, without its strings and comments."""


@dataclass(frozen=True)
class Document:
    kind: Kind
    format: str
    """As a message would name it: "JSON", "SQLite"."""
    fault: str = ""
    """Why the bytes are not valid in that format; empty where they are."""
    text: str = ""
    """All of its text, with the format's escapes resolved where it could be parsed."""
    tables: dict[str, Table] = field(default_factory=dict)
    margins: list[str] = field(default_factory=list)
    """The rows of title, preamble and footer around its tables."""
    schema: list[SchemaPart] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    """The values outside tables, by dotted key."""
    definitions: dict[str, str] = field(default_factory=dict)
    """The source of each function, class or style rule, by name."""
    members: dict[str, bytes] = field(default_factory=dict)
    size: tuple[int, int] = (0, 0)
    """An image's width and height."""
    is_unread_data: bool = False
    """Whether it is a data file by its name, and yet its records could not be read."""
