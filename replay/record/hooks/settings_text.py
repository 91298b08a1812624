"""Adds and removes values in a JSON settings file, and leaves every other byte as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from snapshot.formats.nested import without_comments

Route = Sequence[str | int]
"""The names and positions that lead to a value."""

_BETWEEN_VALUES = re.compile(r"[\s:,]*")
_INDENT = re.compile(r'\n([ \t]+)"')


class _Item(NamedTuple):
    name: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """Comments are allowed, as Gemini CLI allows them. Raises ValueError."""
    settings = json.loads(without_comments(text).encode(errors="surrogatepass"))
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def with_item(text: str, route: Route, value: object, name: str | None = None) -> str:
    """Adds `value` at the end of the list, or under `name` to the object, that `route` leads to."""
    plain = without_comments(text)
    opening = _find(plain, route).value_start
    items = _items(plain, opening)
    indent = found[1] if (found := _INDENT.search(plain)) else "  "
    outer = ("\r\n" if "\r\n" in text else "\n") + indent * len(route)
    label = "" if name is None else f"{json.dumps(name)}: "
    written = f"\n{label}{json.dumps(value, indent=indent)}".replace("\n", outer + indent)
    at = items[-1].end if items else opening + 1
    return text[:at] + (f",{written}" if items else written + outer) + text[at:]


def without_item(text: str, route: Route) -> str:
    plain = without_comments(text)
    items, old = _items(plain, _find(plain, route[:-1]).value_start), _find(plain, route)
    start = len(text[: old.start].rstrip())
    if plain[start - 1] not in ",{[":  # A comment ends there, and needs its line end.
        start = old.start
    if len(items) == 1:
        return text[:start] + text[old.end :]
    if old == items[0]:
        comma = plain.index(",", old.end)
        return text[:start] + text[old.end : comma] + text[comma + 1 :]
    comma = plain.rindex(",", 0, old.start)
    return text[:comma] + text[comma + 1 : start] + text[old.end :]


def is_blank(text: str, route: Route) -> bool:
    """Whether the list or object there holds nothing, not even a comment."""
    item = _find(without_comments(text), route)
    return not text[item.value_start + 1 : item.end - 1].strip()


def _find(plain: str, route: Route) -> _Item:
    item = _Item("", 0, plain.index("{"), len(plain))
    for name in route:
        item = next(one for one in reversed(_items(plain, item.value_start)) if one.name == name)
    return item


def _items(plain: str, opening: int) -> list[_Item]:
    items: list[_Item] = []
    decode = json.JSONDecoder().raw_decode
    at = _next_value(plain, opening + 1)
    while plain[at] not in "}]":
        name, after_name = decode(plain, at) if plain[opening] == "{" else (len(items), at)
        value_start = _next_value(plain, after_name)
        _, end = decode(plain, value_start)
        items.append(_Item(name, at, value_start, end))
        at = _next_value(plain, end)
    return items


def _next_value(plain: str, at: int) -> int:
    gap = _BETWEEN_VALUES.match(plain, at)
    return gap.end() if gap else at
