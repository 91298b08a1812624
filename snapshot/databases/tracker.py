"""Follows one database from capture to capture, and only ever reads it."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from snapshot.content import ContentSink
from snapshot.databases.drivers import BriefConnection
from snapshot.databases.relation import Relation, read_relation
from snapshot.databases.server import (
    NoDatabase,
    ServerError,
    ServerSession,
    TimedOut,
    TooSlow,
    Unreachable,
)
from snapshot.databases.url import DatabaseUrl
from snapshot.diff import compare
from snapshot.entry import Delta, Entry

_REST_SECONDS = 30
_CAPTURE_SECONDS = 15
"""No table is begun after this. The rest are read in the next capture."""
_OUT_OF_TIME = "there was no time left to read it"


class DatabaseTracker:
    def __init__(self, url: DatabaseUrl, store: ContentSink, known: Mapping[str, Entry]) -> None:
        self.url, self._store = url, store
        self.connection = BriefConnection(url)
        self.entries = dict(known)
        self.unread: dict[str, str] = {}
        """The tables that the last capture could not read, each with the reason."""
        self.oversized: set[str] = set()
        self._headers: dict[str, Relation] = {}
        self._memo: dict[str, Any] = {}
        self._too_slow: dict[str, ServerError] = {}
        self._silence: tuple[float, TimedOut] | None = None

    def capture(self, *, full: bool = False) -> Delta:
        """Raises ServerError. What changed meanwhile is then in the next capture that works."""
        if self._silence and time.monotonic() < self._silence[0] and not full:
            raise self._silence[1]  # A server that hangs must not hold up every step.
        was_whole, memo, self._memo, self.unread = not self.unread, self._memo, {}, {}
        try:
            if memo and was_whole and not full and self.connection.is_unchanged(memo):
                self._memo = memo
                return {}
            with self.connection.for_one_snapshot() as session, session.snapshot(memo, full):
                entries = self._read(session)
        except NoDatabase:
            if not self.entries and not self._headers:
                raise
            entries, memo = {}, {}
        except TimedOut as error:
            self._silence = time.monotonic() + _REST_SECONDS, error
            raise
        self._memo, self._silence = memo, None
        before, self.entries = self.entries, entries
        return compare(before, entries)

    def _read(self, session: ServerSession) -> dict[str, Entry]:
        deadline = time.monotonic() + _CAPTURE_SECONDS
        entries, catalogue = {}, session.catalogue()
        for key, header in catalogue.items():
            relation = self._if_changed(session, key, header, deadline)
            entries[key] = relation.keep_in(self._store) if relation else self.entries[key]
        self._headers = {key: one for key, one in catalogue.items() if key not in self.unread}
        return entries

    def _if_changed(
        self, session: ServerSession, key: str, header: Relation, deadline: float
    ) -> Relation | None:
        is_as_defined = key in self.entries and header == self._headers.get(key)
        if header.kind != "table":
            return None if is_as_defined else header
        try:
            if key in self._too_slow or time.monotonic() > deadline:
                raise self._too_slow.get(key) or ServerError(_OUT_OF_TIME)
            if not session.may_have_changed(key, header) and is_as_defined:
                return None
            table = session.read(key, header)
        except Unreachable:
            raise
        except ServerError as error:
            if isinstance(error, TooSlow):
                self._too_slow[key] = error
            self.unread[key] = str(error)
            return self._with_earlier_rows(key, header)
        self.oversized.update([key] if table.summary else [])
        return table

    def _with_earlier_rows(self, key: str, header: Relation) -> Relation | None:
        """A table that cannot be read is not known to have lost anything."""
        if key not in self.entries:
            return header
        data = self._store.get(self.entries[key].digest)
        earlier = read_relation(data) if data else None
        if earlier is None or earlier.columns != header.columns:
            return None
        return replace(header, rows=earlier.rows, summary=earlier.summary)
