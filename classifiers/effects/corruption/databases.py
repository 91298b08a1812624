"""Puts a table on a server before the same checks as one in a SQLite file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar, cast, get_args

from classifiers.effects.corruption.compare import Comparison, Version
from classifiers.effects.corruption.excerpts import excerpt_of
from classifiers.effects.corruption.loss import NAMED_IN_A_MESSAGE, Loss
from classifiers.effects.corruption.schemas import schema_losses
from classifiers.effects.corruption.tables import losses_of_table
from classifiers.evidence import Evidence
from classifiers.state.databases import relation_at
from snapshot import paths
from snapshot.databases.relation import Relation, Row, text_of
from snapshot.formats.document import Document, SchemaPart, SchemaSort, Table

_SORTS = get_args(SchemaSort)


@dataclass(frozen=True)
class RowLoss(Loss):
    """It quotes no value but a row's number, since findings travel further than rows may."""

    key: str = ""

    def _labels(self) -> list[str]:
        ids = sorted((one.cells.get(self.key, "") for one in self.items), key=lambda n: (len(n), n))
        if not all(map(str.isdecimal, ids)) or len(ids) == self.rows or self.scale > 1:
            return []
        return [f"{self.key} {ids[0]}", *ids[1:NAMED_IN_A_MESSAGE]]


class _Change:
    """What differs in one database between two moments. Rows may have moved between tables."""

    def __init__(self, evidence: Evidence, folder: str, first: int, last: int) -> None:
        self.evidence = evidence
        before, after = (evidence.history.listing(folder, moment) for moment in (first, last))
        keys = [paths.join(folder, n) for n in before | after if before.get(n) != after.get(n)]
        self.old, self.new = (
            {key: one for key in keys if (one := relation_at(evidence, key, moment))}
            for moment in (first, last)
        )
        self.missing = {
            key
            for key in keys
            for moment, read in ((first, self.old), (last, self.new))
            if key not in read and evidence.history.entry(key, moment)
        }
        either = self.old | self.new
        taken = Counter(one.name for one in either.values())
        self.labels = {
            key: one.name if taken[one.name] == 1 else f"{one.schema}_{one.name}"
            for key, one in either.items()
        }
        self.old_tables: dict[str, Table] = {}
        self.new_tables: dict[str, Table] = {}
        for key in (key for key, one in either.items() if one.kind == "table"):
            heir = self._successor(key)
            if heir is None or self.labels[heir] not in self.new_tables or key in self.old:
                self._add_tables(key, heir)

    def _add_tables(self, key: str, heir: str | None) -> None:
        old, new = self.old.get(key), self.new.get(heir or "")
        before, after, sampling = excerpt_of(old, new)
        if old:
            rows = list(map(_cells, before))
            self.old_tables[self.labels[key]] = Table(old.stored, rows, sampling=sampling)
        if new and heir:
            self.new_tables[self.labels[heir]] = Table(new.stored, list(map(_cells, after)))

    def schema(self, relations: dict[str, Relation]) -> list[SchemaPart]:
        return [part for key, one in relations.items() for part in self._schema_of(key, one)]

    def _successor(self, key: str) -> str | None:
        arrived = (name for name in self.new if name not in self.old)
        heirs = (name for name in arrived if self.new[name].stored == self.old[key].stored)
        return key if key in self.new else next(heirs, None)

    def _schema_of(self, key: str, relation: Relation) -> Iterator[SchemaPart]:
        label = self.labels[key].lower()
        for part in relation.of_kind(*_SORTS):
            sort, columns = cast(SchemaSort, part.kind), tuple(map(str.lower, part.columns))
            code = part.create.lower().replace('"', " ") if sort in ("view", "trigger") else ""
            name = part.name.lower() if sort in ("index", "UNIQUE", "trigger") else ""
            parent = self.labels.get(part.parent) or part.parent.split("/")[-1].split(".")[-1]
            if sort == "view":
                yield SchemaPart(sort, "", name=label, code=code)
            elif relation.kind == "table" and "default nextval(" not in part.create:
                yield SchemaPart(sort, label, columns, name, parent.lower(), code)


@dataclass(frozen=True)
class TableComparison(Comparison):
    change: _Change
    is_file: ClassVar[bool] = False

    texts = "", ""

    @cached_property
    def is_plainly_whole(self) -> bool:
        return self.before == self.after

    @cached_property
    def old(self) -> Document:
        own = {key: one for key, one in self.change.old.items() if key == self.path}
        schema = self.change.schema(own)
        return Document("records", "SQL", tables=self.change.old_tables, schema=schema)

    @cached_property
    def new(self) -> Document:
        schema = self.change.schema(self.change.new)
        return Document("records", "SQL", tables=self.change.new_tables, schema=schema)

    @cached_property
    def losses(self) -> list[Loss]:
        old, new = self.change.old.get(self.path), self.change.new.get(self.path)
        if old is None or self.is_plainly_whole or self.path in self.change.missing:
            return []
        if old.rows is None or (new and new.rows is None):
            return [*self._unseen(old, new), *schema_losses(self.old, self.new)]
        label = self.change.labels[self.path]
        rows = losses_of_table(label, self.old.tables, self.new.tables) if old.rows else ()
        quiet = (RowLoss(**vars(loss), key="".join(old.primary_key[:1])) for loss in rows)
        return [*quiet, *schema_losses(self.old, self.new)]

    def _unseen(self, old: Relation, new: Relation | None) -> Iterator[Loss]:
        had, has = _count(old), _count(new) if new else 0
        is_renamed = any(old.summary == one.summary for one in self.change.new.values())
        if had and has == 0 and not (old.summary and is_renamed):
            label = self.change.labels[self.path]
            yield Loss("records", f"all {had:,} records in {label} lost", table=label)
        elif had != 0 and (new is None or (old.summary, old.rows) != (new.summary, new.rows)):
            counts = f": it had {had:,} rows, and has {has:,}" if had and has else ""
            self.change.evidence.gap(f"the rows of {self.path} changed, and were not kept{counts}")


class Tables:
    """Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._history = evidence.history
        self._change = cache(lambda *span: _Change(evidence, *span))
        self.compare = cache(self._compare)

    def _compare(self, key: str, first: int, last: int) -> Comparison:
        entries = (self._history.entry(key, moment) for moment in (first, last))
        before, after = (Version(entry.hash if entry else b"") for entry in entries)
        return TableComparison(key, before, after, self._change(paths.split(key)[0], first, last))


def _count(table: Relation) -> int | None:
    return len(table.rows) if table.rows is not None else table.summary and table.summary[0]


def _cells(row: Row) -> tuple[str, ...]:
    return tuple(text_of(cell) or "" for cell in row.split(b"\t"))
