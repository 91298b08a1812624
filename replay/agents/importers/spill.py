"""Keeps values out of memory, in a temporary file that has no name and that only we can read."""

import io
import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

from snapshot.errors import UserError

IN_MEMORY = 16 << 20
"""Bytes that a spill file holds before it moves to disk."""

T = TypeVar("T")


class Spill:
    """Only what `put` wrote is ever unpickled; no byte of a log is."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._ends = array("Q", [0])
        self._lists: list[object] = []

    @property
    def on_disk(self) -> bool:
        return self._ends[-1] > IN_MEMORY

    def put(self, value: object) -> int:
        """Returns the ticket to `get` a copy with."""
        data = io.BytesIO()
        _Packer(data, self._lists).dump(value)
        with self._lock:
            try:
                self._file.seek(self._ends[-1])
                self._file.write(data.getbuffer())
                self._file.flush()
            except OSError as error:
                raise UserError(
                    f"cannot hold a large log in {tempfile.gettempdir()}: {error.strerror}; "
                    "set TMPDIR to a folder with more room"
                ) from error
            self._ends.append(self._ends[-1] + data.tell())
            return len(self._ends) - 2

    def get(self, ticket: int) -> Any:
        with self._lock:
            self._file.seek(self._ends[ticket])
            data = self._file.read(self._ends[ticket + 1] - self._ends[ticket])
        return _Unpacker(io.BytesIO(data), self._lists).load()


class SpilledList(Sequence[T]):
    def __init__(self, spill: Spill, tickets: Iterable[int] = ()) -> None:
        self._spill = spill
        self.tickets = array("Q", tickets)

    def append(self, value: T) -> None:
        self.tickets.append(self._spill.put(value))

    def __len__(self) -> int:
        return len(self.tickets)

    def __iter__(self) -> Iterator[T]:
        return map(self._spill.get, self.tickets)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "SpilledList[T]": ...
    def __getitem__(self, index: int | slice) -> "T | SpilledList[T]":
        if isinstance(index, slice):
            return SpilledList(self._spill, self.tickets[index])
        value: T = self._spill.get(self.tickets[index])
        return value


class _Packer(pickle.Pickler):
    """Stores a list that is already in a spill file by reference."""

    def __init__(self, file: io.BytesIO, lists: list[object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._lists = lists

    def persistent_id(self, value: object) -> int | None:
        if type(value) is not SpilledList:
            return None
        self._lists.append(value)
        return len(self._lists) - 1


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, lists: list[object]) -> None:
        super().__init__(file)
        self._lists = lists

    def persistent_load(self, index: int) -> object:
        return self._lists[index]
