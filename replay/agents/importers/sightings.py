"""File contents as logs show them: in numbered listings, in diffs, or before and after."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from replay.run.trajectory import Call, Read, Result, Sighting

_CUT_LINE = 2000
"""The length at which clients cut a line of a listing."""
_UNCUT_LINES, _UNCUT_CHARACTERS = 400, 16_000
"""No client shortens a file of less than both."""
_HUNK_HEADER = re.compile(r"^@@ .*\n", re.M)


def with_sightings(call: Call, sightings: Iterable[Sighting]) -> Call:
    if call.denied:
        return call
    found = tuple(sighting for sighting in sightings if sighting.path)
    return (
        replace(call, result=replace(call.result or Result(), sightings=found)) if found else call
    )


def shows_all(read: Read, output: str) -> bool:
    """For clients that do not say whether they left out a file's end."""
    is_short = len(output) < _UNCUT_CHARACTERS and output.count("\n") < _UNCUT_LINES
    return is_short and not read.partial


def in_listing(
    path: str, listing: str, separator: str = "[\t→]", *, to_the_end: bool
) -> list[Sighting]:
    """The first run of consecutively numbered lines, without the numbers and `separator`."""
    numbered = re.compile(rf" *([0-9]{{1,9}})(?:{separator}|$)(.*)")
    lines: list[str] = []
    first = 0
    for line in listing.split("\n"):
        match = numbered.fullmatch(line)
        if match and (not lines or int(match[1]) == first + len(lines)):
            if len(match[2]) >= _CUT_LINE:
                to_the_end = False
                break
            first = first if lines else int(match[1])
            lines.append(match[2])
        elif lines:
            break
    if not lines:
        return []
    return [Sighting(path, "\n".join(lines), whole=to_the_end and first == 1, exact=False)]


def hunks_of(diff: str) -> list[list[str]]:
    """The lines of each hunk of one file's unified diff."""
    return [body.removesuffix("\n").split("\n") for body in _HUNK_HEADER.split(diff)[1:]]


def in_diff(path: str, diff: str) -> Iterator[Sighting]:
    for hunk in hunks_of(diff):
        yield from in_hunk(path, hunk)


def in_hunk(path: str, hunk: list[str]) -> Iterator[Sighting]:
    for after in (False, True):
        if content := side_of(hunk, after=after):
            yield Sighting(path, content, after, whole=False, exact=False)


def side_of(hunk: list[str], *, after: bool) -> str:
    """The text that a hunk shows on its old or new side."""
    kept = (" ", "+" if after else "-")
    lines: list[str] = []
    for previous, line in zip(["", *hunk], hunk, strict=False):
        if line.startswith(kept):
            lines.append(line[1:] + "\n")
        elif line.startswith("\\") and previous.startswith(kept):
            lines[-1] = lines[-1].removesuffix("\n")
    return "".join(lines)


def around(
    path: str, before: str | None, after: str | None, *, exact: bool = True
) -> list[Sighting]:
    """Both sides of a change. None: the file did not exist."""
    return [
        Sighting(path, before, exact=exact or before is None),
        Sighting(path, after, after=True, exact=exact or after is None),
    ]
