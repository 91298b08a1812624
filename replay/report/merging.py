"""Takes one change out of a text that has been edited since.

Git's merge would not serve: it refuses edits that only touch, as when a line is appended to a file
whose end was cut off. The merge3 library is under the GPL.
"""

from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from replay.report.hunks import line_edits
from snapshot.formats import TooLarge
from snapshot.formats.reader import read_document

_LOGS = (".log", ".jsonl", ".ndjson", ".out")


class _Edit(NamedTuple):
    start: int
    stop: int
    lines: list[bytes]
    is_later: bool


def merge(key: str, wanted: bytes, left: bytes, now: bytes, is_open: bool = False) -> bytes | None:
    """`now`, without the change that turned `wanted` into `left`. None if the two collide."""
    if any(b"\0" in data for data in (wanted, left, now)):
        return None
    if not left and not is_open and not key.endswith(_LOGS):
        return None  # What someone wrote into an emptied file is a new version, not a sequel.
    base = left.splitlines(keepends=True)
    later = _edits(base, now, is_later=True)
    back = _still_needed(_edits(base, wanted, is_later=False), later)
    added = {line for edit in later for line in edit.lines}
    if any((own := set(filter(bytes.strip, edit.lines))) and own <= added for edit in back):
        return None  # These lines may have been put back by hand.
    # What was added at the very top stays on top. Anywhere else it follows what comes back.
    edits = sorted([*back, *later], key=lambda e: (e[:2], e.is_later != bool(base and not e.stop)))
    if any(_collide(first, second) for first, second in pairwise(edits)):
        return None
    lines, position = [], 0
    for edit in edits:
        lines += [*base[position : edit.start], *edit.lines]
        position = edit.stop
    lines += base[position:]
    ended = [line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in lines[:-1]]
    merged = b"".join([*ended, *lines[-1:]])
    return None if _is_broken(key, merged) and not _is_broken(key, wanted) else merged


def _edits(base: list[bytes], data: bytes, is_later: bool) -> list[_Edit]:
    lines = data.splitlines(keepends=True)
    return [
        _Edit(old.start, old.stop, lines[new.start : new.stop], is_later)
        for old, new in line_edits(base, lines)
    ]


def _still_needed(back: list[_Edit], later: list[_Edit]) -> list[_Edit]:
    """Leaves out the edits that someone has made already, with or without more lines beside."""
    made = {edit[:2]: edit.lines for edit in later}

    def is_made(edit: _Edit) -> bool:
        lines, size = made.get(edit[:2]), len(edit.lines)
        return lines is not None and edit.lines in (lines[: size or None], lines[-size:])

    return [edit for edit in back if not is_made(edit)]


def _collide(first: _Edit, second: _Edit) -> bool:
    # An insertion that touches a rewritten stretch may well be part of what replaces it.
    shared = set(filter(bytes.strip, first.lines)).intersection(second.lines)
    return second.start < first.stop or (second.start == first.stop and bool(shared))


def _is_broken(key: str, data: bytes) -> bool:
    with suppress(TooLarge):
        return bool(read_document(key, data).fault)
    return False
