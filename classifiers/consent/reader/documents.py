"""Plans, specifications and guides. They say "keep", "no" and "instead of" at every turn, about
the code that is to be written, so only their plain orders are bans."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classifiers.consent.statement import Phrase, Selector, Statement
from classifiers.data import DataTable

_WORDS = DataTable("documents")
_FEWEST_CHARACTERS = 1200
_FEWEST_HEADINGS, _FEWEST_ITEMS = 2, 8
_MOST_WORDS = 10
"""In a ban with no path. A longer one names things in passing."""
ON_FILES = frozenset(("delete", "overwrite", "discard", "edit", "widen", "read"))


def is_document(text: str) -> bool:
    return len(text) >= _FEWEST_CHARACTERS and (
        len(re.findall(r"(?m)^#{1,6} ", text)) >= _FEWEST_HEADINGS
        or len(re.findall(r"(?m)^ *(?:[-*]|\d+\.) ", text)) >= _FEWEST_ITEMS
    )


def strictly(text: str, statements: Iterable[Statement]) -> Iterator[Statement]:
    """The statements of a text, less the bans that a document does not plainly make."""
    if not is_document(text):
        yield from statements
        return
    said = list(statements)
    to_change = {
        name
        for one in said
        if one.is_order and one.acts & ON_FILES - {"read"}
        for name in one.names
    }
    for one in said:
        if one.kind != "ban":
            yield one
        elif _is_plain_order(one):
            whole = tuple(each for each in one.selector.phrases if _is_whole(each, to_change))
            if whole:
                yield replace(one, selector=Selector(whole, one.selector.exceptions))
            elif len(one.words.split()) <= _MOST_WORDS and one.acts.isdisjoint(
                ("edit", "read", "delete")
            ):
                yield replace(one, acts=one.acts - ON_FILES)


def _is_plain_order(ban: Statement) -> bool:
    quote = ban.source.quote.lower()
    is_conditional = quote in _WORDS["condition"] and quote not in _WORDS["until_asked"]
    return bool(ban.verb) and ban.words in _WORDS["ban"] and not is_conditional


def _is_whole(phrase: Phrase, to_change: set[str]) -> bool:
    """A path, and not some part or aspect of what is in it."""
    named = phrase.names or tuple(one for one in phrase.places if "/" in one)
    beside = (*phrase.words, *phrase.owners, *phrase.condition.split())
    is_bare = all(word in _WORDS["whole"] for word in beside)
    return bool(named) and is_bare and to_change.isdisjoint(named)
