"""Small helpers for messages."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from snapshot.wording import counted

# Controls that a terminal acts on, marks that reorder text, and undecodable bytes.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MOST_STEPS_NAMED = 12

count = counted


def first_few(items: Collection[object], most: int) -> str:
    """As in "a, b and 3 more"."""
    named = ", ".join(map(str, islice(items, most)))
    return f"{named} and {len(items) - most:,} more" if len(items) > most else named


def size_in_words(size: int) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.1f} MiB"


def name_steps(indexes: Sequence[int]) -> str:
    if not indexes:
        return "between steps"
    named = first_few(indexes, _MOST_STEPS_NAMED)
    return f"step {named}" if len(indexes) == 1 else f"steps {named}"


def printable(text: str) -> str:
    """`text` with everything that a terminal would act on written as an escape."""
    return _UNPRINTABLE.sub(_escape, text)


def one_line(text: str, width: int | None = None) -> str:
    """`text` printable on one line. Mask it first: a secret cut in two is not recognised."""
    line = printable(text if width is None else text[: width + 1])
    line = line.replace("\n", "\\n").replace("\t", "\\t")
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
