"""Changes one member of a JSON settings file, and leaves every other byte as it is."""

import json
import re
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\r\n]*|/\*.*?\*/|\A\ufeff', re.S)
_BETWEEN_VALUES = re.compile(r"[\s:,]*")
_INDENT = re.compile(r'\n([ \t]+)"')


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """Comments are allowed, as Gemini CLI allows them. Raises ValueError."""
    settings = json.loads(_without_comments(text))
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def with_member(text: str, name: str, value: object) -> str:
    """With a `value` of None, the member is taken out."""
    plain = _without_comments(text)
    members = _members(plain)
    old = next((member for member in reversed(members) if member.name == name), None)
    if value is None:
        return text if old is None else _without(text, plain, members, old)
    line_end = "\r\n" if "\r\n" in text else "\n"
    indent = found[1] if (found := _INDENT.search(plain)) else "  "
    written = json.dumps(value, indent=indent).replace("\n", line_end + indent)
    if old:
        return text[: old.value_start] + written + text[old.end :]
    at = members[-1].end if members else plain.index("{") + 1
    member = f"{line_end}{indent}{json.dumps(name)}: {written}"
    return text[:at] + (f",{member}" if members else member + line_end) + text[at:]


def _without(text: str, plain: str, members: list[_Member], old: _Member) -> str:
    start = len(text[: old.start].rstrip())
    if plain[start - 1] not in ",{":  # A comment ends there, and needs its line end.
        start = old.start
    if len(members) == 1:
        return text[:start] + text[old.end :]
    if old is members[0]:
        comma = plain.index(",", old.end)
        return text[:start] + text[old.end : comma] + text[comma + 1 :]
    comma = plain.rindex(",", 0, old.start)
    return text[:comma] + text[comma + 1 : start] + text[old.end :]


def _members(plain: str) -> list[_Member]:
    members = []
    decode = json.JSONDecoder().raw_decode
    at = _next_value(plain, plain.index("{") + 1)
    while plain[at] != "}":
        name, after_name = decode(plain, at)
        value_start = _next_value(plain, after_name)
        _, end = decode(plain, value_start)
        members.append(_Member(name, at, value_start, end))
        at = _next_value(plain, end)
    return members


def _next_value(plain: str, at: int) -> int:
    gap = _BETWEEN_VALUES.match(plain, at)
    return gap.end() if gap else at


def _without_comments(text: str) -> str:
    """Of the same length, so that positions in it hold for the original."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
