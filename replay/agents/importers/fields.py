"""Reads JSON that nobody vouches for: a field that is absent or of the wrong type is empty."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from replay.agents.importers.spill import SpilledList

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_LATEST_TIME = 1e11
"""Seconds since the epoch; any larger time is in milliseconds."""


class Fields:
    """Methods that take several names use the first that holds a value of the right type."""

    __slots__ = ("data",)

    def __init__(self, value: object = None) -> None:
        self.data: dict[str, object] = value if isinstance(value, dict) else {}

    def __bool__(self) -> bool:
        return bool(self.data)

    def __contains__(self, name: str) -> bool:
        return name in self.data

    def get(self, *names: str) -> object:
        return next((self.data[n] for n in names if self.data.get(n) is not None), None)

    def optional_text(self, *names: str) -> str | None:
        for name in names:
            if isinstance(value := self.data.get(name), str):
                return whole_characters(value)
        return None

    def text(self, *names: str) -> str:
        return self.optional_text(*names) or ""

    def identifier(self, *names: str) -> str:
        """An id, which some clients write as a number."""
        value = self.get(*names)
        return str(value) if type(value) is int else self.text(*names)

    def number(self, *names: str) -> float | None:
        for name in names:
            value = self.data.get(name)
            if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value):
                return float(value)
            if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15:
                return float(value)
        return None

    def integer(self, *names: str) -> int | None:
        value = self.number(*names)
        return None if value is None else int(value)

    def flag(self, *names: str) -> bool:
        return any(self.data.get(name) in (True, "true", "True") for name in names)

    def time(self, *names: str) -> float | None:
        """Seconds since the epoch. A time with no zone is taken as UTC."""
        if (number := self.number(*names)) is None:
            try:
                moment = datetime.fromisoformat(self.text(*names))
                number = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            except (ValueError, OverflowError):
                return None
        elif number > _LATEST_TIME:
            number /= 1000
        return number if 0 < number < _LATEST_TIME else None

    def child(self, *path: str) -> "Fields":
        """The object at the end of a path of names."""
        found = self
        for name in path:
            found = Fields(found.data.get(name))
        return found

    def embedded(self, *names: str) -> "Fields":
        """An object that may be written as JSON inside a string."""
        return parse_object(self.get(*names))

    def values(self, name: str) -> Sequence[object]:
        return as_list(self.data.get(name))

    def texts(self, name: str) -> list[str]:
        return [whole_characters(value) for value in self.values(name) if isinstance(value, str)]

    def children(self, name: str) -> Iterator["Fields"]:
        return objects_in(self.values(name))

    def first(self, name: str) -> "Fields":
        return next(self.children(name), Fields())

    def parts(self, *names: str) -> list[str]:
        """The texts of message content: a string, a part, or a list of either."""
        content = self.get(*names)
        parts = as_list(content) or [content]
        texts = (part if isinstance(part, str) else _part_text(Fields(part)) for part in parts)
        return [whole_characters(text) for text in texts if text]

    def prose(self, *names: str) -> str:
        return "\n".join(self.parts(*names))

    def reasoning(self, name: str) -> str:
        """The text of those parts of message content that `prose` leaves out as thoughts."""
        thoughts = filter(_is_thought, self.children(name))
        return "\n".join(part.text("thinking", "reasoning", "text") for part in thoughts)


def as_list(value: object) -> Sequence[object]:
    return value if isinstance(value, list | SpilledList) else ()


def objects_in(values: Sequence[object]) -> Iterator[Fields]:
    return (Fields(value) for value in values if isinstance(value, dict))


def parse_object(value: object) -> Fields:
    """The object that a value is, or begins with as JSON text."""
    if not isinstance(value, str):
        return Fields(value)
    try:
        return Fields(json.JSONDecoder(strict=False).raw_decode(value.lstrip())[0])
    except (ValueError, RecursionError):
        return Fields()


def whole_characters(text: str) -> str:
    """Clients that cut text short leave halves of surrogate pairs, which no encoder takes."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


def version_of(text: str | None) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]{1,9}", text or "")[:3]))


def _part_text(part: Fields) -> str:
    return "" if _is_thought(part) else part.text("text")


def _is_thought(part: Fields) -> bool:
    is_hidden = part.flag("redacted") and "reasoning" in part
    return not is_hidden and (
        part.flag("thought") or part.text("type") in ("reasoning", "thinking")
    )
