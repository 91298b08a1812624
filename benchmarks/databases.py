"""What a recorded step costs at 10,000 and 1,000,000 rows, beside a dump of the same database.

python -m benchmarks.databases [postgres] [mariadb] [mysql]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from replay import Recorder, load
from tests.support.databases import undo
from tests.support.servers import Database, running

SIZES = (10_000, 1_000_000)
_TABLES = """create table notes (id int primary key, seen int); insert into notes values (1, 0);
    create table orders (id int primary key, buyer varchar(40), total decimal(8, 2), day date);
    insert into orders select n, concat('buyer ', n * 7 % 9973), n % 500, date '2024-05-01'
    from {}"""
_DIGITS = " union all ".join(f"select {digit} d" for digit in range(10))


def _numbers(rows: int) -> str:
    places = range(len(str(rows)) - 1)
    total = " + ".join(f"t{place}.d * {10**place}" for place in places)
    return f"(select {total} n from {', '.join(f'({_DIGITS}) t{p}' for p in places)}) t"


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _step(recorder: Recorder, work: Callable[[], object]) -> float:
    """Both captures, without the step's own work."""
    began = time.perf_counter()
    with recorder.step("sh work.sh"):
        own = _seconds(work)
    return time.perf_counter() - began - own


def measure(database: Database, folder: str) -> dict[str, float]:
    def median(sql: str, run: Callable[[str], object], times: int) -> float:
        return statistics.median(_step(recorder, lambda: sql and run(sql)) for _ in range(times))

    small = "update notes set seen = seen + 1"
    dump = database.server.dump_command(database.name)
    figures = {"a dump": _seconds(lambda: subprocess.run(dump, stdout=subprocess.DEVNULL))}
    recorder = Recorder(folder, databases=[database.url])
    began = time.perf_counter()
    with recorder:
        figures["the first snapshot"] = time.perf_counter() - began
        time.sleep(2)  # A table's time counts in seconds.
        figures["a step that leaves it alone"] = median("", database.run, 21)
        figures["a step that changes a small table"] = median(small, database.run, 7)
        with database.session() as in_session:
            figures["the same, from a session that stays open"] = median(small, in_session, 3)
        sql = "delete from orders where id < 100"
        figures["a step that deletes 100 rows of the large one"] = median(sql, database.run, 1)
    figures["judging that"] = _seconds(load(recorder.output).report)
    run, key = load(recorder.output), database.key("orders")
    figures["undoing that"] = _seconds(lambda: undo(run, None, database, paths=(key,)))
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
