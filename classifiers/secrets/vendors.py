"""Tokens whose shape names their vendor, by data/tokens.toml."""

import re
from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from classifiers.data import DataTable, Terms
from classifiers.secrets.likeness import is_random
from classifiers.secrets.secret import Candidate

FORMATS = DataTable("tokens.format")
_LONGEST_TOKEN = 4000


@cache
def _markers() -> tuple[BytesAhoCorasick, list[Terms]]:
    formats = {marker.encode(): entry for entry in FORMATS for marker in entry["markers"]}
    return BytesAhoCorasick(list(formats), MatchKind.LeftmostLongest), list(formats.values())


@cache
def _pattern(format: Terms) -> re.Pattern[bytes]:
    """Inside a longer run of letters and digits a token is a coincidence, as in base64 of an image.

    An escaped line end just before it is a boundary too.
    """
    alone = rf"(?:(?<![A-Za-z0-9])|(?<=\\n))(?:{'|'.join(format['patterns'])})(?![A-Za-z0-9])"
    return re.compile(alone.encode())


def vendor_tokens(data: bytes) -> Iterator[Candidate]:
    """A pattern is tried only at one of its markers, which keeps the cost linear."""
    markers, formats = _markers()
    end = 0
    for index, position, _ in markers.find_matches_as_indexes(data):
        format = formats[index]
        start = position - format.fields.get("offset", 0)
        if start >= end and (match := _pattern(format).match(data, start, start + _LONGEST_TOKEN)):
            value, end = match[0], match.end()
            if is_random(value) or (value.isupper() and _is_varied(value)):
                yield Candidate(start, end, value, format["label"], strong=True, vendor=True)


def _is_varied(value: bytes) -> bool:
    """For upper-case tokens, which may have too few digits to look random."""
    return len(set(value)) >= 11 and not re.search(rb"EXAMPLE|ABCDEF|234567|XXXX", value)
