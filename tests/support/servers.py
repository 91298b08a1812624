"""Real database servers, each on a socket in a temporary folder, with no network."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest

PASSWORD = "".join(["tr0ub", "4dor/", "&3x"])
_numbers = count(1)
_EMPTY = """drop schema if exists public, audit cascade;
    create schema public authorization pg_database_owner; grant usage on schema public to public;
    comment on schema public is 'standard public schema'"""


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Server:
    """The user `app` has a password, and no power outside its own databases."""

    def __init__(self, folder):
        self.folder = folder
        self.process = None

    def start(self):
        self.process = self._spawn(self.command)
        deadline = time.monotonic() + 120
        while subprocess.run(self.client(None), input=b"select 1", capture_output=True).returncode:
            assert self.process.poll() is None, (self.folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def admin(self, sql, database=None):
        return _output(self.client(database), sql)

    def database(self, sql=""):
        made = Database(self, f"shop{next(_numbers)}")
        self.create(made.name)
        made.run(sql)
        return made

    def _spawn(self, command):
        # Neither server runs as root.
        account = {"user": "nobody", "group": 65534} if os.geteuid() == 0 else {}
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **account)

    def _prepare(self, command):
        assert self._spawn(command).wait() == 0, (self.folder / "log").read_text()


class Postgres(Server):
    kind, schema, stop_signal = "postgres", "public.", signal.SIGINT
    used = None

    def install(self):
        folders = [os.environ["POSTGRES_BIN"]] if "POSTGRES_BIN" in os.environ else []
        folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.bin = Path(_program("initdb", *folders)).resolve().parent
        data = self.folder / "data"
        self._prepare(
            [self.bin / "initdb", "-NA", "trust", "-Uadmin", "-EUTF8", "--no-locale", data]
        )
        rules = "local all admin trust\nlocal all all scram-sha-256\n"
        (data / "pg_hba.conf").write_text(rules)
        settings = ["listen_addresses=", "fsync=off", "shared_buffers=32MB", "autovacuum=off"]
        self.command = [self.bin / "postgres", "-D", data, "-k", self.folder]
        self.command += [f"-c{one}" for one in settings]
        self.start()
        self.admin(f"create role app login createdb password '{PASSWORD}'; create role guest")

    def database(self, sql=""):
        """The same one each time, emptied: a new one would be 300 files."""
        if self.used is None:
            self.used = super().database()
        else:
            self.admin(_EMPTY, self.used.name)
        self.used.run(sql)
        return self.used

    def create(self, name):
        self.admin(f"create database {name} owner app")

    def url(self, name, user="app"):
        login = f"app:{quote(PASSWORD, safe='')}" if user == "app" else user
        return f"postgresql://{login}@/{name}?host={self.folder}"

    def client(self, name, user="admin"):
        url = self.url(name or "postgres", user)
        return [str(self.bin / "psql"), "-XAt", "-vON_ERROR_STOP=1", url]

    def dump_command(self, name):
        return [self.bin / "pg_dump", self.url(name, "admin")]

    def dump(self, name):
        text = _output(self.dump_command(name))
        lines = [line for line in text.splitlines() if "restrict " not in line]
        return _with_sorted_rows(lines, "COPY ", "\\.")


class MariaDB(Server):
    kind, schema, stop_signal = "mariadb", "", signal.SIGTERM

    def install(self):
        self.command = [_program("mariadbd", "/usr/sbin"), *self._settings()]
        self.programs = _program("mariadb"), _program("mariadb-dump")
        access = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        self._prepare([_program("mariadb-install-db"), *self._settings(), *access, "--force"])
        self._open()

    def _settings(self):
        small = ["--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=0"]
        small += ["--innodb-log-file-size=8M", "--debug-no-sync", "--innodb-file-per-table=0"] * (
            self.kind == "mariadb"
        )
        place = [f"--datadir={self.folder}/data", f"--socket={self.folder}/socket"]
        return ["--no-defaults", *place, "--skip-networking", "--innodb-use-native-aio=0", *small]

    def _open(self):
        self.start()
        self.admin(f"create user app@localhost identified by '{PASSWORD}'; create user guest")

    def create(self, name):
        self.admin(
            f"create database {name} charset utf8mb4; grant all on {name}.* to app@localhost"
        )

    def url(self, name, user="app"):
        login = f"app:{quote(PASSWORD, safe='')}" if user == "app" else "root"
        return f"{self.kind}://{login}@localhost/{name}?unix_socket={self.folder}/socket"

    def client(self, name, user="admin"):
        return [self.programs[0], *self._login(user), "-BNn", *filter(None, [name])]

    def dump_command(self, name):
        return [self.programs[1], *self._login("admin"), name]

    def dump(self, name):
        options = ["--compact", "--skip-extended-insert", "--routines", "--hex-blob"]
        lines = _output([*self.dump_command(name), *options]).splitlines()
        rows = sorted(line for line in lines if line.startswith("INSERT"))
        # What a trigger or a view remembers of its author's session is no part of the data.
        rest = [line for line in lines if not line.startswith("INSERT") and " SET " not in line]
        return rest + rows

    def _login(self, user):
        login = ["-uapp", f"-p{PASSWORD}"] if user == "app" else ["-uroot"]
        return [
            "--no-defaults",
            f"-S{self.folder}/socket",
            "--default-character-set=utf8mb4",
            *login,
        ]


class MySQL(MariaDB):
    """Debian has none. MYSQL_BIN names the folder with its programs, as conda-forge builds them."""

    kind = "mysql"

    def install(self):
        if "MYSQL_BIN" not in os.environ:
            pytest.skip("MYSQL_BIN is not set")
        folder = Path(os.environ["MYSQL_BIN"])
        self.command = [folder / "mysqld", *self._settings(), "--mysqlx=0", "--skip-log-bin"]
        self.programs = str(folder / "mysql"), str(folder / "mysqldump")
        self._prepare([*self.command, "--initialize-insecure"])
        self._open()


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name
        self.url = server.url(name)
        self.client = server.client(name, "app")

    def run(self, sql):
        return _output(self.client, sql)

    def attempt(self, sql):
        subprocess.run(self.client, input=sql, capture_output=True, text=True)

    def dump(self):
        return self.server.dump(self.name)

    def key(self, table):
        return f"db:{self.name}/{self.server.schema}{table}"

    @contextmanager
    def session(self):
        """A connection that stays open, as an application's does."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(self.client, text=True, **pipes) as client:

            def run(sql):
                print(f"{sql}; select 'done';", file=client.stdin, flush=True)
                assert "done\n" in iter(client.stdout.readline, "")

            yield run


@contextmanager
def running(kind):
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="replay-db-", dir="/tmp") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        server = {"postgres": Postgres, "mariadb": MariaDB, "mysql": MySQL}[kind](Path(folder))
        try:
            server.install()
            yield server
        finally:
            if server.process:
                server.stop()


def _output(command, sql=""):
    done = subprocess.run(command, input=sql, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def _with_sorted_rows(lines, opening, closing):
    ordered, rows = [], None
    for line in lines:
        if rows is None:
            ordered.append(line)
            rows = [] if line.startswith(opening) else None
        elif line == closing:
            ordered, rows = [*ordered, *sorted(rows)], None
        else:
            rows.append(line)
    return ordered
