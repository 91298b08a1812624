"""Says what undo will do to one relation, without quoting a row."""

from collections.abc import Iterator

from replay.common.wording import count, first_few
from replay.undo.servers.states import missing_parts, row_changes
from snapshot.databases.relation import Relation

_MOST_NAMED = 4


def described(now: Relation | None, wanted: Relation | None) -> Iterator[str]:
    if now is None or wanted is None:
        for relation in filter(None, (now, wanted)):
            rows = f", with {count(len(relation.rows), 'row')}" if relation.rows else ""
            yield f"the {relation.kind}{rows}"
        return
    if now.columns != wanted.columns:
        yield from (f"adds the column {c.name}" for c in wanted.columns if c not in now.columns)
        yield from (f"drops the column {c.name}" for c in now.columns if c not in wanted.columns)
    elif now.rows != wanted.rows:
        gone, came = (list(rows.elements()) for rows in row_changes(now, wanted))
        key = wanted.primary_key
        both = len(set(now.project(gone, key)) & set(now.project(came, key))) if key else 0
        numbers = {"puts back": len(came) - both, "resets": both, "removes": len(gone) - both}
        yield from (f"{verb} {count(n, 'row')}" for verb, n in numbers.items() if n)
    for verb, first, second in (("makes", now, wanted), ("takes away", wanted, now)):
        parts = (part for _, part in missing_parts({"": first}, {"": second}))
        names = [" ".join(filter(None, part.id)) for part in parts if part.kind != "table"]
        if names:
            yield f"{verb} {first_few(names, _MOST_NAMED)}"
    if now.counter != wanted.counter:
        yield "sets its next number"
