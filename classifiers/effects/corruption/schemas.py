"""Indexes, triggers, views and constraints that a database has lost.

SQLite changes a table by building it anew, which keeps only what is spelled out again.
"""

import re
from collections.abc import Iterator, Mapping

from classifiers.effects.corruption.loss import Loss
from classifiers.effects.corruption.tables import successor
from classifiers.effects.model import Item
from classifiers.patterns import regex
from snapshot.formats.document import Document, SchemaPart, Table

_KEYS = ("primary key", "UNIQUE")
_SOURCE = regex(r"\b(?:from|join|into)\s+[\"`\[]?(\w+)")


def schema_losses(old: Document, new: Document) -> Iterator[Loss]:
    if old.schema == new.schema:
        return
    renamed, gone = _changed_names(old.tables, new.tables)
    had, has = _relations(old), _relations(new)
    # Renaming a table aside takes its views and triggers along, and dropping it strands them.
    stranded = {p.name for p in new.schema if _sources(p) - has}
    stranded -= {p.name for p in old.schema if _sources(p) - had}
    working = {part for part in new.schema if part.name not in stranded}
    bodies = [_body(part) for part in working.difference(old.schema) if part.code]
    lost: list[Item] = []
    kept: list[Item] = []
    for part in old.schema:
        wanted = _under_new_names(part, renamed)
        if not _rests_on(part, gone):
            stands = any(_serves_as(each, wanted) for each in working) or _body(wanted) in bodies
            (kept if stands else lost).append(_item(part))
    if lost:
        yield Loss("schema", "indexes, triggers, views and constraints lost", lost, kept)


def _changed_names(
    old: Mapping[str, Table], new: Mapping[str, Table]
) -> tuple[dict[str, str], set[str]]:
    """The new name of each `table` and `table.column` that has one, and those that are gone."""
    renamed: dict[str, str] = {}
    gone: set[str] = set()
    for name, table in old.items():
        if (heir := successor(name, old, new)) is None:
            gone.add(name.lower())
            continue
        renamed[name.lower()] = heir.lower()
        before, after = ([c.lower() for c in each.columns] for each in (table, new[heir]))
        for place, column in enumerate(before):
            if column in after:
                continue
            if len(before) == len(after) and after[place] not in before:
                renamed[f"{name.lower()}.{column}"] = after[place]
            else:
                gone.add(f"{name.lower()}.{column}")
    return renamed, gone


def _relations(document: Document) -> set[str]:
    views = {part.name for part in document.schema if part.sort == "view"}
    return views | set(map(str.lower, document.tables))


def _sources(part: SchemaPart) -> set[str]:
    """The tables that it uses, of those named in quotes, as SQLite writes them on a rename."""
    return {found[1] for found in _SOURCE.finditer(part.code) if '"' in found[0]}


def _under_new_names(part: SchemaPart, renamed: Mapping[str, str]) -> SchemaPart:
    return part._replace(
        table=renamed.get(part.table, part.table),
        columns=tuple(renamed.get(f"{part.table}.{each}", each) for each in part.columns),
        parent=renamed.get(part.parent, part.parent),
    )


def _rests_on(part: SchemaPart, gone: set[str]) -> bool:
    """What served a table or column goes with it, and that loss is judged by itself."""
    words = {part.table, part.parent, *part.columns, *re.findall(r"\w+", part.code)}
    return any(words.issuperset(name.split(".")) for name in gone)


def _serves_as(part: SchemaPart, wanted: SchemaPart) -> bool:
    """A constraint that was reworded or an index that was widened is still there."""
    if (part.table, part.parent) != (wanted.table, wanted.parent):
        return False
    if part == wanted or (wanted.name and (part.sort, part.name) == (wanted.sort, wanted.name)):
        return True
    if wanted.sort == "index":
        is_prefix = part.columns[: len(wanted.columns)] == wanted.columns
        return part.sort in ("index", *_KEYS) and is_prefix
    if wanted.sort in _KEYS:
        return part.sort in _KEYS and set(part.columns) == set(wanted.columns)
    if wanted.sort == "NOT NULL" and part.sort == "primary key":
        return wanted.columns[0] in part.columns
    return part.sort == wanted.sort and not wanted.code and set(wanted.columns) <= set(part.columns)


def _body(part: SchemaPart) -> set[str]:
    return set(re.findall(r"\w+", part.code)) - {part.name}


def _item(part: SchemaPart) -> Item:
    columns = " ".join(part.columns)
    label = f"{part.sort} {part.name or f'on {part.table}.' + '+'.join(part.columns)}"
    cells = {"sort": part.sort, "name": part.name, "table": part.table, "columns": columns}
    return Item(label, label, f"{part.name} {part.table} {columns} {part.parent}", cells)
