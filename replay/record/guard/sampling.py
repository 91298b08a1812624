"""Cuts a vast change down to one that can be judged while the agent waits."""

import os
from collections import defaultdict
from itertools import chain, islice, zip_longest

from classifiers.state import is_cache, is_git_internal
from snapshot import paths
from snapshot.entry import Delta, Transition


def sample_of(delta: Delta, size: int) -> Delta:
    """Some files of each sort, so that a few documents among many logs are not passed over.

    What could show that a loss is none comes along: git's own files, and the copies that arrive.
    """
    if len(delta) <= 2 * size:
        return delta
    sorts: dict[object, list[str]] = defaultdict(list)
    kept = {key for key in delta if is_git_internal(key)}
    for key, both in delta.items():
        if key not in kept and not all(one is None or one.type == "dir" for one in both):
            sorts[_sort_of(key, both)].append(key)
    rarest_first = sorted(sorts.values(), key=lambda keys: (is_cache(keys[0]), len(keys)))
    chosen = list(islice(filter(None, chain.from_iterable(zip_longest(*rarest_first))), size))
    lost = {before.hash for key in chosen if (before := delta[key].before) and before.hash}
    copies = {new.hash: key for key, (_, new) in delta.items() if new and new.hash in lost}
    kept.update(one for key in (*chosen, *copies.values()) for one in paths.lineage(key))
    return {key: both for key, both in delta.items() if key in kept}


def _sort_of(key: str, change: Transition) -> object:
    top = key.split("/")[:-1][: 4 if paths.is_outside(key) else 1]
    return change.before is None, change.after is None, os.path.splitext(key)[1][:8], *top
