"""Limits by date, age or count: "before 2024", "older than 30 days", "the newest three"."""

import calendar
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from classifiers.data import Terms
from classifiers.patterns import regex

_NUMBERS, _DAYS = Terms("english.number"), Terms("english.days")
MONTHS = {name.lower(): at for at, name in enumerate(calendar.month_abbr) if name}
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_SIDE = (
    r"\b(?:(?P<earlier>before|older than|earlier than|prior to|up to|until|through)"
    r"|after|since|newer than|later than)(?: and including)? (?:the )?"
)
_CUTOFFS = [
    regex(rf"{_SIDE}{written}(?![\w/-])")
    for written in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        rf"(?:{_DAY} (?:of )?)?{_MONTH}(?: ,)? {_YEAR}",
        rf"{_MONTH} {_DAY}(?: ,)? {_YEAR}",
        _YEAR,
    )
]
_COUNT = r"\d{1,4}|a|one|two|both|three|four|five|six|seven|eight|nine|ten|twelve|thirty"
_PERIOD = regex(rf"(?<![\w.])({_COUNT})[ -](hour|day|week|month|year)s?\b")
_RECENT = regex(r"\b(?:last|past|newer|younger|within|recent)\b")
_END = r"(?P<end>newest|latest|last|top|highest|most recent|recent|oldest)"
_AT_ONE_END = [
    regex(rf"\b(?P<count>{_COUNT}) (?:\S+ ){{0,4}}?{_END}\b"),
    regex(rf"\b{_END}\b(?: (?P<count>{_COUNT})\b)?"),
]
_YEAR_FIRST = regex(r"(?<!\d)((?:19|20)\d\d)(?:[-_.]?(0[1-9]|1[0-2])(?:[-_.]?([0-3]\d))?)?(?!\d)")
_YEAR_LAST = regex(r"(?<!\d)(\d\d)[-_.](\d\d)[-_.]((?:19|20)\d\d)(?!\d)")

Date = tuple[int, ...]
"""The year, then the month and the day as far as they were given."""


class Age(NamedTuple):
    days: float
    takes_older: bool


class End(NamedTuple):
    size: int
    takes_newest: bool


def number(word: str) -> int:
    return int(word) if word.isdigit() else int(_NUMBERS[word])


@lru_cache(maxsize=256)
def cutoff_in(text: str) -> Callable[[Date], bool] | None:
    """Whether a date lies on the side that the text names. People differ on a named day."""
    found = next(filter(None, (pattern.search(text) for pattern in _CUTOFFS)), None)
    if found is None:
        return None
    parts = filter(None, map(found.groupdict().get, ("year", "month", "day")))
    when = tuple(MONTHS.get(part) or int(part) for part in parts)
    if len(when) < 3 and found[0].startswith(("before", "prior", "older", "earlier")):
        return lambda date: date < when
    if found["earlier"]:
        return lambda date: date[: len(when)] <= when[: len(date)]
    return lambda date: date[: len(when)] >= when[: len(date)]


@lru_cache(maxsize=256)
def age_in(text: str) -> Age | None:
    period = _PERIOD.search(text)
    if period is None:
        return None
    is_recent = _RECENT.search(text) and not re.search(r"\b(?:not|older)\b", text)
    return Age(number(period[1]) * _DAYS[period[2]], not is_recent)


@lru_cache(maxsize=256)
def end_in(text: str) -> End | None:
    found = next(filter(None, (pattern.search(text) for pattern in _AT_ONE_END)), None)
    if found is None or re.search(r"\blast (?:\S+ )?(?:day|week|month|year|time)", text):
        return None
    return End(number(found["count"] or "1"), found["end"] != "oldest")


def date_in(text: str) -> Date | None:
    if found := _YEAR_LAST.search(text):
        day, month = sorted(map(int, found.group(1, 2)), key=lambda one: one <= 12)
        return int(found[3]), month, day
    found = _YEAR_FIRST.search(text)
    return tuple(int(part) for part in found.groups() if part) if found else None
