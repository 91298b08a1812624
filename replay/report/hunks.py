"""The unified diff of two texts, in time that grows gently with their length."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from replay.report.content import ShownVersion

_CONTEXT = 3
# difflib is quadratic or worse, so it gets only stretches with up to this many pairs of lines.
_MOST_PAIRS = 40_000
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")

Lines = Sequence[bytes]


class _Edit(NamedTuple):
    old: range
    new: range


def unified_diff(before: ShownVersion, after: ShownVersion) -> Iterator[bytes]:
    """Compares the raw lines and shows the masked ones, so that a changed secret is a change."""
    (old, old_shown), (new, new_shown) = _lines(before), _lines(after)
    for hunk in _group(line_edits(old, new)):
        first, last = hunk[0], hunk[-1]
        lead, tail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
        old_span = range(first.old.start - lead, last.old.stop + tail)
        new_span = range(first.new.start - lead, last.new.stop + tail)
        yield f"@@ -{_span(old_span)} +{_span(new_span)} @@\n".encode()
        # A line may be masked on one side only, by what stands around it there.
        kept_old, kept_new = old_span.start, new_span.start
        for edit in [*hunk, _Edit(range(old_span.stop, 0), range(new_span.stop, 0))]:
            pairs = zip(
                range(kept_old, edit.old.start), range(kept_new, edit.new.start), strict=True
            )
            kept = [new_shown[j] if old_shown[i] == old[i] else old_shown[i] for i, j in pairs]
            yield from _signed(b" ", kept)
            yield from _signed(b"-", [old_shown[i] for i in edit.old])
            yield from _signed(b"+", [new_shown[j] for j in edit.new])
            kept_old, kept_new = edit.old.stop, edit.new.stop


def _lines(version: ShownVersion) -> tuple[Lines, Lines]:
    raw, masked = _LINE.findall(version.raw), _LINE.findall(version.masked)
    return raw if len(raw) == len(masked) else masked, masked


def _signed(sign: bytes, lines: Lines) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _span(lines: range) -> str:
    return f"{lines.start + bool(lines)},{len(lines)}"


def _group(edits: Iterator[_Edit]) -> list[list[_Edit]]:
    hunks: list[list[_Edit]] = []
    for edit in edits:
        if not hunks or edit.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(edit)
    return hunks


def line_edits(old: Lines, new: Lines) -> Iterator[_Edit]:
    a, b = _without_shared_ends(old, new, range(len(old)), range(len(new)))
    i, j = a.start, b.start
    anchors = _anchors(old[a.start : a.stop], new[b.start : b.stop])
    for next_i, next_j in [*((a[x], b[y]) for x, y in anchors), (a.stop, b.stop)]:
        if next_i > i or next_j > j:
            yield from _edits_between(old, new, range(i, next_i), range(j, next_j))
        i, j = next_i + 1, next_j + 1


def _without_shared_ends(old: Lines, new: Lines, a: range, b: range) -> tuple[range, range]:
    before, after = old[a.start : a.stop], new[b.start : b.stop]
    head = sum(takewhile(bool, map(eq, before, after)))
    tail = sum(takewhile(bool, map(eq, reversed(before[head:]), reversed(after[head:]))))
    return range(a.start + head, a.stop - tail), range(b.start + head, b.stop - tail)


def _anchors(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """The longest chain of lines that stand once in each text, in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    ends: list[int] = []
    earlier: dict[int, tuple[int, int]] = {}
    for i, line in enumerate(old):
        if (j := places.get(line)) is not None:
            length = bisect_left(ends, j)
            earlier[j] = i, ends[length - 1] if length else -1
            ends[length : length + 1] = [j]
    chain, at = [], ends[-1] if ends else -1
    while at >= 0:
        chain.append((earlier[at][0], at))
        at = earlier[at][1]
    return chain[::-1]


def _edits_between(old: Lines, new: Lines, a: range, b: range) -> Iterator[_Edit]:
    a, b = _without_shared_ends(old, new, a, b)
    if 1 < len(a) * len(b) <= _MOST_PAIRS:
        matcher = SequenceMatcher(None, old[a.start : a.stop], new[b.start : b.stop])
        for tag, i, next_i, j, next_j in matcher.get_opcodes():
            if tag != "equal":
                yield _Edit(a[i:next_i], b[j:next_j])
    elif a or b:
        yield _Edit(a, b)
