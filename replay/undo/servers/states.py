"""Compares states of a database: the one that was planned from, the wanted one, and the real."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from replay.undo.plan import CHANGED_SINCE, Obstacle
from snapshot.databases.relation import NULL, Part, Relation, Row

State = dict[str, Relation]


class RowChanges(NamedTuple):
    gone: Counter[Row]
    came: Counter[Row]


def changed_keys(first: State, second: State) -> list[str]:
    return [key for key in first | second if first.get(key) != second.get(key)]


def definition(relation: Relation | None) -> object:
    return relation and (relation.kind, relation.columns, relation.parts)


def row_changes(old: Relation | None, new: Relation | None) -> RowChanges:
    before, after = (one.rows or () if one else () for one in (old, new))
    if before == after:
        return RowChanges(Counter(), Counter())
    first, second = set(before), set(after)
    if (len(first), len(second)) == (len(before), len(after)):  # Far quicker, with no row twice.
        return RowChanges(Counter(sorted(first - second)), Counter(sorted(second - first)))
    return RowChanges(Counter(before) - Counter(after), Counter(after) - Counter(before))


def missing_parts(found: State, goal: State) -> Iterator[tuple[str, Part]]:
    """With the two swapped, the parts that are too many."""
    for key, relation in goal.items():
        present = set(found[key].parts) if key in found else ()
        yield from ((key, part) for part in relation.parts if part not in present)


def rebased(planned_from: State, goal: State, found: State) -> State:
    """The goal, with what was written between planning and locking."""
    wanted = dict(found)
    for key in changed_keys(planned_from, goal):
        old, new, real = planned_from.get(key), goal.get(key), found.get(key)
        if definition(old) != definition(real):
            raise Obstacle(CHANGED_SINCE)
        if old and real and (old.rows, old.summary) != (real.rows, real.summary):
            gone, came = row_changes(old, new)
            rows = Counter(real.rows or ())
            if new is None or real.rows is None or new.columns != old.columns or not gone <= rows:
                raise Obstacle(CHANGED_SINCE)
            new = replace(new, rows=tuple(sorted((rows - gone + came).elements())))
        if old and real and new and old.counter != real.counter:
            new = replace(new, counter=max(filter(None, (new.counter, real.counter)), default=None))
        wanted.pop(key, None)
        wanted.update({key: new} if new else {})
    return wanted


def difference(found: Relation | None, wanted: Relation | None) -> str | None:
    """Counters are left out."""
    if found is None or wanted is None:
        return None if found is wanted else "it is still there" if found else "it cannot be made"
    if found.columns != wanted.columns:
        return "its columns are not as they were"
    if parts := sorted(part.id for part in set(found.parts) ^ set(wanted.parts)):
        return f"its {' '.join(filter(None, parts[0]))} is not as it was"
    is_same = (found.rows, found.summary) == (wanted.rows, wanted.summary)
    return None if is_same else "its rows are not those that were written"


def shortfall(old: Relation | None, wanted: Relation | None, found: Relation | None) -> str | None:
    """Like `difference`, but others may have written other rows since."""
    if found and wanted:
        if (found.counter or (0, False)) < (wanted.counter or (0, False)) and wanted.counter:
            return "its next number could not be set"
        if found.rows is not None and found.rows != wanted.rows:
            gone, came = row_changes(old, wanted)
            has, needs = Counter(found.rows), Counter(wanted.rows or ())
            if all(has[row] == needs[row] for row in (*gone, *came)):
                found = replace(found, rows=wanted.rows)
    return difference(found, wanted)


def dangling(state: State, key: str, reference: Part) -> set[bytes]:
    """The values of a foreign key that point at no row. A collation may ignore case."""
    child, parent = state.get(key), state.get(reference.parent)
    if not (child and child.rows and set(reference.columns) <= set(child.stored)):
        return set()
    values = child.project(child.rows, reference.columns)
    wanted = {value.lower() for value in values if NULL not in value.split(b"\t")}
    if parent is None:
        return wanted
    is_divided = any(part.create.startswith("partition") for part in parent.of_kind("table"))
    if parent.rows is None or is_divided or not set(reference.parent_columns) <= {*parent.stored}:
        return set()
    return wanted.difference(
        map(bytes.lower, parent.project(parent.rows, reference.parent_columns))
    )
