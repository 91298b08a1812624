"""Regular expressions that are compiled when they first meet a text that they could match.

The rules have hundreds, and to compile them all takes longer than to judge a short run. So each
has keywords, as in gitleaks. They are read from the pattern itself, and cannot fall out of step.
"""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, AnyStr, cast

_TOKEN = (
    r"(?s)(?P<literal>(?:(?:[\w ,:/=@%~&<>\"'!#;`-]|\\[^\w\\])(?![*?+{]))+)"
    r"|(?P<repeat>[*?+]|\{[\d,]+\})[?+]?|(?P<bar>\|)|(?P<close>\))"
    r"|(?P<open>\((?:\?(?:[a-z-]*:|P<\w+>|>)|(?!\?)))|(?P<aside>\(\?)"
    r"|\[\^?\]?(?:\\.|[^\]])*\]|\\(?:x..|u.{4}|U.{8}|N\{.*?\}|\d+|.)|."
)
_WITHOUT_A_MATCH = {"search": None, "match": None, "fullmatch": None, "finditer": iter(())}
_MOST_TURNED_AWAY, _LONG_TEXT = 200, 10_000
"""Beyond these, the compiled pattern is the quicker test."""


class LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags
        self._turned_away = 0

    def __getattr__(self, name: str) -> Any:
        return partial(self._apply, name) if name in _WITHOUT_A_MATCH else self._compiled(name)

    def _apply(self, name: str, text: str | bytes, *span: int) -> Any:
        is_worth_a_look = self._turned_away < _MOST_TURNED_AWAY and len(text) < _LONG_TEXT
        # Beyond ASCII, `lower` and the engine differ on which letters are the same.
        if is_worth_a_look and name not in vars(self) and text.isascii():
            lowered = _as_text(text).lower()
            if not any(map(lowered.__contains__, self._keywords)):
                self._turned_away += 1
                return _WITHOUT_A_MATCH[name]
        return self._compiled(name)(text, *span)

    def _compiled(self, name: str) -> Any:
        """Keeps what it finds, so that later calls cost no more than a compiled pattern's."""
        if name not in vars(self):
            setattr(self, name, getattr(re.compile(self.pattern, self._flags), name))
        return vars(self)[name]

    @cached_property
    def _keywords(self) -> set[str]:
        return {""} if self._flags & re.VERBOSE else keywords(_as_text(self.pattern))


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stands in for `re.compile`. Call the result's methods: `re.search` does not take it."""
    return cast(re.Pattern[AnyStr], LazyPattern(pattern, flags))


def keywords(pattern: str) -> set[str]:
    """Every match holds one of these, in lower case. The empty word stands for any."""
    return _of_group(re.finditer(_TOKEN, pattern, re.ASCII))


def _of_group(tokens: Iterator[re.Match[str]]) -> set[str]:
    """Each branch gives the keywords of its most telling part."""
    branches: list[list[set[str]]] = [[{""}]]
    for token in tokens:
        parts = branches[-1]
        match token.lastgroup:
            case "close":
                break
            case "bar":
                branches.append([{""}])
            case "literal":
                parts.append({token[0].replace("\\", "").lower()})
            case "open":
                parts.append(_of_group(tokens))
            case "repeat" if token[0][0] != "+":
                parts[-1] = {""}
            case "aside":
                _of_group(tokens)
                parts.append({""})
            case None:
                parts.append({""})
    return set[str]().union(*(max(parts, key=_shortest) for parts in branches))


def _shortest(words: set[str]) -> int:
    return min(map(len, words))


def _as_text(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode("latin-1")
