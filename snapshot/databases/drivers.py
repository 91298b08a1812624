"""Connects, with a driver that is loaded only when it is needed."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

from snapshot.databases.server import ServerSession, TimedOut, Unreachable
from snapshot.databases.url import NEEDS_DRIVER, DatabaseUrl

_LINGER_SECONDS = 0.2


def connect(url: DatabaseUrl) -> AbstractContextManager[ServerSession]:
    if not url.has_driver():
        raise Unreachable(NEEDS_DRIVER)
    if url.family == "postgres":
        from snapshot.databases.postgres import open_session
    else:
        from snapshot.databases.mysql import open_session  # type: ignore[assignment]
    return open_session(url)


class BriefConnection:
    """Stays open only long enough for a quick step's two captures to share it.

    PostgreSQL's DROP DATABASE waits five seconds for other sessions to leave, and then fails.
    """

    def __init__(self, url: DatabaseUrl) -> None:
        self._url = url
        self._lock = threading.RLock()
        self._stack = ExitStack()
        self._session: ServerSession | None = None
        self._timer: threading.Timer | None = None

    def is_unchanged(self, memo: dict[str, Any]) -> bool:
        if self._session:  # It may have been ended from outside.
            try:
                return self._ask(memo)
            except TimedOut:
                raise
            except Unreachable:
                pass
        return self._ask(memo)

    @contextmanager
    def for_one_snapshot(self) -> Iterator[ServerSession]:
        with self._lock:
            try:
                yield self._open()
            finally:
                self.close()

    def close(self) -> None:
        with self._lock, suppress(Unreachable):
            if self._timer:
                self._timer.cancel()
            self._session = None
            self._stack.close()

    def _ask(self, memo: dict[str, Any]) -> bool:
        with self._lock, ExitStack() as on_failure:
            on_failure.callback(self.close)
            answer = self._open().is_unchanged(memo)
            on_failure.pop_all()
            return answer

    def _open(self) -> ServerSession:
        if self._session is None:
            self._session = self._stack.enter_context(connect(self._url))
            self._timer = threading.Timer(_LINGER_SECONDS, self.close)
            self._timer.start()
        return self._session
