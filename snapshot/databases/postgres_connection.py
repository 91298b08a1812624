"""A connection to PostgreSQL that is used without an event loop, and never waits for long."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import Any, TypeVar

import asyncpg

from snapshot.databases.server import (
    CONNECT_SECONDS,
    Locked,
    NoDatabase,
    ServerError,
    TimedOut,
    TooSlow,
    Unreachable,
    translating,
)
from snapshot.databases.url import DatabaseUrl

Result = TypeVar("Result")

_ERRORS = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
# Values are written in one way whatever the server's settings, and every name with its schema.
_SETTINGS = """set local search_path = ''; set local datestyle = ISO; set local timezone = UTC;
    set local intervalstyle = postgres; set local extra_float_digits = 3; set local jit = off;
    set local bytea_output = hex; set local row_security = off; set local xmloption = content;
    set local standard_conforming_strings = on; set local check_function_bodies = off"""


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


class PostgresConnection:
    def __init__(self, url: DatabaseUrl, thread: ThreadPoolExecutor) -> None:
        self.url, self._thread = url, thread
        self._loop = asyncio.new_event_loop()
        self._patience = CONNECT_SECONDS
        self._raw: Any = None

    def open(self) -> None:
        url = self.url
        self._raw = self._wait(
            asyncpg.connect(
                str(url),
                password=url.password or None,
                statement_cache_size=0,
                server_settings={"application_name": "replay"},
            )
        )

    def close(self) -> None:
        with suppress(ServerError):
            self._patience = 1
            if self._raw is not None:
                self._wait(self._raw.close())
        self._thread.submit(self._loop.close).result()

    def begin(self, mode: str, lock_seconds: int, query_seconds: int) -> None:
        limits = f"set local lock_timeout = '{lock_seconds}s'"
        limits += f"; set local statement_timeout = '{query_seconds}s'"
        self.script(f"begin {mode}; {_SETTINGS}; {limits}")
        self._patience = query_seconds + 1

    def query(self, sql: str, *values: object) -> list[Any]:
        """One statement, as the protocol allows no second one here."""
        rows: list[Any] = self._wait(self._raw.fetch(sql, *values))
        return rows

    def script(self, sql: str) -> None:
        self._wait(self._raw.execute(sql))

    def copy_out(self, query: str, take: Callable[[bytes], None]) -> None:
        async def output(data: bytes) -> None:
            take(data)

        self._wait(self._raw.copy_from_query(query, output=output))

    def copy_in(self, schema: str, table: str, columns: tuple[str, ...], data: bytes) -> None:
        where = {"schema_name": schema, "columns": columns or None}
        self._wait(self._raw.copy_to_table(table, source=BytesIO(data), **where))

    @contextmanager
    def savepoint(self, *, keep: bool) -> Iterator[None]:
        """An error in it leaves the transaction usable. Going back gives up its locks too."""
        self.script("savepoint attempt")
        try:
            yield
        except Unreachable:
            raise
        except Exception:
            self.script("rollback to attempt; release attempt")
            raise
        self.script("release attempt" if keep else "rollback to attempt; release attempt")

    def _wait(self, work: Coroutine[Any, Any, Result]) -> Result:
        async def in_time() -> Result:
            try:
                return await asyncio.wait_for(work, self._patience)
            except TimeoutError:
                if self._raw is not None:
                    self._raw.terminate()
                    await asyncio.sleep(0)
                raise

        # In a thread of its own, because the caller's may be running a loop already.
        with translating((*_ERRORS, ValueError), _meaning, self.url):
            return self._thread.submit(self._loop.run_until_complete, in_time()).result()


@contextmanager
def open_connection(url: DatabaseUrl) -> Iterator[PostgresConnection]:
    with ThreadPoolExecutor(1) as thread:
        connection = PostgresConnection(url, thread)
        try:
            connection.open()
            yield connection
        finally:
            connection.close()


def _meaning(error: Exception) -> ServerError:
    if isinstance(error, TimeoutError):
        return TimedOut("the server does not answer")
    if isinstance(error, OSError):
        return Unreachable(f"the server cannot be reached ({error.strerror or error})")
    # Only the first line: the details quote rows.
    state, text = getattr(error, "sqlstate", None) or "08", str(error).partition("\n")[0]
    if state == "57014":
        return TooSlow("it takes too long to read")
    if state in ("55P03", "40P01"):
        return Locked("another session holds a lock")
    if state == "3D000":
        return NoDatabase(text)
    return Unreachable(text) if state.startswith(("08", "28", "57")) else ServerError(text)
