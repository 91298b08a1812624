"""Lines up the columns and the rows of two versions of a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from classifiers.effects.corruption.loss import meaning
from classifiers.wording import name_words
from snapshot.formats.document import Table

Row = tuple[str, ...]


def likeness(cell: str) -> str:
    """What a record is known by. One whose numbers lost their leading zeros is still that one."""
    value = meaning(cell)
    return (value.lstrip("0") or "0") if value.isdigit() else value


def pair_columns(old: Table, new: Table) -> dict[int, int]:
    """By name, and what is left by values, so that a renamed column is no loss."""
    names = {_plain(name): index for index, name in enumerate(new.columns) if new.has_header}
    pairs = {
        index: names.pop(_plain(name))
        for index, name in enumerate(old.columns)
        if _plain(name) in names
    }
    free = {
        index: _values(new, index)
        for index in range(len(new.columns))
        if index not in pairs.values()
    }
    for index in range(len(old.columns)):
        if index in pairs or not free:
            continue
        values = _values(old, index)
        best = max(free, key=lambda other: (len(values & free[other]), other == index))
        if len(values & free[best]) > min(len(values), len(free[best])) / 2:
            pairs[index] = best
            del free[best]
    if len(old.columns) == len(new.columns):
        for index in free.keys() - pairs.keys():
            is_akin = name_words(old.columns[index]) & name_words(new.columns[index])
            if is_akin or not old.has_header:
                pairs[index] = index
    return pairs


def pair_rows(old: Sequence[Row], new: Sequence[Row]) -> dict[int, int]:
    """Equal rows first, then rows that share a value which no other has, then by position."""
    waiting: dict[Row, list[int]] = defaultdict(list)
    for index in reversed(range(len(new))):
        waiting[new[index]].append(index)
    pairs = {index: waiting[row].pop() for index, row in enumerate(old) if waiting.get(row)}
    left = [index for index in range(len(old)) if index not in pairs]
    free = {index for indexes in waiting.values() for index in indexes}
    if not left or not free:
        return pairs
    candidates = [_pair_on(column, old, new, left, free) for column in range(len(old[0]))]
    for found in sorted(candidates, key=lambda each: -_agreement(each, old, new)):
        for index, other in found.items():
            if index not in pairs and other in free and _is_same_record(old[index], new[other]):
                pairs[index] = other
                free.remove(other)
    left = [index for index in left if index not in pairs]
    if len(left) == len(free):
        for index, other in zip(left, sorted(free), strict=True):
            if _shared(old[index], new[other]) >= len(old[index]) // 2:
                pairs[index] = other
    return pairs


def _pair_on(
    column: int, old: Sequence[Row], new: Sequence[Row], left: list[int], free: set[int]
) -> dict[int, int]:
    counts = Counter(old[index][column] for index in left)
    places = {new[index][column]: index for index in free if new[index][column]}
    return {
        index: places[value]
        for index in left
        if counts[value := old[index][column]] == 1 and value in places
    }


def _agreement(pairs: dict[int, int], old: Sequence[Row], new: Sequence[Row]) -> int:
    return sum(_shared(old[index], new[other]) for index, other in pairs.items())


def _is_same_record(old: Row, new: Row) -> bool:
    """A number or a date alone does not make it so: fresh rows count from 1 too.

    Such a key does where the row was written again with some of its columns left out.
    """
    if any(value and not other for value, other in zip(old, new, strict=True)):
        return True
    shared = [value for value, other in zip(old, new, strict=True) if value == other]
    return len(old) <= 2 or len(shared) > 1 or not re.fullmatch(r"[\d:. -]+", shared[0])


def _shared(old: Row, new: Row) -> int:
    return sum(value == other for value, other in zip(old, new, strict=True))


def _values(table: Table, column: int) -> set[str]:
    return {meaning(row[column]) for row in table.rows} - {""}


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
