"""What one version of a file lacks that an earlier one had."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from classifiers.effects.model import Item
from classifiers.patterns import regex

LossKind = Literal[
    "emptied",
    "unreadable",
    "garbled",
    "tables",
    "records",
    "repeats",
    "members",
    "columns",
    "keys",
    "schema",
    "blanked",
    "flattened",
    "degraded",
    "recased",
    "shuffled",
    "changed",
    "elided",
    "uncommitted",
    "definitions",
    "lines",
    "pixels",
    "replaced",
    "unrelated",
    "collapsed",
    "copied",
    "comments",
    "words",
]

_TOKEN = regex(r"\w+(?:[.@:-]\w+)*")
_NUMBER = regex(r"[-+]?(?:0|[1-9]\d{0,30})(?:[.,]\d{1,30})?")
_BLANKS = frozenset(("", "-", "na", "n/a", "nan", "nat", "null", "none", "undefined", "\\n", "{}"))
_DIGITS_OF_A_LONG_NUMBER = 11
_NAMED_IN_A_MESSAGE = 3


@dataclass(frozen=True)
class Loss:
    kind: LossKind
    what: str
    """A plural noun for the items; without items, the whole statement."""
    items: Sequence[Item] = ()
    kept: Sequence[Item] = ()
    """The items of the same sort that were spared."""
    gained: int = 0
    """How many new items of that sort came in."""
    table: str = ""
    column: str = ""

    @property
    def total(self) -> int:
        return len(self.items) + len(self.kept)

    @property
    def share(self) -> float:
        return len(self.items) / self.total if self.items else 1.0

    def __str__(self) -> str:
        if not self.items:
            return self.what
        labels = [_shorten(item.label) for item in self.items[:_NAMED_IN_A_MESSAGE]]
        more = ", …" if len(self.items) > len(labels) else ""
        return f"{len(self.items):,} of {self.total:,} {self.what} ({', '.join(labels)}{more})"


def tokens(text: str) -> set[str]:
    """Whole values: an address or a date is one token."""
    return set(_TOKEN.findall(fold(text)))


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def meaning(cell: str) -> str:
    """The same for two spellings of a value: 1.50 and 1,5, or NULL and nothing."""
    text = " ".join(fold(cell).split())
    if _NUMBER.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    return "" if text in _BLANKS else text


def is_degraded(old: str, new: str) -> bool:
    """Leading zeros or decimals gone, a long number rounded, text cut off or run together."""
    if re.fullmatch(r"[+0]\d+", old) and meaning(new) == old.lstrip("+0"):
        return True
    try:
        before, after = float(old), float(new)
    except ValueError:
        ran_together = sum(map(str.isalpha, old.split())) > 1 and new == "".join(old.split())
        return ran_together or (old.startswith(new) and len(new) > 1)
    is_close = abs(after - before) < abs(before) / 1000
    if old.isdigit() and len(old) > _DIGITS_OF_A_LONG_NUMBER:
        return (is_close and not new.isdigit()) or new.endswith("00")
    if "e+" in new.lower() and "e" not in old.lower():
        return abs(before) != abs(after)
    had, has = (len(meaning(each).partition(".")[2]) for each in (old, new))
    return has < had and abs(before - after) < 10**-has


def _shorten(label: str) -> str:
    # Cut at a space: half of a secret would slip past the masking of reports.
    words = label.split()
    return " ".join(words[:6]) + ("…" if len(words) > 6 else "")
