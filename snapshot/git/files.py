"""Reads git's own files out of a state, parsing each version once."""

from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, finalize

from snapshot.history import History, State

Parsed = TypeVar("Parsed")

_CACHES: WeakKeyDictionary[History, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()


class GitFiles:
    def __init__(self, state: State) -> None:
        self.state = state
        self.unreadable: set[str] = set()
        """Keys that were needed, but whose content was not kept or makes no sense."""
        self.cache = _CACHES.setdefault(state.history, {})

    def read(self, key: str) -> bytes | None:
        entry = self.state.get(key)
        if entry is None or entry.type != "file":
            return None
        data = self.state.read(key)
        if data is None:
            self.unreadable.add(key)
        return data

    def parse(self, key: str, parser: Callable[..., Parsed], *options: Any) -> Parsed | None:
        """`parser(content, *options)`, or None where the file is absent or unreadable."""
        entry = self.state.get(key)
        if entry is None or entry.type != "file":
            return None
        slot = (parser, entry.digest, entry.size, *options)
        if slot not in self.cache:
            data = self.state.read(key)
            try:
                self.keep(slot, None if data is None else parser(data, *options))
            except Exception:  # On damaged input dulwich raises nearly every kind of error.
                self.cache[slot] = None
        if self.cache[slot] is None:
            self.unreadable.add(key)
        return cast(Parsed | None, self.cache[slot])

    def keep(self, slot: tuple[Any, ...], value: object) -> None:
        """Dulwich complains of packs that are still open when they are collected, even at exit."""
        self.cache[slot] = value
        if close := getattr(value, "close", None):
            finalize(self.state.history, close)

    def line(self, key: str) -> str:
        """The first line of a small text file, such as a ref."""
        return self.parse(key, _first_line) or ""


def text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _first_line(data: bytes) -> str:
    return text(data[:4096].partition(b"\n")[0]).strip()
