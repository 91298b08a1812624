"""Writes a live run in order, and holds back what a full disk will not take yet."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any, ParamSpec

from replay.run.file import RunWriter
from snapshot.entry import Delta
from snapshot.errors import UserError

Arguments = ParamSpec("Arguments")

_PATHS_PER_WRITE = 50_000  # Few enough for one frame, so that a write can be repeated whole.


class Journal:
    def __init__(self, writer: RunWriter) -> None:
        self.writer = writer
        self.fault: str | None = None
        """Why the file is behind, while it is."""
        self._waiting: deque[Callable[[], Any]] = deque()

    def add(
        self,
        write: Callable[Arguments, Any],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> None:
        self._waiting.append(partial(write, *arguments, **named))
        self.catch_up()

    def changes(self, delta: Delta, steps: Iterable[int] = ()) -> None:
        rows, blamed = iter(delta.items()), sorted(steps)
        while part := dict(islice(rows, _PATHS_PER_WRITE)):
            self.add(self.writer.add_changes, part, blamed)

    def gap(self, text: str) -> None:
        self.add(self.writer.add_gap, text)

    def note(self, text: str) -> None:
        self.add(self.writer.add_note, text)

    def catch_up(self) -> None:
        self.fault = None
        try:
            while self._waiting:
                self._waiting[0]()
                self._waiting.popleft()
        except (UserError, OSError) as error:
            self.fault = str(error)
        except Exception:
            self._waiting.popleft()  # It would fail again, and hold up all the rest.
            raise
