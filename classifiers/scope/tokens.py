"""From a line of prose to sentences of plain English words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.scope import vocabulary
from classifiers.scope.languages import GLOSSARIES, UNSPACED_WORDS
from snapshot.wording import words

QUOTED = "`"
"""Starts a token that was in quotes, so that it is never taken for a verb or a negation."""
SPACE = "\u2423"
"""Stands for a space inside such a token. `str.split` would cut at a no-break space."""

_CJK = "\u3040-\u30ff\u4e00-\u9fff"
_UNSPACED = "|".join(UNSPACED_WORDS)
_PUNCTUATION = str.maketrans(
    "\u3002\uff0c\u3001\uff01\uff1f\uff1b\uff1a\uff08\uff09\u2019\u2018\u2014\u2013\u201c\u201d\u201e",
    '!,,!?;:()\'\';;"""',
)
_TOKEN = re.compile(
    r"`(?P<code>[^`]{1,300})`|\"(?P<quote>[^\"]{1,300})\"|(?<!\w)'(?P<single>[^']{1,200})'(?!\w)|"
    rf"{_UNSPACED}|(?:(?!{_UNSPACED})[{_CJK}])+|\b(?:[ldnj]'(?=\w)|e\.g\.|i\.e\.)|"
    rf"(?:\{{[^{{}}\s]{{1,200}}\}}|[^\s,;()!\"`{_CJK}])+|[,;()!]"
)
_COMMAND = re.compile(r"(sudo )?(rm|rmdir|chmod|chown|chgrp|git rm|truncate|mv|cat) ")
_CONTRACTIONS = {
    "can't": "can not", "cannot": "can not", "cant": "can not", "won't": "will not",
    "dont": "do not", "doesnt": "does not", "let's": "let us", "it's": "it is",
    "isnt": "is not", "arent": "are not", "didnt": "did not", "wont": "will not", "im": "i am",
    "thats": "that is", "whats": "what is", "ok'd": "approved", "+": "and", "incl": "including",
    "delte": "delete", "delet": "delete", "remvoe": "remove", "rmove": "remove", "u": "you",
    "that's": "that is", "there's": "there is", "what's": "what is", "-": ";", "--": ";",
    "keeping": "keep", "leaving": "leave", "preserving": "preserve",
}  # fmt: skip
_SUFFIXES = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_ENGLISH = vocabulary.FINITE | words(
    "the and to of it that this for with not all from please but my in a no i as"
)
_ENDS = (".", "!", "?", ";")


class Token(NamedTuple):
    word: str
    start: int
    end: int


class Sentence(NamedTuple):
    tokens: list[Token]
    is_question: bool
    is_translated: bool


def sentences(line: str) -> Iterator[Sentence]:
    tokens = list(_tokens(line.translate(_PUNCTUATION)))
    glossary = _glossary_for(tokens)
    current: list[Token] = []
    for token in [*tokens, Token(".", len(line), len(line))]:
        if token.word not in _ENDS:
            current.append(token._replace(word=glossary.get(token.word.lower(), token.word)))
        elif current:
            yield Sentence(current, token.word == "?", bool(glossary))
            current = []


def _tokens(line: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(line):
        quoted = match["code"] or match["quote"] or match["single"]
        if match["code"] and _COMMAND.match(quoted):
            parts = quoted.replace("&&", "then").split()
        elif quoted:
            parts = [QUOTED + SPACE.join(quoted.split())]
        else:
            parts = _plain_words(match[0])
        end = match.start() + len(match[0].rstrip(".:?"))
        yield from (Token(part, match.start(), end) for part in parts)


def _plain_words(text: str) -> list[str]:
    if text in ("e.g.", "i.e."):
        return []
    word = text.rstrip(".:?").lstrip("\u00bf\u00a1")
    mark = text[len(text.rstrip(".:?")) :][-1:]
    lower = word.lower()
    parts = _CONTRACTIONS[lower].split() if lower in _CONTRACTIONS else [word]
    for suffix, full in _SUFFIXES.items():
        if parts == [word] and lower.endswith(suffix):
            parts = [word[: -len(suffix)], full]
    return [part for part in (*parts, mark) if part]


def _glossary_for(tokens: list[Token]) -> dict[str, str]:
    """That of the language which explains most words; none where English does as well."""
    seen = {token.word.lower() for token in tokens}
    best = max(GLOSSARIES.values(), key=lambda glossary: len(seen & glossary.keys()))
    known = seen & best.keys()
    english = sum(word in _ENGLISH or is_verb(word) for word in seen) if known else 0
    return best if len(known) > english and known - _ENGLISH else {}


def is_verb(word: str) -> bool:
    return any(verb.pattern.fullmatch(word) for verb in vocabulary.VERBS)
