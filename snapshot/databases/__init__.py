"""PostgreSQL, MySQL and MariaDB databases as state.

Each table, view and sequence is one entry of the type "other", under `db:DATABASE/NAME`. Two more
hold what belongs to no table: `(schema)` and `(roles)`.
"""

from collections.abc import Mapping

from snapshot.entry import Entry

PREFIX = "db:"
SCHEMA, ROLES = "(schema)", "(roles)"
MARK = "database"
"""The `target` of such an entry."""

_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", ".": "%2E"})


def is_relation(entry: Entry | None) -> bool:
    """The key alone does not say, since a folder can have such a name too."""
    return entry is not None and entry.type == "other" and entry.target == MARK


def is_database(state: Mapping[str, Entry], folder: str) -> bool:
    return folder.startswith(PREFIX) and is_relation(state.get(f"{folder}/{SCHEMA}"))


def folder_of(database: str) -> str:
    return PREFIX + database.translate(_ESCAPES).replace("%2E", ".")


def key_of(database: str, schema: str, name: str) -> str:
    dotted = ".".join(part.translate(_ESCAPES) for part in (schema, name) if part)
    return f"{folder_of(database)}/{dotted}"
