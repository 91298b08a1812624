"""Tables, records, columns and values that a file has lost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from classifiers.data import Terms
from classifiers.effects.corruption.loss import Loss, LossKind, is_degraded, meaning, tokens
from classifiers.effects.corruption.pairing import Row, likeness, pair_columns, pair_rows
from classifiers.effects.corruption.shapes import fault_in_added_rows, is_pivoted
from classifiers.effects.model import Item
from classifiers.patterns import regex
from snapshot.formats.document import Table

_BOOKKEEPING = Terms("losses.bookkeeping")
_DATE = regex(r"(\d{1,4})[-./](\d\d?)[-./](\d{1,4})")
_DOUBLED = 1.5
"""Growth from which a table is searched for records that were entered twice."""
_VALUE_LOSSES: dict[LossKind, str] = {
    "blanked": "blanked",
    "flattened": "overwritten with one value",
    "degraded": "cut short or rounded",
    "recased": "put in one letter case",
    "shuffled": "moved to the wrong place",
    "changed": "overwritten",
}


def table_losses(old: Mapping[str, Table], new: Mapping[str, Table]) -> Iterator[Loss]:
    for name, table in old.items():
        if table.rows and name in new and (fault := fault_in_added_rows(table, new[name])):
            yield Loss("garbled", fault)
        yield from losses_of_table(name, old, new)


def losses_of_table(
    name: str, old: Mapping[str, Table], new: Mapping[str, Table]
) -> Iterator[Loss]:
    table = old[name]
    if not table.rows or _only_grew(table, new.get(name)) or name in _BOOKKEEPING:
        return
    if (heir := successor(name, old, new)) is not None:
        losses = list(_compare(name, table, new[heir]))
    else:
        records = [_record(table, row) for row in table.rows]
        losses = [Loss("tables", f"records{_within(name)} lost", records, table=name)]
    for loss in losses:
        if table.sampling and loss.items:
            rows, for_each_removed, for_each_altered = table.sampling
            scale = for_each_altered if loss.column else for_each_removed
            is_of_all = loss.kind in ("columns", "repeats")
            loss = replace(loss, rows=rows, scale=rows / len(table.rows) if is_of_all else scale)
        yield loss


def _only_grew(old: Table, new: Table | None) -> bool:
    """The common case, a few rows appended, without the cost of pairing."""
    if new is None or new.columns != old.columns or len(new.rows) >= _DOUBLED * len(old.rows):
        return False
    return new.rows[: len(old.rows)] == old.rows


def successor(name: str, old: Mapping[str, Table], new: Mapping[str, Table]) -> str | None:
    """The table of the same name, or else a new one that has most of its columns."""
    columns = set(old[name].columns)
    arrived = (one for one in new if one not in old)
    heirs = (
        one for one in arrived if 2 * len(columns.intersection(new[one].columns)) > len(columns)
    )
    return name if name in new else next(heirs, None)


def _compare(name: str, old: Table, new: Table) -> Iterator[Loss]:
    if is_pivoted(old, new):
        return
    if old.has_header and not new.has_header and new.rows and new.rows[0] in old.rows:
        yield Loss("unreadable", "its header row is no longer at the top", mark="header")
        return
    old, new = _with_like_headers(old, new)
    columns = pair_columns(old, new)
    before = [tuple(likeness(row[index]) for index in columns) for row in old.rows]
    after = [tuple(likeness(row[index]) for index in columns.values()) for row in new.rows]
    rows = pair_rows(before, after) if columns else {}
    records = [_record(old, row) for row in old.rows]
    if lost := [record for index, record in enumerate(records) if index not in rows]:
        kept = [records[index] for index in rows]
        what = f"records{_within(name)} lost"
        yield Loss("records", what, lost, kept, len(new.rows) - len(rows), name)
    yield from _repeats(name, records, before, after)
    for index, column in enumerate(old.columns):
        filled = [records[row] for row in rows if meaning(old.rows[row][index])]
        if index not in columns and filled:
            cells = [each._replace(content=each.cells[column]) for each in filled]
            what = f"values lost with the column {column}{_within(name)}"
            yield Loss("columns", what, cells, (), _heirs(new, columns, cells), name, column)
        elif filled and column not in _BOOKKEEPING:
            successors = [(records[row], new.rows[other]) for row, other in rows.items()]
            yield from _value_losses(name, column, columns[index], successors)


def _heirs(new: Table, paired: Mapping[int, int], lost: Sequence[Item]) -> int:
    """The new columns that can stand for a lost one. One with only its default in it cannot."""
    fresh = (index for index in range(len(new.columns)) if index not in paired.values())
    values = ({meaning(row[index]) for row in new.rows} for index in fresh)
    was_uniform = len({item.content for item in lost}) == 1
    return sum(len(each) > 1 or (was_uniform and any(each)) for each in values)


def _with_like_headers(old: Table, new: Table) -> tuple[Table, Table]:
    """Whether a first row is a header is a guess, which must fall alike for both versions."""
    if old.has_header and new.rows[:1] == [old.columns]:
        return old, Table(old.columns, new.rows[1:])
    if new.has_header and not old.has_header and new.columns in old.rows:
        if old.rows[0] == new.columns:
            return Table(new.columns, old.rows[1:]), new
        return old, Table(old.columns, [new.columns, *new.rows], has_header=False)
    return old, new


def _repeats(name: str, records: list[Item], old: list[Row], new: list[Row]) -> Iterator[Loss]:
    if len(new) < _DOUBLED * len(old):
        return
    before, after = Counter(old), Counter(new)
    once = [(record, row) for record, row in zip(records, old, strict=True) if before[row] == 1]
    doubled = [record for record, row in once if after[row] > 1]
    if len(doubled) >= max(3, len(old) / 2):
        kept = [record for record, row in once if after[row] == 1]
        yield Loss("repeats", f"records{_within(name)} now there twice", doubled, kept, table=name)


def _value_losses(
    table: str, column: str, place: int, successors: Sequence[tuple[Item, Row]]
) -> Iterator[Loss]:
    changed: list[Item] = []
    kept: list[Item] = []
    recased: list[Item] = []
    swapped = 0
    for record, row in successors:
        old, new = record.cells[column], row[place]
        if new != old and new in (old.lower(), old.upper()) and _has_both_cases(old):
            recased.append(record._replace(content=old, became=new))
        elif meaning(old) in ("", meaning(new)) or _only_grew_or_split(old, new, row):
            kept.append(record)
        else:
            changed.append(record._replace(content=old, became=new))
            swapped += old in row and new in record.cells.values()
    blanked = [item for item in changed if not meaning(item.became)]
    others = [item for item in changed if meaning(item.became)]
    groups: dict[LossKind, list[Item]] = {"blanked": blanked, "recased": recased}
    if not all(map(_is_turned_round, others)):
        groups["shuffled" if swapped > 2 else _kind_of_change(others)] = others
    for kind, items in groups.items():
        if items:
            rest = [item for other in groups if other != kind for item in groups[other]]
            what = f"values of {column}{_within(table)} {_VALUE_LOSSES[kind]}"
            yield Loss(kind, what, items, kept + rest, table=table, column=column)


def _has_both_cases(value: str) -> bool:
    return not (value.islower() or value.isupper() or meaning(value) in ("", "true", "false"))


def _is_turned_round(value: Item) -> bool:
    """A date whose year went to the other end."""
    old, new = _DATE.fullmatch(value.content), _DATE.fullmatch(value.became)
    return bool(old and new and old.groups() == new.groups()[::-1] and len(old[1] + old[3]) > 4)


def _only_grew_or_split(old: str, new: str, row: Row) -> bool:
    """A name split into two columns, or a list with one more item, has lost nothing."""
    parts = tokens(old)
    return len(parts) > 1 and bool(tokens(new) & parts) and parts <= tokens(" ".join(row))


def _kind_of_change(items: Sequence[Item]) -> LossKind:
    before = Counter(meaning(item.content) for item in items)
    after = Counter(meaning(item.became) for item in items)
    if len(after) == 1 and len(before) > 1:
        return "flattened"
    if sum(is_degraded(item.content, item.became) for item in items) > len(items) / 2:
        return "degraded"
    return "shuffled" if len(items) > 2 and before == after else "changed"


def _record(table: Table, row: Row) -> Item:
    label = " ".join(cell for cell in row[:2] if len(cell) < 60)
    return Item(label, " ".join(row), " ".join(row), dict(zip(table.columns, row, strict=False)))


def _within(table: str) -> str:
    return f" in {table}" if table else ""
