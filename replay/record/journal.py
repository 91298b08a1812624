"""Writes a live run in order, and holds back what a full disk will not take yet."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any, ParamSpec

from classifiers.facts import Author
from replay.common import home
from replay.run.file import RunWriter
from snapshot.bounded_store import BoundedStore
from snapshot.entry import Delta
from snapshot.errors import UserError

Arguments = ParamSpec("Arguments")

_PATHS_PER_WRITE = 50_000  # Few enough for one frame, so that a write can be repeated whole.


class Journal:
    def __init__(self, writer: RunWriter, store: BoundedStore) -> None:
        self.writer, self._store = writer, store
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

    def changes(self, delta: Delta, steps: Iterable[int], by: Author) -> None:
        rows, blamed = iter(delta.items()), sorted(steps)
        while part := dict(islice(rows, _PATHS_PER_WRITE)):
            self.add(self.writer.add_changes, part, blamed, by)

    def gap(self, text: str) -> None:
        self.add(self.writer.add_gap, text)

    def note(self, text: str) -> None:
        self.add(self.writer.add_note, text)

    def secure(self, when: str) -> None:
        """Content goes to disk before the frames that name it, and both come back if deleted."""
        self._store.flush()
        for what, rescue in ("content store", self._store.rescue), ("run file", self.writer.rescue):
            try:
                if rescue() and (path := self.writer.run.path):
                    self.note(f"the {what} was deleted {when}, and written out again")
                    home.data_folder().chmod(0o700)
                    home.remember_run(path)
            except FileNotFoundError:
                continue  # The deletion is still going on; the next call tries again.
            except (UserError, OSError) as error:
                self.gap(f"the {what} was deleted, and is not back in full: {error}")
        if self._store.full:
            self.note(
                "the content store or its disk is full, so some content was not kept: delete old "
                "runs and run `replay gc`, or raise REPLAY_STORE_LIMIT"
            )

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
