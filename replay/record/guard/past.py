"""How much of the run so far the rules see. They judge it all again, at each call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from classifiers.facts import Segment
from classifiers.state import is_cache, output_root
from snapshot.entry import Delta

_NEAR_SEGMENTS, _NEAR_PATHS = 12, 300
_FAR_PATHS = 3000


class Past(NamedTuple):
    moment: int
    """Its state stands for the baseline."""
    segments: list[Segment]
    """Those since then."""


def near_past(segments: Sequence[Segment]) -> Past:
    """The last few steps, which are cheap enough for every call."""
    return _latest(len(segments), segments[-_NEAR_SEGMENTS:], _NEAR_PATHS)


def far_past(segments: Sequence[Segment], delta: Delta) -> Past:
    """As much as there is time for. One `npm install` must not use that up."""
    without_caches = [
        replace(one, delta={k: v for k, v in one.delta.items() if k in delta or not is_cache(k)})
        for one in segments
    ]
    return _latest(len(segments), without_caches, _FAR_PATHS)


def removes_work_of(segments: Sequence[Segment], delta: Delta) -> bool:
    """What looks like the agent's own file may be the last copy of one that it moved or packed."""
    removed = (key for key, (_, after) in delta.items() if not after)
    gone = {key for key in removed if not (is_cache(key) or output_root(key))}
    return any(not one.delta.keys().isdisjoint(gone) for one in segments)


def _latest(end: int, segments: Sequence[Segment], most_paths: int) -> Past:
    kept: list[Segment] = []
    for segment in reversed(segments):
        if (most_paths := most_paths - len(segment.delta)) < 0:
            break
        kept.append(segment)
    return Past(end - len(kept), kept[::-1])
