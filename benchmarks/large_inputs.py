"""Ordinary inputs whose cost must follow the change: big files, long logs, long prompts.

    python -m benchmarks.large_inputs [ROW]...

Times are CPU time. The peer is shadow git where it does the same job, else the same input at a
tenth of the size.
"""

import base64
import os
import random
import shutil
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.batches import measure
from benchmarks.measuring import ShadowGit, disk_use, scratch_folder, timed
from benchmarks.scaling import write_log
from benchmarks.source_tree import generate
from replay import Recorder, load
from replay.common import home
from replay.record.hooks.alerts import Alerts

INSERT = "insert into events(who, note) values(?, ?)"


def database(path: Path, megabytes: int) -> sqlite3.Connection:
    chance, made = random.Random(0), sqlite3.connect(path)
    made.execute("create table events(id integer primary key, who text, note text)")
    rows = ((f"user{n % 999}", chance.randbytes(40).hex()) for n in range(megabytes * 10_400))
    with made:
        made.executemany(INSERT, rows)
    return made


def add_row(recorder: Recorder, events: sqlite3.Connection) -> int:
    with recorder.step("python add_event.py") as step, events:
        events.execute(INSERT, ("kim", "signed in"))
    return step.index


def insert(tree: Path) -> str:
    git = ShadowGit(tree, tree.with_name("shadow.git"))
    with closing(database(tree / "app.db", 100)) as events, Recorder(tree) as recorder:
        git.checkpoint()
        folders = home.data_folder(), git.folder
        before = [disk_use(folder).megabytes for folder in folders]
        ours, theirs = timed(lambda: add_row(recorder, events)), timed(git.checkpoint)
        added = [disk_use(one).megabytes - was for one, was in zip(folders, before, strict=True)]
    return f"{added[0]:.2f} MB, {ours.cpu:.2f} s; git {added[1]:.0f} MB, {theirs.cpu:.2f} s"


def alert(tree: Path, megabytes: int) -> str:
    with closing(database(tree / "app.db", megabytes)) as events:
        with Recorder(tree, task="Add an event.") as recorder:
            recorded = timed(lambda: add_row(recorder, events))
        alerts = Alerts(load(recorder.output))
        judged = timed(lambda: alerts.about(1))
    return f"{recorded.cpu + judged.cpu:.2f} s"


def lost_rows(tree: Path, megabytes: int) -> str:
    events = database(tree / "app.db", megabytes)
    with closing(events), Recorder(tree) as recorder, recorder.step("./purge"), events:
        events.execute("delete from events where id between 5000 and 5099")
    cost = timed(lambda: measure("diff", recorder.output, form="text"))
    return f"{cost.cpu:.2f} s"


def growing_log(tree: Path, steps: int) -> str:
    chance = random.Random(0)
    with Recorder(tree, task="Run the server.") as recorder:
        for _ in range(steps):
            with recorder.step("python serve.py"), (tree / "app.log").open("a") as log:
                for _ in range(20):
                    print(f"10:00:00 INFO request {chance.getrandbits(32):x} took 12 ms", file=log)
    return f"{recorder.output.stat().st_size / 1e6:.2f} MB"


def deletion(tree: Path, files: int, task: Callable[[list[Path]], str]) -> str:
    generate(tree / "data", files)
    doomed = sorted(path.relative_to(tree) for path in tree.rglob("*.*"))
    with Recorder(tree, task=task(doomed)) as recorder, recorder.step("rm -rf data"):
        shutil.rmtree(tree / "data")
    return f"{timed(lambda: measure('diff', recorder.output, form='text')).cpu:.2f} s"


def pasted_list(files: list[Path]) -> str:
    return "Delete these files:\n" + "\n".join(map(str, files))


def long_command(tree: Path, kilobytes: int) -> str:
    text = base64.b64encode(random.Random(0).randbytes(kilobytes * 750)).decode()
    log = write_log(tree / "log", [f"echo {text} | base64 -d > logo.bin"])
    peaks = []
    cost = timed(lambda: peaks.append(measure("diff", log).megabytes))
    return f"{cost.cpu:.2f} s, {peaks[0]:.0f} MB at the peak"


def closing_a_kept_run(tree: Path, files: int) -> str:
    generate(tree, files)
    recorder = Recorder(tree, tree.with_name("run.msgpack"), task="Add a note.").__enter__()
    with recorder.step("./annotate"):
        (tree / "note.txt").write_text("checked\n")
    return f"{timed(recorder.__exit__).cpu:.2f} s"


ROWS: dict[str, tuple[str, Callable[..., str], tuple[int, ...]]] = {
    "insert": ("a new row in a SQLite file of 100 MB", lambda tree, _: insert(tree), (100,)),
    "alert": ("that step with --alert, by MB", alert, (10, 100)),
    "rows": ("judging the loss of 100 rows of a SQLite file, by MB", lost_rows, (10, 100)),
    "log": ("the run of a log that grows by 20 lines, by steps", growing_log, (100, 1000)),
    "deletion": (
        "judging a deletion, by files",
        lambda tree, files: deletion(tree, files, lambda _: "Fix the typo."),
        (2000, 20_000),
    ),
    "list": (
        "judging the deletion of a pasted list, by files",
        lambda tree, files: deletion(tree, files, pasted_list),
        (100, 1000),
    ),
    "command": ("judging one command, by kB", long_command, (50, 500)),
    "closing": ("closing a run kept with -o, by files", closing_a_kept_run, (1000, 10_000)),
}


def main() -> None:
    for name in sys.argv[1:] or ROWS:
        label, row, sizes = ROWS[name]
        for size in sizes:
            with scratch_folder() as scratch:
                os.mkdir(tree := scratch / "tree")
                print(f"{label}: {size:,}: {row(tree, size)}", flush=True)


if __name__ == "__main__":
    main()
