"""Loads the driver for a URL, only when it is needed."""

from contextlib import AbstractContextManager

from snapshot.databases.server import Session, Unreachable
from snapshot.databases.url import NEEDS_DRIVER, DatabaseUrl


def connect(url: DatabaseUrl) -> AbstractContextManager[Session]:
    if not url.has_driver():
        raise Unreachable(NEEDS_DRIVER)
    if url.family == "postgres":
        from snapshot.databases.postgres import open_session
    else:
        from snapshot.databases.mysql import open_session  # type: ignore[assignment]
    return open_session(url)
