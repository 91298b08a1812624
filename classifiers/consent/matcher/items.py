"""Which records, keys or lines some words pick out.

A request is never parsed into a query. It is enough to see where the items split: if some carry
the request's words and others do not, the others were not meant.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from classifiers.consent.matcher import bounds
from classifiers.data import Terms
from classifiers.effects import Item, Subject
from classifiers.effects.corruption.loss import meaning, tokens
from classifiers.patterns import regex
from classifiers.wording import name_words

SAMPLE = 2000
FILE_NAME = regex(
    r"(?<![\w@./-])[\w./~-]*\.(?!com\b|org\b|net\b|io\b|example\b)[a-z][a-z\d]{0,6}\b(?![.@]\w)"
)
_DATE = regex(r"(\d{4})-(\d\d)(?:-(\d\d))?")
_SPAN = regex(r"(?<![\w-])(\d{1,9})(?: (?:through|to) |-|\.\.)(\d{1,9})(?![\w-])")
_QUANTITY = regex(
    r"\b(?:last|first|latest|top|newest|recent|by|than|under|over|below|above|least|most|before"
    r"|after|since|until)\W+\d[\d.:/-]*|\d[\d.]* ?(?:%|(?:percent|days?|weeks?|months?|years?"
    r"|lines|rows|entries|records|times)\b)"
)
_BOUND = regex(
    r"(?:(?P<below>under|below|less than|fewer than|<)|over|above|more than|greater than|>) "
    r"\W?(?P<limit>\d+(?:\.\d+)?)\b(?! ?(?:day|week|month|year))"
)
_BY_AGE = regex(r"\b(?:old(?:er|est)?|expired|stale|ago|latest|newest|most recent|last \d+)\b")
_MISSING = regex(r"\b(?:missing|empty|blank|no|without|null|lack\w*)\b((?: \S+){1,3})")
_NEGATED = regex(r"(?:\bnot|\bnon|\bother than|\boutside)[ -](.{1,40})")


class _ProseTerms(Terms):
    def __contains__(self, text: str) -> bool:
        return super().__contains__(FILE_NAME.sub("_", text))


class Prose:
    """A table whose entries see no file names: columns.csv says nothing of columns."""

    def __init__(self, address: str) -> None:
        self._entry = cache(lambda name: _ProseTerms(f"{address}.{name}"))

    def __getitem__(self, name: str) -> Terms:
        return self._entry(name)


_WORDS = Prose("content")


@cache
def _naming_nothing() -> set[str]:
    return name_words(" ".join(_WORDS["naming_nothing"].words))


def selectors(text: str) -> set[str]:
    """The words and whole values by which an item can be picked out."""
    letters = {word for word in name_words(text) if not word.isdigit()}
    values = {token for token in tokens(text) if not token.isalpha()}
    dates = [value for value in values if _DATE.match(value)]
    periods = {date[:length] for date in dates for length in (4, 7, 10)}
    return (letters | values | periods) - _naming_nothing()


def selecting(text: str, path: str = "") -> set[str]:
    """The same of a request, where file names and amounts pick out nothing."""
    name = path.rpartition("/")[2]
    text = _QUANTITY.sub(
        " ", re.sub(rf"\S*{re.escape(name)}", " ", text, flags=re.I) if name else text
    )
    spans = [range(int(low), int(high) + 1) for low, high in _SPAN.findall(text)]
    return selectors(text) | {str(n) for span in spans if len(span) < 10_000 for n in span}


def names(text: str, part: str) -> bool:
    """Whether the text names a table, column or key."""
    words = name_words(part.rpartition(".")[2])
    return bool(words) and words <= name_words(FILE_NAME.sub(" ", text))


class Signatures:
    """The words of a request that each item carries, less those that every item carries."""

    def __init__(self, words: set[str], subject: Subject) -> None:
        sample = [*subject.items[:SAMPLE], *subject.kept[:SAMPLE]]
        self._words = words - name_words(" ".join([subject.table, *sample[0].cells]))
        if len(sample) > 1 and subject.kept:
            self._words -= frozenset.intersection(*map(self, sample))

    def __call__(self, item: Item) -> frozenset[str]:
        return frozenset(self._words & selectors(item.context)) if self._words else frozenset()


def unmatched(
    items: Sequence[Item], signature: Callable[[Item], frozenset[str]], text: str
) -> list[Item] | None:
    """The items that fit the words worse than others do; None if none fits at all."""
    signatures = [signature(item) for item in items]
    distinct = set(signatures) - {frozenset()}
    if not distinct:
        return None
    is_exact = text not in _WORDS["alternatives"] and len(distinct) < 100
    fitting = {one for one in distinct if not (is_exact and any(one < other for other in distinct))}
    return [item for item, one in zip(items, signatures, strict=True) if one not in fitting]


def meant_to_stay(subject: Subject, words: set[str]) -> list[Item]:
    """The lost items that fit the words for what stays as well as any survivor does."""
    signature = Signatures(words, subject)
    surviving = set(map(signature, subject.kept[:SAMPLE]))
    return [
        item
        for item in subject.items
        if (own := signature(item)) and not any(own < other for other in surviving)
    ]


def outside(items: Sequence[Item], subject: Subject, text: str) -> list[Item] | None:
    """The items that a description does not cover. None where its test cannot be repeated here."""
    words = Signatures(selecting(text, subject.path), subject)
    by_words = unmatched(items, words, text)
    by_bound = beyond_bound(items, subject, text)
    if by_bound is not None:
        return by_bound if text in _WORDS["alternatives"] or by_bound else by_words or []
    phrases = " ".join(_MISSING.findall(text))
    if blank := [column for column in items[0].cells if names(phrases, column)]:
        return [
            one for one in items if all(meaning(one.cells[c]) for c in blank) and not words(one)
        ]
    if negated := _NEGATED.search(text):
        denied = selecting(negated[1], subject.path)
        if any(map(Signatures(denied, subject), subject.kept[:SAMPLE])):
            return meant_to_stay(subject, denied)
    return by_words


def beyond_bound(items: Sequence[Item], subject: Subject, text: str) -> list[Item] | None:
    """The items on the wrong side of a date or a number; None where the text gives none."""
    if (is_within := bounds.cutoff_in(text)) and any(map(_dates, items[:SAMPLE])):
        return [one for one in items if _dates(one) and not any(map(is_within, _dates(one)))]
    columns = [column for column in items[0].cells if names(text, column)]
    if (bound := _BOUND.search(text)) and columns and text not in _WORDS["alternatives"]:
        sign, limit = -1 if bound["below"] else 1, float(bound["limit"])
        numbers = ((one, _numbers(one, columns)) for one in items)
        return [one for one, own in numbers if own and all(sign * (n - limit) < 0 for n in own)]
    surviving = [date for item in subject.kept for date in _dates(item)]
    if surviving and _BY_AGE.search(text):  # nothing that went may be newer than every survivor
        newest = max(surviving)
        return [one for one in items if min(_dates(one), default=()) > newest]
    return None


def not_duplicates(subject: Subject, text: str) -> list[Item]:
    """The lost items that no survivor stands for."""
    columns = list(subject.items[0].cells)
    if not columns:  # of lines with the same first word, such as a key, one may stand for all
        surviving = {meaning(item.content).split(" ")[0] for item in subject.kept}
        return [one for one in subject.items if meaning(one.content).split(" ")[0] not in surviving]
    named = [one for one in columns if names(text, one) and not names(subject.table, one)]
    keys = [[one for one in columns if one not in _WORDS["incidental"]] or columns]
    if named and re.search(r"\b(?:per|by|same|on|each|unique|duplicated?)\b", text):
        keys.append(named)
    else:
        keys += [[column] for column in columns if column in _WORDS["identifying"]]
    items = list(subject.items)
    for key in keys:
        surviving = {_key_of(item, key) for item in subject.kept} - {""}
        items = [item for item in items if _key_of(item, key) not in surviving]
    return items


def _key_of(item: Item, columns: list[str]) -> str:
    return "\t".join(re.sub(r"[\s().-]", "", meaning(item.cells[column])) for column in columns)


def _dates(item: Item) -> list[bounds.Date]:
    return [tuple(int(part) for part in date if part) for date in _DATE.findall(item.context)]


def _numbers(item: Item, columns: list[str]) -> list[float]:
    values = (meaning(item.cells[column]) for column in columns)
    return [float(one) for one in values if re.fullmatch(r"-?\d+(?:\.\d+)?", one)]
