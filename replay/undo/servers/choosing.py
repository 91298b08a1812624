"""Which recorded changes of a database go back together."""

from collections import defaultdict
from collections.abc import Iterator

from replay.undo.selection import CONTENT, SelectedChanges
from replay.undo.servers.states import definition
from replay.undo.sources import RecoverySources
from snapshot import paths
from snapshot.databases import is_relation
from snapshot.databases.relation import Relation, read_relation
from snapshot.entry import Entry
from snapshot.history import History

Moments = dict[str, set[int]]


def is_in_a_database(history: History, key: str) -> bool:
    return any(is_relation(entry) for _, entry in history.versions(key))


def chosen_moments(selected: SelectedChanges, sources: RecoverySources) -> tuple[Moments, Moments]:
    """By key: the moments to reverse whole, and those of which only the access goes back."""
    whole: Moments = defaultdict(set)
    access: Moments = defaultdict(set)
    for key, aspects in selected.chosen.items():
        if is_in_a_database(sources.evidence.history, key):
            whole[key] = set(aspects.get(CONTENT, ()))
            access[key] = set().union(*aspects.values()) - whole[key]
    pending = [(key, moment) for key in whole for moment in whole[key] - selected.moments]
    while pending:
        key, moment = pending.pop()
        for other in _tied_to(key, moment, sources, with_tables=key not in selected.named):
            if moment not in whole[other]:
                whole[other].add(moment)
                pending += [(other, moment)] * (key not in selected.named)
    return whole, access


def _tied_to(
    key: str, moment: int, sources: RecoverySources, *, with_tables: bool
) -> Iterator[str]:
    """A migration goes back whole, with the record that it ran. Lost rows go back with their
    sequences, and with the rows that a foreign key took along."""
    changed = {
        other: [_header(entry, sources) for entry in both]
        for other, both in sources.evidence.segments[moment - 1].delta.items()
        if any(map(is_relation, both)) and paths.split(other)[0] == paths.split(key)[0]
    }
    versions = changed.get(key, [None, None])
    is_migration = definition(versions[0]) != definition(versions[1])
    for other, theirs in changed.items():
        kind = next((one.kind for one in theirs if one), "table")
        is_linked = key in _parents(theirs) or other in _parents(versions)
        if kind != "roles" and (with_tables or kind != "table") and (is_migration or is_linked):
            yield other


def _header(entry: Entry | None, sources: RecoverySources) -> Relation | None:
    data = entry and sources.get(entry.digest)
    return read_relation(data, with_rows=False) if data else None


def _parents(versions: list[Relation | None]) -> set[str]:
    return {part.parent for one in versions if one for part in one.parts}
