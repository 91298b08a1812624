"""Configuration files as keys and values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from snapshot.formats import Malformed, TooLarge
from snapshot.formats.config_names import PARSERS, config_format
from snapshot.formats.text import decode

MAX_CONFIG_BYTES = 2 * 1024 * 1024
"""A larger file is data, whatever its format."""


class ConfigChange(NamedTuple):
    """One key's value before and after; None where it was not set."""

    key: str
    before: Any
    after: Any


def is_config(path: str) -> bool:
    return config_format(path) is not None


def read_config(path: str, data: bytes) -> dict[str, Any] | None:
    """Plain JSON values by dotted key; None for what is no configuration or cannot be read.

    A list of scalars is one value. The items of any other list are numbered: `servers.0.host`.
    """
    name = config_format(path)
    if name is None or len(data) > MAX_CONFIG_BYTES or (text := decode(data)) is None:
        return None
    try:
        return dict(_flatten(PARSERS[name](text), "")) if text.strip() else {}
    except (Malformed, TooLarge):
        return None


def config_changes(path: str, before: bytes | None, after: bytes | None) -> list[ConfigChange]:
    """The keys that differ, sorted. None is an absent file; an unreadable one gives no keys."""
    old, new = read_config(path, before or b""), read_config(path, after or b"")
    if old is None or new is None:
        return []
    return [
        ConfigChange(key, old.get(key), new.get(key))
        for key in sorted(old.keys() | new.keys())
        if _differ(old.get(key), new.get(key))
    ]


def _differ(first: Any, second: Any) -> bool:
    return bool(first != second) or isinstance(first, bool) != isinstance(second, bool)


def _flatten(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = {str(index): item for index, item in enumerate(value)}
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flatten(item, f"{key}.{name}" if key else name)
    else:
        yield key or ".", value
