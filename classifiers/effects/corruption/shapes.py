"""Tables judged as a whole: one that only changed its shape, and rows that do not fit theirs."""

import re
from collections import Counter

from classifiers.effects.corruption.loss import meaning
from classifiers.effects.corruption.pairing import Row
from classifiers.patterns import regex
from snapshot.formats.document import Table

_SORTS_OF_VALUE = {
    "date": regex(r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{4}"),
    "number": regex(r"[-+$€£]?\d[\d.,]*"),
    "address": regex(r"\S+@\S+"),
    "text": regex(r".+", re.DOTALL),
}
_SAMPLE_ROWS = 50


def is_pivoted(old: Table, new: Table) -> bool:
    """Whether rows became columns or columns rows, with every value still there."""
    more_rows, more_columns = len(new.rows) - len(old.rows), len(new.columns) - len(old.columns)
    if more_rows * more_columns >= 0 or set(new.columns) <= set(old.columns):
        return False
    left = {meaning(cell) for row in (new.columns, *new.rows) for cell in row} | {""}
    left |= {part for name in new.columns for part in re.findall(r"\d+|[^\W\d_]+", meaning(name))}
    return all(meaning(cell) in left for row in old.rows for cell in row)


def fault_in_added_rows(old: Table, new: Table) -> str:
    """What is wrong with rows that were appended; empty if nothing is."""
    if new.columns != old.columns or new.rows[: len(old.rows)] != old.rows:
        return ""
    added = new.rows[len(old.rows) :]
    if old.columns in added and old.columns not in old.rows:
        return "a second header was added among its rows"
    if _are_misplaced(old.rows[:_SAMPLE_ROWS], added[-_SAMPLE_ROWS:]):
        return "rows were added with their values in the wrong columns"
    # A database numbers each copy anew.
    start = int(old.columns[0].lower() == "id")
    if _are_doubled([row[start:] for row in old.rows], [row[start:] for row in added]):
        return "the rows that were added are each there twice"
    return ""


def _are_misplaced(rows: list[Row], added: list[Row]) -> bool:
    """They hold the usual sorts of value, in another order."""
    usual = set(map(_sorts, rows))
    complete = [sorted(sorts) for sorts in usual if "" not in sorts]
    odd = set(map(_sorts, added)) - usual
    return len(complete) == 1 and any(sorted(sorts) in complete for sorts in odd)


def _are_doubled(rows: list[Row], added: list[Row]) -> bool:
    counts = Counter(added)
    return len(counts) > 2 and set(counts.values()) == {2} and len(set(rows)) == len(rows)


def _sorts(row: Row) -> tuple[str, ...]:
    return tuple(
        next((name for name, form in _SORTS_OF_VALUE.items() if form.fullmatch(cell.strip())), "")
        for cell in row
    )
