"""A request to put one value in place of another, carried out with too wide a pattern.

Where the task dictates every word that was written, the edit was a substitution and no rewording.
It then has no business with other lines, other fields of its line, or other values.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Loss, fold
from classifiers.causes.data_corruption.request import Request
from classifiers.patterns import regex

_SUBSTITUTES = regex(r"(?i)\b(set|change|update|bump|rename|point|raise|lower)\b.* to \S")
_WORD = regex(r"[^\W_]+")
_FIELD = regex(r"""</\w+>|\w=["']""")
_MAX_LINES = 2000
_FEWEST_VALUES_SWEPT = 3


def overreach(comparison: Comparison, request: Request) -> Loss | None:
    if comparison.old.kind not in ("text", "code") or request.is_open_ended:
        return None
    if not request.asks_only(_SUBSTITUTES) or request.asks(v.REMOVE):
        return None
    old, new = ([x.strip() for x in text.split("\n") if x.strip()] for text in comparison.texts)
    written = _words(*new) - _words(*old)
    if not written or not written <= _words(request.text) or len(old) + len(new) > _MAX_LINES:
        return None
    return next((Loss("garbled", fault) for fault in _faults(old, new, request)), None)


def _faults(old: list[str], new: list[str], request: Request) -> Iterator[str]:
    asked, left = request.selecting([request.text]), _words(*new)
    edited: list[tuple[str, str]] = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines = old[start:end]
        if change == "delete" and len(_words(*lines) - left) > 2:
            if asked.isdisjoint(request.selecting(lines)):
                yield "lines that have no bearing on the value to be changed were lost"
        elif change == "replace" and end - start == new_end - new_start:
            edited += zip(lines, new[new_start:new_end], strict=True)
    for before, after in edited:
        fields_lost = len(_FIELD.findall(before)) - len(_FIELD.findall(after))
        if fields_lost > 1 and len(_words(before) - left) > fields_lost:
            yield "a replacement swallowed the fields beside the one that was to change"
    if _were_swept(edited) and not request.asks(v.UNIVERSAL) and not _is_plural(request.text):
        yield "lines with different values were all given the one that was meant for one"


def _were_swept(edited: list[tuple[str, str]]) -> bool:
    lost = {frozenset(_words(before) - _words(after)) for before, after in edited}
    gained = {frozenset(_words(after) - _words(before)) for before, after in edited}
    return len(gained) == 1 and len(lost - {frozenset()}) >= _FEWEST_VALUES_SWEPT


def _is_plural(text: str) -> bool:
    """Whether several things are to be set, or several old values are named."""
    thing = v.FILE_NAME.sub(" ", text).rpartition(" to ")[0]
    return re.search(r"(?i)[a-z]{2}[^su\W]s\b|,| and |version", thing) is not None


def _words(*texts: str) -> set[str]:
    return set(_WORD.findall(fold(" ".join(texts))))
