"""What every kind of server offers to a reader."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from snapshot.databases.relation import Relation
from snapshot.databases.url import DatabaseUrl

CONNECT_SECONDS = 2
LOCK_SECONDS = 1
QUERY_SECONDS = 20


class ServerError(Exception):
    """The server refused a statement. The message is its own."""


class Unreachable(ServerError):
    """There is no connection, or no longer one."""


class TimedOut(Unreachable):
    pass


class TooSlow(ServerError):
    """The server gave up a query at the time limit."""


class Locked(ServerError):
    pass


class NoDatabase(ServerError):
    pass


class ServerSession(Protocol):
    """One connection. `memo` is where a reader keeps what it needs to notice changes."""

    def is_unchanged(self, memo: dict[str, Any]) -> bool:
        """Whether it is certain that nothing has been committed since the last snapshot."""

    def snapshot(self, memo: dict[str, Any], full: bool) -> AbstractContextManager[None]:
        """A read-only transaction. With `full`, the server's own counters are not believed."""

    def catalogue(self) -> dict[str, Relation]:
        """Every relation by its key, the smallest first. No table has its rows."""

    def may_have_changed(self, key: str, table: Relation) -> bool:
        """Since its rows were last read."""

    def read(self, key: str, table: Relation) -> Relation:
        """With its rows, or past the limit with their summary."""


def with_rows(
    session: ServerSession, catalogue: dict[str, Relation], wanted: Collection[str]
) -> dict[str, Relation]:
    return {
        key: session.read(key, one) if key in wanted and one.kind == "table" else one
        for key, one in catalogue.items()
    }


@contextmanager
def translating(
    errors: tuple[type[Exception], ...], meaning: Callable[[Any], ServerError], url: DatabaseUrl
) -> Iterator[None]:
    """Turns a driver's errors into ours."""
    try:
        yield
    except errors as error:
        ours = meaning(error)
        if len(url.password) > 3 and url.password not in str(url):
            ours.args = (str(ours).replace(url.password, "***"),)
        raise ours from None
