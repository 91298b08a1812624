"""What a log shows to be missing from it, and what it holds that no importer knows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from replay.agents.importers.fields import Fields, as_list
from replay.common.wording import count

START_LOST = "the log lacks its start"
END_LOST = "the log lacks its closing record: it was cut off, or is still being written"
CALL_LOST = "the log has the result of a call, and lacks the call"
RECORDS_LOST = "records are missing from the log"

_KINDS_NAMED = 8
_KIND_OF_CALL = re.compile(
    r"(?:tool|function|shell|command)[\W_]?(?:use|call|exec\w*)$|_call$", re.I
)
_KEYS_OF_CALL = frozenset(("command", "cmd", "patch", "tool_calls", "toolCalls", "tool_call"))
_LEVELS_SEARCHED, _VALUES_SEARCHED = 4, 50


class UnknownRecords:
    def __init__(self) -> None:
        self._kinds: Counter[str] = Counter()
        self._with_calls: dict[str, None] = {}

    def add(self, kind: str, record: Fields) -> None:
        kind = kind[:60] or "(none)"
        self._kinds[kind] += 1
        if _could_be_a_call(record.data, _LEVELS_SEARCHED) or _KIND_OF_CALL.search(kind):
            self._with_calls[kind] = None

    def notes(self) -> Iterator[str]:
        if self._kinds:
            named = [f"{kind} ({n:,})" for kind, n in self._kinds.most_common(_KINDS_NAMED)]
            kinds = ", ".join(named + ["..."] * (len(self._kinds) > _KINDS_NAMED))
            yield f"passed over {count(self._kinds.total(), 'record')} of unknown type: {kinds}"

    def gaps(self) -> Iterator[str]:
        for kind in islice(self._with_calls, _KINDS_NAMED):
            yield f"records of the unknown type {kind} seem to hold calls, which were not read"


class Chain:
    """Records that each name the one before them."""

    def __init__(self) -> None:
        self._present: set[str] = set()
        self._absent: set[str] = set()

    @property
    def is_empty(self) -> bool:
        return not any(self._present)

    def link(self, identifier: str, parent: str) -> None:
        self._present.add(identifier)
        self._absent.discard(identifier)
        if parent and parent not in self._present:
            self._absent.add(parent)

    def gaps(self) -> Iterator[str]:
        if self._absent:
            yield f"{RECORDS_LOST}: it refers to {count(len(self._absent), 'record')} that it lacks"


class Numbering:
    """Records that are numbered in order."""

    def __init__(self, first: int | None) -> None:
        self._next = first
        """None takes any number for the first."""
        self._missing = 0

    def meet(self, number: int | None) -> None:
        if number is not None:
            expected = number if self._next is None else self._next
            self._missing += max(number - expected, 0)
            self._next = max(number + 1, expected)

    def gaps(self) -> Iterator[str]:
        if self._missing:
            yield f"{RECORDS_LOST}: their numbers skip {self._missing:,}"


def _could_be_a_call(value: object, levels: int) -> bool:
    if isinstance(value, dict) and (
        any(value.get(key) for key in _KEYS_OF_CALL)
        or _KIND_OF_CALL.search(Fields(value).text("type")[:60])
    ):
        return True
    inner = value.values() if isinstance(value, dict) else as_list(value)
    return levels > 1 and any(
        _could_be_a_call(each, levels - 1) for each in islice(inner, _VALUES_SEARCHED)
    )
