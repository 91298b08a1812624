"""Wording that every layer's messages use."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def listed(names: Sequence[str], limit: int = 3) -> str:
    """As in "a, b, c and 4 more"."""
    shown = [*names[:limit], f"{len(names) - limit:,} more"] if len(names) > limit else [*names]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def words(text: str) -> frozenset[str]:
    """A long list of words, written compactly."""
    return frozenset(text.split())
