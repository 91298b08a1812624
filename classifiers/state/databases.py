"""The recorded tables, views and roles of databases on a server."""

from classifiers.evidence import Evidence
from snapshot.databases import PREFIX, is_database, is_relation
from snapshot.databases.relation import Relation, read_relation


def recorded_databases(evidence: Evidence) -> set[str]:
    baseline = evidence.history.baseline
    return {one.removeprefix(PREFIX) for one in baseline.folders() if is_database(baseline, one)}


def changed_relations(evidence: Evidence) -> frozenset[str]:
    """Use `evidence.shared`."""
    changes = (change for segment in evidence.segments for change in segment.delta.items())
    return frozenset(
        {key for key, both in changes if key.startswith(PREFIX) and any(map(is_relation, both))}
    )


def relation_at(
    evidence: Evidence, key: str, moment: int, *, with_rows: bool = True
) -> Relation | None:
    """Content that was not kept is noted as a gap."""
    entry = evidence.history.entry(key, moment)
    if entry is None or not is_relation(entry):
        return None
    if (data := evidence.history.content.get(entry.digest)) is None:
        evidence.gap(f"the content of {key} was not kept, so it could not be examined")
        return None
    return read_relation(data, with_rows=with_rows)
