"""Workers on this machine. Each holds one item, so a death costs no other item its work.

The standard pools and loky will not do, since one dead worker breaks them. Pebble's workers ignore
SIGINT, and the programs that they start inherit that.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from typing import Generic

from replay.parallel.work import WORKER_DIED, Failure, FileView, Item, Result, Work, attempt

_TRIES = 2
_CLEAN_UP_SECONDS = 30


def in_processes(
    work: Work[Item, Result], items: Iterator[Item], jobs: int
) -> Iterator[tuple[Item, Result | Failure]]:
    workers: list[_Worker[Item, Result]] = []
    try:
        # The next item is made ready while the workers are busy.
        for item in items:
            finished = _next_finished(workers) if len(workers) == jobs else None
            if finished is None:
                workers.append(_Worker(work, item))
            else:
                worker, outcome = finished
                worker.take(item)
                yield outcome
        while any(worker.busy for worker in workers):
            yield _next_finished(workers)[1]
    finally:
        for worker in workers:
            worker.ask_to_stop()
        for worker in workers:
            worker.await_end()


class _Worker(Generic[Item, Result]):
    def __init__(self, work: Work[Item, Result], item: Item) -> None:
        self._work = work
        self._start()
        self.take(item)

    def _start(self) -> None:
        # Not forked: the progress bar has a thread.
        context = get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._work, theirs))
        self._process.start()
        theirs.close()

    def take(self, item: Item, tries: int = _TRIES) -> None:
        if self.connection.closed:
            self._start()
        self._item, self._tries, self.busy = item, tries, True
        with suppress(ConnectionError):  # `receive` finds that it has died.
            self.connection.send(item)

    def receive(self) -> tuple[Item, Result | Failure] | None:
        """None if the process died, and a new one now has the item."""
        try:
            result = self.connection.recv()
        except (EOFError, OSError):
            self.ask_to_stop()
            self.await_end()
            if self._tries > 1:
                self.take(self._item, self._tries - 1)
                return None
            result = WORKER_DIED
        self.busy = False
        return self._item, result

    def ask_to_stop(self) -> None:
        if self.busy:
            self._process.terminate()
        self.connection.close()

    def await_end(self) -> None:
        self._process.join(_CLEAN_UP_SECONDS)
        self._process.kill()
        self._process.join()


def _next_finished(
    workers: list[_Worker[Item, Result]],
) -> tuple[_Worker[Item, Result], tuple[Item, Result | Failure]]:
    while True:
        ready = wait([worker.connection for worker in workers if worker.busy])
        worker = next(worker for worker in workers if worker.connection in ready)
        if outcome := worker.receive():
            return worker, outcome


def _serve(work: Work[Item, Result], connection: Connection) -> None:
    # A handler, since ignoring would pass to the steps. The parent says when to stop.
    for ignored in (signal.SIGINT, signal.SIGHUP):
        signal.signal(ignored, lambda *_: None)
    signal.signal(signal.SIGTERM, _end_cleanly)
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(attempt(work, connection.recv(), FileView()))


def _end_cleanly(number: int, _frame: object) -> None:
    """As an exception, and only once, so that the sandbox is cleared away."""
    signal.signal(number, lambda *_: None)
    sys.exit(128 + number)
