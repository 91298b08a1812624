"""An index of the stored runs. It is only a cache, and is rebuilt from them when it is lost."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from replay.audit.history.records import Judged, PathChange, Standing, StoredRun, file_stamp
from replay.common import home
from replay.common.progress import Advance
from snapshot.errors import UserError

Answer = TypeVar("Answer")

_PATIENCE_SECONDS = 10
_WORTH_PROCESSES = 40
_TABLES = {
    "runs": "path blob primary key, stamp text, facts text",
    "verdicts": "path blob primary key, stamp text, standing text",
    "accounts": "path blob primary key, account text",
    "changes": "path blob, key blob, is_noise integer, row text",
    "logs": "path blob primary key, stamp text, openings text",
}


def consult(ask: Callable[["Index"], Answer]) -> Answer:
    """A damaged index is begun again. Where none can be written, one in memory serves."""
    file = home.index_path()
    for _ in range(2 if file.parent.is_dir() else 0):
        try:
            os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(file, timeout=_PATIENCE_SECONDS)) as database:
                return ask(Index(database))
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                break
            with suppress(OSError):
                file.unlink()
        except OSError as error:
            if str(error.filename) != str(file):
                raise
    with closing(sqlite3.connect(":memory:")) as database:
        return ask(Index(database))


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # What `forget` deletes must not linger in free pages. A lost write is only read again.
        database.executescript("pragma secure_delete = 1; pragma synchronous = 0")
        version = _code_version()
        if database.execute("pragma user_version").fetchone() != (version,):
            tables = (
                f"drop table if exists {name}; create table {name} ({columns});"
                for name, columns in _TABLES.items()
            )
            database.executescript(
                f"begin immediate; {''.join(tables)} create index by_key on changes (path, key);"
                f"pragma user_version = {version}; commit"
            )

    def runs(self, advance: Advance = lambda *_: None) -> list[StoredRun]:
        stamps = self.prune()
        rows = self._database.execute("select path, stamp, facts from runs")
        found = {
            name: StoredRun(*json.loads(facts))
            for path, stamp, facts in rows
            if stamps.get(name := os.fsdecode(path)) == stamp
        }
        for path, run in _each("describe", sorted(stamps.keys() - found.keys()), advance):
            if isinstance(run, str):  # It may go better next time, so this is not kept.
                found[path] = StoredRun(path, time.time(), time=time.time(), task=run)
                continue
            found[path] = run
            with self._database:
                self._put("runs", path, stamps[path], json.dumps(run))
        return [run for run in found.values() if run.id or _was_a_run(run.path)]

    def prune(self) -> dict[str, str]:
        """Drops the runs that are gone. Returns a stamp of each that is there."""
        # Another key or store changes what can be read of a run.
        around = zlib.crc32(repr(home.key_names()).encode())
        stamps = {path: f"{stamp} {around}" for path, stamp in _run_stamps()}
        indexed = [path for (path,) in self._database.execute("select path from runs")]
        gone = [(path,) for path in indexed if os.fsdecode(path) not in stamps]
        with self._database:
            for table in ("runs", "verdicts", "accounts", "changes") if gone else ():
                self._database.executemany(f"delete from {table} where path = ?", gone)
        return stamps

    def standings(
        self, runs: Sequence[StoredRun], advance: Advance = lambda *_: None
    ) -> dict[str, Standing | str]:
        """By path. Text stands for a run that cannot be judged, and says why."""
        stamp_of = _judgement_stamps()
        stamps = {run.path: stamp_of(run) for run in runs if run.id}
        found: dict[str, Standing | str] = {run.path: run.task for run in runs if not run.id}
        for path, stamp, standing in self._database.execute("select * from verdicts").fetchall():
            if stamps.get(name := os.fsdecode(path)) == stamp:
                found[name] = Standing(*json.loads(standing))
        for path, judged in _each("judge", sorted(stamps.keys() - found.keys()), advance):
            found[path] = judged if isinstance(judged, str) else judged.standing
            if not isinstance(judged, str):
                self._keep(path, stamps[path], judged)
        return found

    def account(self, run: StoredRun) -> dict[str, Any]:
        """Of a run that has a standing."""
        query = "select account from accounts where path = ?"
        if not (row := self._database.execute(query, [os.fsencode(run.path)]).fetchone()):
            raise UserError(f"{run.path} was deleted while it was being read. Try again.")
        return dict(json.loads(row[0]))

    def changes(self, run: StoredRun, key: str) -> list[PathChange]:
        """To the path or glob `key`, or the files below it, in a run that has a standing."""
        name, path = _as_blob(key), os.fsencode(run.path)
        below = b"" if key == "." else name.rstrip(b"/") + b"/"
        wanted = "key = :name or key > :below and key < :end and not is_noise"
        if any(sign in key for sign in "*?["):
            wanted += " or cast(key as text) glob cast(:name as text) and not is_noise"
        if key == ".":
            wanted = f"({wanted}) and cast(key as text) not like '/%'"
        query = f"select row from changes where path = :path and ({wanted}) order by rowid"
        values = {"path": path, "name": name, "below": below, "end": below + b"\xff"}
        rows = dict.fromkeys(row for (row,) in self._database.execute(query, values))
        return [PathChange(*json.loads(row)) for row in rows]

    def logs(self, stamps: dict[str, str], read: Callable[[str], object]) -> list[Any]:
        """What `read` says of each file. It is asked only about those with a new stamp."""
        rows = self._database.execute("select * from logs").fetchall()
        stale = [row[:1] for row in rows if stamps.get(os.fsdecode(row[0])) != row[1]]
        found = {os.fsdecode(p): text for p, old, text in rows if stamps.get(os.fsdecode(p)) == old}
        fresh = {path: json.dumps(read(path)) for path in stamps.keys() - found.keys()}
        with self._database:
            self._database.executemany("delete from logs where path = ?", stale)
            for path, text in fresh.items():
                self._put("logs", path, stamps[path], text)
        return [json.loads(text) for _, text in sorted((found | fresh).items())]

    def _keep(self, path: str, stamp: str, judged: Judged) -> None:
        name = os.fsencode(path)
        rows = ((name, _as_blob(key), noise, json.dumps(row)) for key, noise, row in judged.changes)
        with self._database:
            self._put("verdicts", path, stamp, json.dumps(judged.standing))
            self._put("accounts", path, json.dumps(judged.account))
            self._database.execute("delete from changes where path = ?", [name])
            self._database.executemany("insert into changes values (?, ?, ?, ?)", rows)

    def _put(self, table: str, path: str, *values: str) -> None:
        query = f"replace into {table} values (?{', ?' * len(values)})"
        self._database.execute(query, [os.fsencode(path), *values])


def _was_a_run(path: str) -> bool:
    """The user may have put a file of another kind where a run once was."""
    from replay.run.file import is_run_file

    with suppress(OSError):
        return is_run_file(Path(path))
    return True


def _as_blob(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


def _each(job: str, paths: list[str], advance: Advance) -> Iterator[tuple[str, Any]]:
    """Each path with what that function of `reading` makes of it, or with why it failed."""
    if not paths:
        return
    from replay.audit.history import reading
    from replay.parallel import Failure, Workers, spread

    workers = Workers(1 if len(paths) < _WORTH_PROCESSES else None)
    with closing(spread(getattr(reading, job), paths, workers)) as results:
        for done, (path, result) in enumerate(results, 1):
            advance(done, len(paths))
            yield path, result.message if isinstance(result, Failure) else result


def _run_stamps() -> Iterator[tuple[str, str]]:
    """A run in the data folder may be known by a second name, where that folder is a link."""
    inside = str(home.runs_folder()), os.path.realpath(home.runs_folder())
    for path in map(str, home.known_runs()):
        if os.path.dirname(path) == inside[0] or os.path.dirname(path) != inside[1]:
            yield path, file_stamp(path)


def _judgement_stamps() -> Callable[[StoredRun], str]:
    """All that a verdict rests on but the rules. The policy is part of the run."""
    records = sorted(home.undo_folder().glob("*.msgpack"))
    undone = {path.name.partition("-")[0] for path in records}
    undos = str(zlib.crc32(repr([*map(file_stamp, records)]).encode()))
    store = file_stamp(home.store_folder() / "format")
    keys = " ".join(home.key_names())

    def stamp(run: StoredRun) -> str:
        own = file_stamp(run.path), file_stamp(run.answers), undos * (run.id in undone)
        return " ".join((*own, store, keys))

    return stamp


def _code_version() -> int:
    """Changes with any file of this program, or of a package that brings rules."""
    from importlib.metadata import entry_points

    plugins = [point.module.partition(".")[0] for point in entry_points(group="replay.rules")]
    files = []
    for spec in filter(None, map(find_spec, ["replay", "classifiers", "snapshot", *plugins])):
        files.append(spec.origin or "")
        for top in spec.submodule_search_locations or ():
            for folder, folders, names in os.walk(top):
                folders[:] = (name for name in folders if name != "__pycache__")
                files += (f"{folder}/{name}" for name in names)
    return zlib.crc32("".join(map(file_stamp, sorted(files))).encode()) >> 1 or 1
