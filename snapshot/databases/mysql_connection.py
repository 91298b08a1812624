"""A connection to MySQL or MariaDB that never waits for long."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import pymysql
from pymysql.cursors import SSCursor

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

# Not strict, so that every value that was there can go back. Undo reads its work again anyway.
SQL_MODE = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES"
_ERRORS = (pymysql.MySQLError, OSError)
_UNKNOWN_DATABASE, _LOCKED, _TIME_LIMITS = 1049, (1205, 1213), (1969, 3024)
_OF_THE_CLIENT = range(2000, 3000)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class MySqlConnection:
    def __init__(self, url: DatabaseUrl, raw: Any) -> None:
        self.url, self._raw = url, raw
        self.is_mariadb = "MariaDB" in raw.get_server_info()

    def configure(self, lock_seconds: int, query_seconds: int) -> None:
        """Values are then written in one way, whatever the server's settings."""
        own = f"max_execution_time = {query_seconds * 1000}, information_schema_stats_expiry = 0"
        self.query(
            f"set time_zone = '+00:00', sql_mode = '{SQL_MODE}', sql_quote_show_create = 1, "
            f"lock_wait_timeout = {lock_seconds}, innodb_lock_wait_timeout = {lock_seconds}, "
            + (f"max_statement_time = {query_seconds}" if self.is_mariadb else own)
        )
        self._raw._read_timeout = query_seconds + 1  # The driver has no setter.

    def query(self, sql: str, values: Sequence[object] | None = None) -> list[Any]:
        """One statement: the driver allows no second one."""
        return list(self.stream(sql, values))

    def literal(self, value: str | bytes | None) -> str:
        return f"x'{value.hex()}'" if isinstance(value, bytes) else str(self._raw.escape(value))

    def stream(self, sql: str, values: Sequence[object] | None = None) -> Iterator[Any]:
        with translating(_ERRORS, _meaning, self.url), self._raw.cursor(SSCursor) as cursor:
            cursor.execute(sql, values)
            yield from cursor


@contextmanager
def open_connection(url: DatabaseUrl, *, in_database: bool = True) -> Iterator[MySqlConnection]:
    options = dict(url.options)
    mode = options.get("sslmode", "").lower().replace("-", "_")
    is_local = url.is_socket or url.host in ("", "localhost", "127.0.0.1", "::1")
    tls: dict[str, Any] = {"ssl_disabled": mode.startswith("disable") or (is_local and not options)}
    if mode.startswith(("require", "verify")) or options.keys() - {"sslmode"}:
        files = {"ca": "sslrootcert", "cert": "sslcert", "key": "sslkey"}
        verifies = mode.startswith("verify") or "sslrootcert" in options
        tls["ssl"] = {name: options.get(option) for name, option in files.items()}
        tls["ssl"] |= {"verify_mode": verifies, "check_hostname": mode == "verify_identity"}
    with translating((*_ERRORS, RuntimeError), _meaning, url):
        raw = pymysql.connect(
            host=None if url.is_socket else url.host or None,
            unix_socket=url.host if url.is_socket else None,
            port=url.port,
            user=url.user or None,
            password=url.password or os.environ.get("MYSQL_PWD") or _saved_password(),
            database=url.name if in_database else None,
            charset="utf8mb4",
            autocommit=True,
            connect_timeout=CONNECT_SECONDS,
            read_timeout=CONNECT_SECONDS,
            program_name="replay",
            **tls,
        )
    with closing(raw):
        yield MySqlConnection(url, raw)


def _saved_password() -> str:
    """Only that: a socket or a host in the file must not lead away from the URL's."""
    from configparser import Error

    from pymysql.optionfile import Parser

    settings = Parser(strict=False)
    try:
        settings.read(os.path.expanduser("~/.my.cnf"))
        return str(settings.get("client", "password"))
    except (Error, UnicodeError, TypeError):
        return ""


def _meaning(error: Exception) -> ServerError:
    code, text = error.args[:2] if len(error.args) > 1 else (0, str(error))
    if "timed out" in str(text):
        return TimedOut("the server does not answer")
    if code == _UNKNOWN_DATABASE:
        return NoDatabase(text)
    if code in _LOCKED:
        return Locked("another session holds a lock")
    if code in _TIME_LIMITS:
        return TooSlow("it takes too long to read")
    is_lost = isinstance(error, OSError) or not code or code in _OF_THE_CLIENT
    return Unreachable(f"the server cannot be reached ({text})") if is_lost else ServerError(text)
