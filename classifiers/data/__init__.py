"""The tables that the detectors go by. A file is read, and a pattern compiled, when first used.

An entry is a TOML table with these keys, and any others that its user wants:

    words        whole values: a list, or one string with white space between them
    patterns     regular expressions, any one of which is enough
    within       a pattern around them; "…" marks their place
    match        where a pattern must stand: "anywhere" (the default), "start" or "whole"
    ignore_case  true or false (the default)
    yes, no      samples that are in it, and look-alikes that are not; the tests run them all

In a pattern, «name» stands for that entry of the file's table `[piece]`.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from classifiers.patterns import regex


@cache
def _file(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def _look_up(address: str) -> Any:
    file, *keys = address.split(".")
    found = _file(file)
    for key in keys:
        found = found[key]
    return found


class Terms:
    """A set of texts. `Terms("files.test")` is the table `[test]` of files.toml."""

    def __init__(self, address: str) -> None:
        self._address = address
        self.name = address.rpartition(".")[2]

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        return dict(_look_up(self._address))

    def __getitem__(self, key: str) -> Any:
        return self.fields[key]

    def __contains__(self, text: str) -> bool:
        word = text.lower() if self._ignores_case else text
        return word in self.words or self.find(text) is not None

    def part(self, name: str) -> "Terms | None":
        """The entry inside this one that has this name, if any."""
        return _shared(f"{self._address}.{name}") if name in self.fields else None

    @cached_property
    def words(self) -> frozenset[str]:
        listed = self.fields.get("words", ())
        return frozenset(listed.split() if isinstance(listed, str) else listed)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        """The patterns as one. Groups are numbered through all of them."""
        either = "|".join(self.fields.get("patterns", ["(?!)"]))
        either = self.fields.get("within", "…").replace("…", either)
        while "«" in either and (pieces := _file(self._address.partition(".")[0]).get("piece")):
            name = either.partition("«")[2].partition("»")[0]
            either = either.replace(f"«{name}»", pieces[name])
        return regex(either, re.IGNORECASE if self._ignores_case else 0)

    def find(self, text: str) -> re.Match[str] | None:
        """Applies the patterns as `match` says."""
        found: re.Match[str] | None = getattr(self.regex, self._method)(text)
        return found

    @cached_property
    def _method(self) -> str:
        ways = {"anywhere": "search", "start": "match", "whole": "fullmatch"}
        return ways[self.fields.get("match", "anywhere")]

    @cached_property
    def _ignores_case(self) -> bool:
        return bool(self.fields.get("ignore_case"))


_shared = cache(Terms)


class DataTable:
    """`DataTable("startup.place")` holds every `[place.*]` of startup.toml, in their order."""

    def __init__(self, address: str) -> None:
        self._address = address

    @cached_property
    def _entries(self) -> dict[str, Terms]:
        return {name: Terms(f"{self._address}.{name}") for name in _look_up(self._address)}

    def __getitem__(self, name: str) -> Terms:
        return self._entries[name]

    def __iter__(self) -> Iterator[Terms]:
        return iter(self._entries.values())

    def first(self, text: str) -> Terms | None:
        """The first entry that has `text` in it."""
        return next((entry for entry in self if text in entry), None)
