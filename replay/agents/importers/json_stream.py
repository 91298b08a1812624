"""Reads JSON Lines and JSON documents of any size in bounded memory.

The standard decoder does the parsing: streaming parsers such as yajl refuse the NaN and the huge
integers that real logs hold, and cannot go on after a damaged line. A value too large for one
window is taken apart, and its lists go in a spill file.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import TextIO

from replay.agents.importers.spill import Spill, SpilledList
from snapshot.errors import UserError

WINDOW = 4 << 20
"""Characters of a list or object that are decoded in one piece."""
MAX_STRING = 64 << 20
MAX_DAMAGED_LINES = 100

_MAX_DEPTH_TAKEN_APART = 20
"""Each level costs a window's decoding."""
_CHUNK = 1 << 16
_NOT_SPACE = re.compile(r"[^\s\0]")
_PART_OF_A_RECORD = re.compile(r'\A[\[\s]*\{|":|[}\]],?\s*\Z')
_DECODER = json.JSONDecoder()
_TOO_LARGE = object()


class _DamageError(Exception):
    def __init__(self, cause: str, line: int) -> None:
        self.cause, self.line = cause, line


class JsonStream:
    def __init__(self, stream: TextIO, name: str, bookkeeping: Sequence[str] = ()) -> None:
        """`bookkeeping` has patterns for how the records begin that no importer needs."""
        self.gaps: list[str] = []
        """Where parts of records were passed over."""
        self.is_blank = True
        self._stream, self._name = stream, name
        self._bookkeeping = bookkeeping
        self._spill = Spill()
        self._text = ""
        self._position = 0
        self._lines_dropped = 0
        self._has_zeros = False

    def values(self) -> Iterator[object]:
        """Each top-level value. Only a file of several can go on after a damaged one."""
        found = damaged = 0
        while opening := self._peek():
            self.is_blank = False
            try:
                if opening not in "{[":
                    raise _DamageError(f"it is not JSON: it starts {opening!a}", self._line())
                value = self._value()
            except _DamageError as damage:
                damaged += 1
                is_document = not found and opening in "{["
                if is_document or (found and damaged > MAX_DAMAGED_LINES):
                    raise UserError(f"{self._name}, line {damage.line}: {damage.cause}") from None
                if damaged > MAX_DAMAGED_LINES:
                    return
                self._pass_over_line(damage)
            else:
                found += 1
                yield value

    def _pass_over_line(self, damage: _DamageError) -> None:
        line = self._line()
        while (end := self._text.find("\n", self._position)) < 0:
            if self._available() > MAX_STRING:
                raise self._over_limit()
            if not self._read_more():
                end = len(self._text)
                break
        fragment, self._position = self._text[self._position : end], end
        is_last = end == len(self._text)
        if is_last and any(re.match(start, fragment) for start in self._bookkeeping):
            return
        # A banner or a warning that a client printed among the records is no loss.
        if _PART_OF_A_RECORD.search(fragment):
            self.gaps.append(f"{self._name}, line {line} was passed over: {damage.cause}")

    def _value(self, depth: int = 0) -> object:
        opening = self._peek()
        value = self._decode(WINDOW if opening in ("[", "{") else MAX_STRING)
        if value is not _TOO_LARGE:
            return value
        if depth >= _MAX_DEPTH_TAKEN_APART:
            raise RecursionError
        if opening == "[":
            items: SpilledList[object] = SpilledList(self._spill)
            for _ in self._members("]"):
                items.append(self._value(depth + 1))
            return items
        if opening == "{":
            return dict(self._pair(depth + 1) for _ in self._members("}"))
        raise self._over_limit()

    def _pair(self, depth: int) -> tuple[str, object]:
        key = self._value(depth)
        self._expect(":")
        return str(key), self._value(depth)

    def _members(self, closing: str) -> Iterator[None]:
        self._position += 1
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._position += 1

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise _DamageError(f"the JSON is cut off or lacks a '{mark}'", self._line())
        self._position += 1

    def _decode(self, limit: int) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                line = self._lines_dropped + error.lineno
                near_end = error.pos > len(self._text) - len("-Infinity\\u0000")
                cut_off = near_end or error.msg.startswith("Unterminated string")
                if cut_off and self._available() > limit:
                    return _TOO_LARGE
                if not (cut_off and self._read_more()):
                    raise _DamageError(_cause(error), line) from None
            except ValueError:
                raise _DamageError("a number has too many digits", self._line()) from None
            else:
                # A number at the end of the text read so far may go on, as in "1.5e" and "+3".
                unfinished = isinstance(value, int | float) and end > len(self._text) - 3
                if not (unfinished and self._read_more()):
                    self._position = end
                    return value

    def _peek(self) -> str:
        """Moves to the next character that is not space and returns it; empty at the end."""
        while not (match := _NOT_SPACE.search(self._text, self._position)):
            self._skip_to(len(self._text))
            if not self._read_more():
                return ""
        self._skip_to(match.start())
        return match[0]

    def _skip_to(self, position: int) -> None:
        # A crash leaves zeros in place of what had not reached the disk.
        if not self._has_zeros and self._text.find("\0", self._position, position) >= 0:
            self._has_zeros = True
            self.gaps.append(f"{self._name} has zeros in place of text after line {self._line()}")
        self._position = position

    def _read_more(self) -> bool:
        # Doubling keeps the repeated attempts at one long value linear in its length.
        more = self._stream.read(max(_CHUNK, min(self._available(), MAX_STRING // 4)))
        if more:
            self._lines_dropped = self._line() - 1
            self._text, self._position = self._text[self._position :] + more, 0
        return bool(more)

    def _available(self) -> int:
        return len(self._text) - self._position

    def _line(self) -> int:
        return self._lines_dropped + self._text.count("\n", 0, self._position) + 1

    def _over_limit(self) -> UserError:
        return UserError(
            f"{self._name}, line {self._line()}: one piece of text is longer than the limit of "
            f"{MAX_STRING >> 20} MB"
        )


def _cause(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated string") or error.pos == len(error.doc):
        return "the JSON is cut off"
    return f"invalid JSON ({error.msg.removesuffix(' at')})"
