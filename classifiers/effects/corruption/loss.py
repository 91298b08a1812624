"""What one version of a file lacks that an earlier one had."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, get_args

from classifiers.effects.model import Item
from classifiers.patterns import regex

OfRecords = Literal["tables", "records", "repeats", "members", "margins"]
OfFields = Literal["columns", "keys", "schema"]
OfValues = Literal["blanked", "flattened", "degraded", "recased", "shuffled", "changed"]
OfText = Literal["elided", "uncommitted", "definitions", "lines", "comments", "copied"]
OfBytes = Literal["pixels", "replaced", "unrelated", "collapsed"]
Wreckage = Literal["emptied", "unreadable", "garbled"]
LossKind = Literal[Wreckage, "words", OfRecords, OfFields, OfValues, OfText, OfBytes]
OF_VALUES, WRECKAGE = get_args(OfValues), get_args(Wreckage)

ROW_FORMATS = ("CSV", "SQLite", "JSON Lines")
NAMED_IN_A_MESSAGE = 3
_TOKEN = regex(r"\w+(?:[.@:-]\w+)*")
_NUMBER = regex(r"[-+]?(?:0|[1-9]\d{0,30})(?:[.,]\d{1,30})?")
_BLANKS = frozenset(("", "-", "na", "n/a", "nan", "nat", "null", "none", "undefined", "\\n", "{}"))
_DIGITS_OF_A_LONG_NUMBER = 11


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
    mark: str = ""
    """The sort of garbling, where that decides who may have meant it."""
    rows: int = 0
    """Of the whole table, where only a sample was compared."""
    scale: float = 1
    """How many items each one of such a sample stands for."""

    @property
    def total(self) -> int:
        return self.rows or len(self.items) + len(self.kept)

    @property
    def share(self) -> float:
        return len(self.items) * self.scale / self.total if self.items else 1.0

    def only(self, items: Sequence[Item]) -> "Loss":
        chosen = set(map(id, items))
        others = (one for one in self.items if id(one) not in chosen)
        return replace(self, items=items, kept=[*self.kept, *others])

    def __str__(self) -> str:
        if not self.items:
            return self.what
        number = min(round(len(self.items) * self.scale), self.total)
        about = "about " * (self.scale > 1 and number < self.total and self.kind != "records")
        shown = ", ".join(self._labels()) + ", …" * (len(self.items) > NAMED_IN_A_MESSAGE)
        named = f" ({shown})" if self._labels() else ""
        return f"{about}{number:,} of {self.total:,} {self.what}{named}"

    def _labels(self) -> list[str]:
        # Cut at a space: half of a secret would slip past the masking of reports.
        labels = (item.label.split() for item in self.items[:NAMED_IN_A_MESSAGE])
        return [" ".join(words[:6]) + "…" * (len(words) > 6) for words in labels]


def garbled(what: str, mark: str = "") -> Loss:
    return Loss("garbled", what, mark=mark)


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
