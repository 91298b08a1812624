"""A database's address, in the forms that frameworks and clients use."""

import importlib.util
import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, unquote, urlencode

from snapshot.databases import folder_of
from snapshot.errors import UserError

Family = Literal["postgres", "mysql"]

NEEDS_DRIVER = (
    "--database needs the extra `databases`: in replay's folder, pip install '.[databases]'"
)

_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(("postgres", "postgresql", "postgis", "pgsql", "psql"), "postgres"),
    **dict.fromkeys(("mysql", "mysql2", "mariadb", "trilogy"), "mysql"),
}
_DRIVERS = {"postgres": "asyncpg", "mysql": "pymysql"}
# Not urlsplit: people leave "/", "#" and "@" in a password unescaped, and its errors quote it.
_URL = re.compile(
    r"(?:jdbc:)?(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<user>[^:/?]*)(?::(?P<password>.*))?@)??"
    r"(?P<host>\[[\w:.]+\]|[^:/?@]*)(?::(?P<port>\d{0,5}))?(?:/(?P<name>[^/?@]*))?"
    r"(?:\?(?P<query>\w[\w.-]*=.*)?)?",
    re.DOTALL,
)
_SPELLINGS = {
    **dict.fromkeys(("unix_socket", "unix_sock", "socket", "socketpath"), "host"),
    "dbname": "name",
    "database": "name",
    "username": "user",
    "passwd": "password",
    "ssl-mode": "sslmode",
    "ssl_mode": "sslmode",
    "ssl-ca": "sslrootcert",
    "ssl_ca": "sslrootcert",
    "ssl_cert": "sslcert",
    "ssl_key": "sslkey",
}
_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey", "sslcrl", "passfile")
_EXAMPLE = "such as postgresql://app@localhost/shop or mysql://app@localhost/shop"


@dataclass(frozen=True)
class DatabaseUrl:
    """Its text leaves the password out."""

    family: Family
    name: str
    host: str = ""
    """Or the path of a socket, or of PostgreSQL's folder for sockets."""
    port: int = 0
    user: str = ""
    password: str = field(default="", repr=False, compare=False)
    options: tuple[tuple[str, str], ...] = ()

    @property
    def folder(self) -> str:
        return folder_of(self.name)

    @property
    def is_socket(self) -> bool:
        return self.host.startswith("/")

    def __str__(self) -> str:
        scheme = "postgresql" if self.family == "postgres" else "mysql"
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        query = dict(self.options)
        place = f"[{self.host}]" if ":" in self.host else self.host
        if self.is_socket or not self.host:
            place, query = "", query | {"host": self.host, "port": str(self.port or "")}
        elif self.port:
            place += f":{self.port}"
        rest = urlencode({k: v for k, v in query.items() if v}, safe="/", quote_via=quote)
        return f"{scheme}://{user}{place}/{quote(self.name, safe='')}{rest and '?'}{rest}"

    def has_driver(self) -> bool:
        return importlib.util.find_spec(_DRIVERS[self.family]) is not None


def parse_url(text: str) -> DatabaseUrl:
    """No message quotes the text, which may hold a password."""
    found = _URL.fullmatch(text.strip()) if len(text) < 4096 else None
    if text.startswith("sqlite"):
        raise UserError("A SQLite file is recorded as a file, and needs no --database.")
    if found is None or found["scheme"].lower() not in _FAMILIES:
        raise UserError(f"--database takes a PostgreSQL, MySQL or MariaDB URL, {_EXAMPLE}.")
    fields = {name: unquote(value or "") for name, value in found.groupdict().items()}
    for pair in (found["query"] or "").split("&"):
        name, _, value = pair.partition("=")
        name = _SPELLINGS.get(name.lower(), name.lower())
        if value and not (name == "host" and fields["host"].startswith("/")):
            fields[name] = unquote(value)
    host, port = fields["host"].strip("[]"), fields["port"] or "0"
    if socket := re.fullmatch(r"(/.*)/\.s\.PGSQL\.(\d+)", host):
        host, port = socket.groups()
    if not fields["name"] or "\0" in fields["name"]:
        raise UserError(f"The URL after --database names no database. Give one {_EXAMPLE}.")
    if not port.isdecimal() or int(port) > 65535:
        raise UserError("The port in the URL after --database is not a number up to 65535.")
    options = tuple((name, fields[name]) for name in _OPTIONS if name in fields)
    family, login = _FAMILIES[found["scheme"].lower()], (fields["user"], fields["password"])
    return DatabaseUrl(family, fields["name"], host, int(port), *login, options)
