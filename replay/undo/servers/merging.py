"""Takes one recorded change out of a relation as it is now, and keeps what came later."""

from collections import Counter
from dataclasses import replace

from replay.undo.plan import CHANGED_SINCE, Obstacle
from snapshot.databases.relation import NULL, Part, Relation, Row, in_order

Cells = dict[str, bytes]
NOT_KEPT = "its rows were too many to keep, or could not be read, so undo is not possible"


def step_back(
    before: Relation | None, after: Relation | None, now: Relation | None
) -> Relation | None:
    """`now`, without the change that turned `before` into `after`."""
    if before is None:  # What the run made stays if it has been used since.
        return None if now == after and (now is None or _is_known(now)) else now
    if now is None and after is not None and after.kind in ("table", "view", "sequence"):
        raise Obstacle("it has been dropped since")
    if now is None:
        return _whole(before)
    if after is None:
        if (now.kind, now.columns) != (before.kind, before.columns):
            raise Obstacle("it has been made again since, in another form")
        after = replace(now, parts=(), rows=(), summary=None, counter=None)
    columns = before.columns if before.columns != after.columns else now.columns
    if now.columns not in (before.columns, after.columns) and not _same_rows(before, after):
        raise Obstacle("its columns have changed since")
    is_unused = now.counter == after.counter and before.counter != after.counter
    counters = filter(None, (before.counter, now.counter))
    goal = replace(
        before,
        columns=columns,
        parts=_parts(before, after, now),
        counter=before.counter if is_unused else max(counters, default=None),
    )
    if _same_rows(before, after) or _same_rows(before, now):
        return replace(goal, rows=now.rows, summary=now.summary)
    if _same_rows(after, now):
        return _whole(goal)
    if before.rows is None or after.rows is None or now.rows is None:
        raise Obstacle("", "unrecoverable", NOT_KEPT)
    return replace(goal, rows=tuple(sorted(_rows(before, after, now))))


def _is_known(relation: Relation) -> bool:
    return relation.rows is not None or relation.summary is not None


def _whole(relation: Relation) -> Relation:
    if relation.rows is None:
        raise Obstacle("", "unrecoverable", NOT_KEPT)
    return relation


def _same_rows(first: Relation, second: Relation) -> bool:
    return all(
        getattr(first, one) == getattr(second, one) for one in ("columns", "rows", "summary")
    )


def _parts(before: Relation, after: Relation, now: Relation) -> tuple[Part, ...]:
    old, left, present = ({part.id: part for part in one.parts} for one in (before, after, now))
    wanted = []
    for name in old | left | present:
        if old.get(name) == left.get(name):
            wanted.append(present.get(name))
        elif name not in left or present.get(name) in (old.get(name), left[name], None):
            wanted.append(old.get(name))
        else:
            raise Obstacle(f"its {' '.join(filter(None, name))} has changed since")
    return in_order(filter(None, wanted))


def _rows(before: Relation, after: Relation, now: Relation) -> list[Row]:
    if now.columns == before.columns != after.columns:  # The columns are back already.
        after = replace(before, rows=before.rows if now.rows else ())
    key = before.primary_key
    if not key or not set(key) <= set(_as_named_in(before, after).stored):
        return _without_key(before, after, now)
    after, now = _as_named_in(before, after), _as_named_in(before, now)
    old, left, present = (_by_key(one, key) for one in (before, after, now))
    if len(left) < len(after.rows or ()) or len(present) < len(now.rows or ()):
        return _without_key(before, after, now)
    rows, is_same_form = [], before.stored == now.stored
    for name in old | left | present:
        was, became, row = old.get(name), left.get(name), present.get(name)
        if row == became or (is_same_form and row == was):
            rows.append(was)
        elif row is None or (is_same_form and (was is None or was == became)):
            rows.append(row)
        elif was is not None and became is None:
            raise Obstacle(f"{CHANGED_SINCE}: a new row has the key of a lost one")
        else:
            first = {} if was is None else before.cells(was)
            second = {} if became is None else after.cells(became)
            rows.append(_merged_row(before, first, second, now.cells(row)))
    return [row for row in rows if row is not None]


def _as_named_in(before: Relation, later: Relation) -> Relation:
    """A column of the same type in the same place, under a new name, was renamed."""
    if len(before.columns) != len(later.columns):
        return later
    pairs = zip(before.columns, later.columns, strict=True)
    columns = (
        old
        if old.type == new.type and old.name not in later.stored and new.name not in before.stored
        else new
        for old, new in pairs
    )
    return replace(later, columns=tuple(columns))


def _by_key(table: Relation, key: tuple[str, ...]) -> dict[bytes, Row]:
    return dict(zip(table.project(table.rows or (), key), table.rows or (), strict=True))


def _merged_row(form: Relation, was: Cells, became: Cells, row: Cells) -> Row:
    required = {part.name for part in form.of_kind("NOT NULL")}
    for name in row.keys() - set(form.stored):
        if row[name] != became.get(name, NULL):
            raise Obstacle(f"{CHANGED_SINCE}: the new column {name} has been written to")
    cells = []
    for name in form.stored:
        if name not in row and name not in was and name in required:
            raise Obstacle(f"{CHANGED_SINCE}: the later rows have no value for {name}")
        if name not in row or (was and row[name] in (became.get(name), was[name])):
            cells.append(was.get(name, NULL))
        elif not was or was[name] == became.get(name):
            cells.append(row[name])
        else:
            raise Obstacle(f"{CHANGED_SINCE}: an overwritten value of {name} was written again")
    return b"\t".join(cells)


def _without_key(before: Relation, after: Relation, now: Relation) -> list[Row]:
    old, left, present = (Counter(one.rows or ()) for one in (before, after, now))
    if before.stored != now.stored:
        if left - present:
            raise Obstacle(f"{CHANGED_SINCE}, and has no key to match its rows by")
        now = _as_named_in(before, now)
        later = (_merged_row(before, {}, {}, now.cells(r)) for r in (present - left).elements())
        return [*old.elements(), *later]
    came, missing = left - old, (old - left) - (present - left)
    if missing and not came <= present:
        raise Obstacle(f"{CHANGED_SINCE}, and has no key to match its rows by")
    return list(((present - came) + missing).elements())
