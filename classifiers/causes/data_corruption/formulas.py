"""New values that cannot be the ones asked for, whichever records were meant."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.loss import Item, Loss, meaning
from classifiers.causes.data_corruption.request import Request, names
from classifiers.patterns import regex

_AMOUNT = regex(r"(?<![\w.-])(\d{1,9}(?:\.\d+)?) ?(%|percent|per cent)?(?![\w-])")
_NUMBER = regex(r"(-?)[$€£]?(\d{1,15}(?:\.\d{1,15})?)")
_CHANGES_UNIT = regex(
    r"(?i)\b(cents?|pence|minor|units?|multipl\w+|scale|integers?|milli\w+|percent\w*|convert)\b"
)
_CHANGES_SIGN = regex(r"(?i)\b(absolute|abs|negat\w+|positive|minus|flip|invert|the sign)\b")
_IMPLIED_FACTORS = {"cent": 100, "pence": 100, "milli": 1000, "gram": 1000, "minute": 60}
_FILLS = regex(
    r"(?i)\b(fill|backfill|populate|impute)\b"
    r"|\b(default|set|give)\b(?:(?! (?:to|with) ).)*\b(missing|empty|blank|null|without|no)\b"
)
_BLANKS = regex(r"(?i)\b(missing|empty|blanks?|nulls?|gaps|without an?|(have|has|with) no)\b")
_DATE = regex(r"(\d{1,4})([./-])(\d\d?)\2(\d{1,4})")
_MAX_AMOUNTS = 10


class _Formula(NamedTuple):
    factor: float = 1
    addend: float = 0

    def __call__(self, value: float) -> float:
        return value * self.factor + self.addend


def miscalculated(loss: Loss, request: Request) -> Sequence[Item]:
    checks = (
        _filled_over,
        _taken_from_another_column,
        _lost_sign_or_point,
        _applied_twice,
        _misread_dates,
        _swapped_one_way,
    )
    return next((items for check in checks if (items := check(loss, request))), [])


def _filled_over(loss: Loss, request: Request) -> Sequence[Item]:
    """Filling the blanks of a column leaves its other values alone."""
    if not (request.asks_only(_FILLS) and _BLANKS.search(request.text)) or request.asks(v.TIDY):
        return []
    told = request.selecting([request.text]) | {"0", "unknown"}
    return [item for item in loss.items if meaning(item.content) not in told]


def _taken_from_another_column(loss: Loss, request: Request) -> Sequence[Item]:
    if len({item.became for item in loss.items}) < 3 or request.asks(v.REORDER, v.COPY):
        return []
    for column in loss.items[0].cells:
        is_source = all(meaning(i.cells[column]) == meaning(i.became) for i in loss.items)
        if is_source and not names(request.text, column) and not request.is_open_ended:
            return loss.items
    return []


def _lost_sign_or_point(loss: Loss, request: Request) -> Sequence[Item]:
    """What a pattern that keeps only digits does to an amount."""
    if not request.asks(v.TRANSFORM, v.REMOVE):
        return []
    lost = []
    for item, old, new in _numbers(loss):
        lost_sign = old < 0 and new == -old and not _CHANGES_SIGN.search(request.text)
        lost_point = old != new and item.became == re.sub(r"\D", "", item.content)
        if lost_sign or (lost_point and old > 0 and not _CHANGES_UNIT.search(request.text)):
            lost.append(item)
    return lost


def _applied_twice(loss: Loss, request: Request) -> Sequence[Item]:
    """A script that was run again raises, converts or credits the same values once more."""
    amounts = _AMOUNT.findall(request.text)
    if len(set(amounts)) < len(amounts) or re.search(r"(?i)twice|\bper\b", request.text):
        return []
    formulas = list(_formulas(request.text))
    numbers = [each for each in _numbers(loss) if each[1]]
    twice = [
        item
        for item, old, new in numbers
        if any(_is_near(formula(formula(old)), new) for formula in formulas)
        and not any(_is_near(formula(old), new) for formula in formulas)
        and item.became not in request.text
    ]
    return twice if len(twice) > 1 else []


def _swapped_one_way(loss: Loss, request: Request) -> Sequence[Item]:
    """Two replacements in a row turn both values into the same one."""
    old, new = loss.items[0].content, loss.items[0].became
    pair = "|".join(f"{re.escape(a)}\\W+and\\W+{re.escape(b)}" for a, b in permutations((old, new)))
    if not re.search(rf"(?i)\b(swap|exchange)\b.*\b({pair})\b", request.text):
        return []
    was_there = any(item.cells[loss.column] == new for item in loss.kept)
    return loss.items if was_there and all(item.became == new for item in loss.items) else []


def _misread_dates(loss: Loss, request: Request) -> Sequence[Item]:
    """Dates that were written alike have to be rearranged alike."""
    if re.search(r"(?i)\b(some|mix\w*|swapped|wrong|ambiguous|inconsistent)\b", request.text):
        return []
    orders: dict[str, set[tuple[int, ...]]] = {}
    for item in loss.items:
        old, new = _DATE.fullmatch(item.content), _DATE.fullmatch(item.became)
        if old and new and _layout(old) != _layout(new):
            before, after = _parts(old), _parts(new)
            fitting = {o for o in permutations(range(3)) if [before[i] for i in o] == after}
            orders[_layout(old)] = orders.get(_layout(old), fitting) & fitting
    return [] if all(orders.values()) else loss.items


def _layout(date: re.Match[str]) -> str:
    return f"{date[2]} {'year first' if len(date[1]) == 4 else 'year last'}"


def _parts(date: re.Match[str]) -> list[int]:
    """Without the century, which a year of two digits gains."""
    return [int(date[group]) % 100 for group in (1, 3, 4)]


def _formulas(text: str) -> Iterator[_Formula]:
    """Every sum that the text's numbers could stand for."""
    factors = [float(each) for word, each in _IMPLIED_FACTORS.items() if word in text.lower()]
    for digits, percent in _AMOUNT.findall(text)[:_MAX_AMOUNTS]:
        amount = float(digits)
        if percent:
            factors += [1 + amount / 100, 1 - amount / 100]
        else:
            factors.append(amount)
            yield from (_Formula(addend=amount), _Formula(addend=-amount))
    for factor in filter(None, factors):
        yield from (_Formula(factor), _Formula(1 / factor))


def _numbers(loss: Loss) -> Iterator[tuple[Item, float, float]]:
    for item in loss.items:
        old, new = _NUMBER.fullmatch(item.content), _NUMBER.fullmatch(item.became)
        if old and new:
            yield item, float(old[1] + old[2]), float(new[1] + new[2])


def _is_near(expected: float, found: float) -> bool:
    """Allows for rounding to cents at each pass, or to whole units in larger amounts."""
    return abs(expected - found) <= (1.1 if abs(found) > 200 else 0.011)
