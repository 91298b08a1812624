"""Cuts two versions of a large table down to what the checks need to see."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from snapshot.databases.relation import NULL, Relation, Row
from snapshot.formats.document import Sampling

Item = TypeVar("Item")
Versions = tuple[list[Row], list[Row]]
"""The rows with one key, before and after."""

_MOST_CHANGED, _MOST_UNCHANGED = 10_000, 2_000


class Excerpt(NamedTuple):
    old: Sequence[Row]
    new: Sequence[Row]
    sampling: Sampling


def excerpt_of(old: Relation | None, new: Relation | None) -> Excerpt:
    before, after = (one.rows or () if one else () for one in (old, new))
    if max(len(before), len(after)) <= _MOST_CHANGED:
        return Excerpt(before, after, Sampling(len(before)))
    if not (old and new) or set(old.stored).isdisjoint(new.stored):
        return Excerpt(_sample(before), _sample(after), Sampling(len(before), _scale(before)))
    removed, altered, added, same = _sorted_by_fate(old, new)
    # A column that is empty in nearly every row must show in the sample if it is dropped.
    lost = [place for place, name in enumerate(old.stored) if name not in new.stored]
    filled = [one for one in same if any(one[0][0].split(b"\t")[n] != NULL for n in lost)]
    samples = [*map(_sample, (removed, altered, added))]
    samples += [_sample(same, _MOST_UNCHANGED), _sample(filled, _MOST_UNCHANGED)]
    chosen = {id(one): one for sample in samples for one in sample}.values()
    first, second = ([row for one in chosen for row in one[side]] for side in (0, 1))
    return Excerpt(first, second, Sampling(len(before), _scale(removed), _scale(altered)))


def _sorted_by_fate(old: Relation, new: Relation) -> list[list[Versions]]:
    before: Sequence[Row] = old.rows or ()
    after: Sequence[Row] = new.rows or ()
    shared = [name for name in old.stored if name in new.stored]
    key = old.primary_key if old.primary_key and {*old.primary_key} <= {*shared} else shared[:1]
    same: list[Versions] = []
    if old.stored == new.stored:  # Most rows are as they were, and need not be taken apart.
        common = set(before).intersection(after)
        if len(common) == sum(row in common for row in before):  # None of them is there twice.
            spared = _sample([row for row in before if row in common], _MOST_UNCHANGED)
            same = [([row], [row]) for row in spared]
            before, after = ([row for row in rows if row not in common] for rows in (before, after))
    was, now = _grouped(old, before, key), _grouped(new, after, key)
    removed: list[Versions] = []
    altered: list[Versions] = []
    for name, rows in was.items():
        if name not in now:
            removed.append((rows, []))
        else:
            is_same = sorted(old.project(rows, shared)) == sorted(new.project(now[name], shared))
            (same if is_same else altered).append((rows, now[name]))
    return [removed, altered, [([], rows) for name, rows in now.items() if name not in was], same]


def _grouped(table: Relation, rows: Sequence[Row], key: Sequence[str]) -> dict[bytes, list[Row]]:
    groups = defaultdict(list)
    for name, row in zip(table.project(rows, key), rows, strict=True):
        groups[name].append(row)
    return groups


def _sample(items: Sequence[Item], most: int = _MOST_CHANGED) -> list[Item]:
    return list(items[:: max(1, -(-len(items) // most))])


def _scale(items: Sequence[object]) -> float:
    return len(items) / len(_sample(items)) if items else 1
