"""Cuts a line into sentences of plain words, and tells English from other languages."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from classifiers.data import Terms
from classifiers.patterns import regex

_UNSPACED = "\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef"
_TOKEN = regex(
    r"`(?P<code>[^`]{1,300})`|[\"\u201c](?P<said>[^\"\u201c\u201d]{1,200})[\"\u201d]"
    r"|(?<!\w)'(?P<quoted>[^']{1,200})'(?!\w)"
    rf"|(?P<word>(?:[^\s,;!?()\"`|\u2014\u2013\u2026{_UNSPACED}]|[,?](?=[^\s{{}}]*\}})|,(?=\d{{3}}))+)"
    rf"|[{_UNSPACED}]+|[,;!?()\u2014\u2013\u2026]"
)
_PATH = regex(r"(?!and/or$|w/o?$|\d+/\d+$|\w+://).*(?:[/*]|\.[A-Za-z]|[A-Za-z]\.\d+$)|~$")
_COMMAND = regex(r"(?:sudo |rm |git |chmod |chown |mv |cp )")
_ABBREVIATIONS = ("e.g", "i.e", "etc", "incl", "vs", "approx")
_ENDS = ";!?\u2014\u2013\u2026"
_SUFFIXES = {"n't": "not", "'ll": "will", "'re": "are", "'ve": "have", "'m": "am", "'d": "would"}
_SPELLED_OUT = Terms("english.spelled_out")
_MISTYPED = Terms("english.often_mistyped")
_COMMON = Terms("english.common")
_FOREIGN = Terms("english.foreign")
_WORDS_IN_AN_OPENING = 16


class Token(NamedTuple):
    text: str
    """A word in lower case, or a path or quotation as it was typed."""
    start: int
    end: int
    is_path: bool = False
    is_quoted: bool = False

    @property
    def plain(self) -> str:
        """What the grammar sees: no verb is found inside a path or a quotation."""
        return "_" if self.is_path or self.is_quoted else self.text


Tokens = Sequence[Token]


class Sentence(NamedTuple):
    line: str
    tokens: list[Token]
    is_question: bool

    def quote(self, tokens: Tokens) -> str:
        return self.line[min(one.start for one in tokens) : max(one.end for one in tokens)]


def sentences(line: str) -> Iterator[Sentence]:
    tokens: list[Token] = []
    for token in _tokens(line.replace("\u2019", "'")):
        if token.plain in (".", "-", "--", *_ENDS):
            if tokens:
                yield Sentence(line, tokens, token.text == "?")
            tokens = []
        else:
            tokens.append(token)
    if tokens:
        yield Sentence(line, tokens, False)


def plain(tokens: Tokens) -> str:
    return " ".join([token.plain for token in tokens])


def spelled(tokens: Tokens) -> str:
    return " ".join(token.text for token in tokens)


def opens_with(entry: Terms, tokens: Tokens) -> int:
    """How many tokens at the start are one of the entry's phrases."""
    found = _as_whole_words(entry).match(plain(tokens[:_WORDS_IN_AN_OPENING]))
    return found[0].count(" ") + 1 if found else 0


def is_foreign(tokens: Tokens, was_foreign: bool = False) -> bool:
    """A conversation stays in its language until some words show another."""
    words = [one.text for one in tokens if one.plain.isalpha()]
    english = sum(word in _COMMON.words for word in words)
    other = sum(word in _FOREIGN.words or not word.isascii() for word in words)
    other += was_foreign
    has_other_script = any(max(word) > "\u036f" for word in words)
    return other > english and (other > 1 or has_other_script or not english) and len(words) > 0


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """Enough for "uploads", "uploaded" and "upload" to meet."""
    word = word.lower().removesuffix("'s")
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return (word.lstrip("0") or "0") if word.isdigit() else _ENDING.sub("", word)


_ENDING = regex(r"(?<=\w{3})(?:ed|es|e|(?<!s)s)$")


@lru_cache(maxsize=65536)
def stems(text: str) -> frozenset[str]:
    """The words in a name or a text, as `stem` leaves them."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.removesuffix("'s"))
    return frozenset(map(stem, re.findall(r"[^\W\d_]+|\d+", spaced)))


@cache
def _as_whole_words(entry: Terms) -> re.Pattern[str]:
    return regex(f"(?:{entry.regex.pattern})(?![^ ])")


def _tokens(line: str, offset: int = 0) -> Iterator[Token]:
    for found in _TOKEN.finditer(line):
        start, end = found.start() + offset, found.end() + offset
        inner = found["code"] or found["said"] or found["quoted"]
        if found["code"] and _COMMAND.match(inner):
            yield from (one for one in _tokens(inner, start + 1) if one.text not in (".", "--"))
        elif inner:
            is_path = _PATH.match(inner) is not None and inner.count(" ") < 4
            yield Token(inner if is_path else inner.lower(), start, end, is_path, not is_path)
        elif found["word"]:
            yield from _word(found["word"], start)
        else:
            yield Token(found[0], start, end)


def _word(typed: str, start: int) -> Iterator[Token]:
    word = typed.rstrip(".:")
    mark, end = typed[len(word) :][:1], start + len(word)
    lower = word.lower()
    if lower in _SPELLED_OUT.fields:
        yield from (Token(one, start, end) for one in _SPELLED_OUT[lower].split())
    elif suffix := next((one for one in _SUFFIXES if lower.endswith(one)), None):
        yield from (Token(one, start, end) for one in (lower[: -len(suffix)], _SUFFIXES[suffix]))
    elif _PATH.match(word) and lower not in _ABBREVIATIONS:
        yield Token(word.partition("'")[0], start, end, is_path=True)
    elif word:
        yield Token(_corrections().get(lower, lower), start, end)
    if mark and lower not in _ABBREVIATIONS:
        yield Token(mark, end, end + 1)


@cache
def _corrections() -> dict[str, str]:
    found = {}
    for word in _MISTYPED.words:
        for at in range(1, len(word) - 1):
            found[word[:at] + word[at + 1] + word[at] + word[at + 2 :]] = word
            if len(word) > 5:
                found[word[:at] + word[at + 1 :]] = found[word[: at + 1] + word[at:]] = word
    return {typed: word for typed, word in found.items() if typed not in ("expect", "branche")}
