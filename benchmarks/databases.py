"""The CPU time of a recorded step at 10,000 and 1,000,000 rows, beside a dump of the same database.

python -m benchmarks.databases [postgres] [mariadb] [mysql]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack

import psutil

from replay import Recorder, load
from tests.support.databases import undo
from tests.support.servers import Database, running

SIZES = (10_000, 1_000_000)
_PAUSE_SECONDS = 0.25
_TABLES = """create table notes (id int primary key, seen int); insert into notes values (1, 0);
    create table orders (id int primary key, buyer varchar(40), total decimal(8, 2), day date);
    insert into orders select n, concat('buyer ', n * 7 % 9973), n % 500, date '2024-05-01'
    from {}"""
_DIGITS = " union all ".join(f"select {digit} d" for digit in range(10))


def _numbers(rows: int) -> str:
    places = range(len(str(rows)) - 1)
    total = " + ".join(f"t{place}.d * {10**place}" for place in places)
    return f"(select {total} n from {', '.join(f'({_DIGITS}) t{p}' for p in places)}) t"


def _cpu_seconds(database: Database, work: Callable[[], object], times: int = 1) -> float:
    """The mean, of this process and the server's together. It holds on a busy machine too."""

    def used() -> float:
        time.sleep(_PAUSE_SECONDS)  # Until the sessions that have just ended are accounted for.
        server = psutil.Process(database.server.process.pid)
        theirs = sum(sum(one.cpu_times()[:4]) for one in (server, *server.children()))
        return time.process_time() + theirs

    before = used()
    for _ in range(times):
        work()
    return (used() - before) / times


def measure(database: Database, folder: str) -> dict[str, float]:
    def steps(work: Callable[[], object], times: int) -> float:
        def step() -> None:
            time.sleep(_PAUSE_SECONDS)  # An agent's steps are too far apart to share a connection.
            with recorder.step("sh work.sh"):
                work()

        return _cpu_seconds(database, step, times)

    dump, before = database.server.dump_command(database.name), os.times()
    served = _cpu_seconds(database, lambda: subprocess.run(dump, stdout=subprocess.DEVNULL))
    figures = {"a dump": served + sum(os.times()[2:4]) - sum(before[2:4])}
    small, large = "update notes set seen = seen + 1", "delete from orders where id < 100"
    recorder = Recorder(folder, databases=[database.url])
    with ExitStack() as stack:
        figures["the first snapshot"] = _cpu_seconds(
            database, lambda: stack.enter_context(recorder)
        )
        figures["a quick step that leaves it alone"] = steps(lambda: None, 30)
        figures["a longer one"] = steps(lambda: time.sleep(_PAUSE_SECONDS), 20)
        figures["a step that changes a small table"] = steps(lambda: database.run(small), 8)
        with database.session() as run_sql:
            figures["the same, from a session that stays open"] = steps(lambda: run_sql(small), 3)
        figures["a step that deletes 100 of the rows"] = steps(lambda: database.run(large), 1)
    run, key = load(recorder.output), database.key("orders")
    figures["judging the run"] = _cpu_seconds(database, run.report)
    figures["undoing that"] = _cpu_seconds(
        database, lambda: undo(run, None, database, paths=(key,))
    )
    assert database.run("select min(id) from orders") == "0"
    return figures


def main() -> None:
    for kind in sys.argv[1:] or ("postgres", "mariadb"):
        with running(kind) as server, tempfile.TemporaryDirectory() as scratch:
            for name in ("home", "project"):
                os.mkdir(f"{scratch}/{name}")
            os.environ.update(HOME=f"{scratch}/home", REPLAY_HOME=f"{scratch}/data")
            os.chdir(f"{scratch}/project")
            columns = [measure(server.database(_TABLES.format(_numbers(n))), ".") for n in SIZES]
            os.chdir("/")
        print(f"\n| {kind} |", *(f"{rows:,} rows |" for rows in SIZES), "\n|---|---|---|")
        for name in columns[0]:
            print(f"| {name} |", *(f"{one[name] * 1000:,.0f} ms |" for one in columns), flush=True)


if __name__ == "__main__":
    main()
