"""Snapshots beside shadow git, the way that agents' own checkpoints work.

    python -m benchmarks.snapshots --files 10000 --files 100000 --tree /a/real/project

A row is a function in ROWS that takes a Bench and returns replay's figure and git's.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path

import click

from benchmarks.measuring import (
    ShadowGit,
    Size,
    Time,
    children_read,
    disk_use,
    evict,
    in_new_process,
    median,
    peak_memory,
    scratch_folder,
    timed,
    warm_cache,
)
from benchmarks.source_tree import generate
from replay import Recorder, load
from replay.agents.hook_contracts import CLAUDE_CODE
from replay.common import home
from replay.hooks.client import Address
from replay.record.hooks.installation import RELAY, hook_command
from snapshot.restore import copy_folder

STEPS = 1000
EDITED_FILES = 300
HOOKED_STEPS = 30
CHECKPOINTS = 7
LATER_RUNS = 5


def first_snapshot(tree: Path) -> tuple[Time, Time, Size]:
    """All that a recorder does before the first step, and all that it does after the last."""
    with ExitStack() as stack:
        return timed(lambda: stack.enter_context(Recorder(tree))), timed(stack.close), peak_memory()


def read_in_parallel(tree: Path) -> None:
    command = "find . -type f -print0 | xargs -0 -P 8 -n 256 cat"
    subprocess.run(command, shell=True, cwd=tree, stdout=subprocess.DEVNULL, check=True)


class Bench:
    """One tree, and the measurements that rows share."""

    def __init__(self, tree: Path, scratch: Path) -> None:
        self.tree = tree
        self.scratch = scratch
        self.git = ShadowGit(tree, scratch / "shadow.git")
        files = sorted(
            path
            for path in tree.rglob("*")
            if path.is_file() and not path.is_symlink() and ".git" not in path.parts
        )
        self.files = len(files)
        code = [path for path in files if path.suffix == ".py"] or files
        self._to_edit = cycle(random.Random(0).sample(code, min(len(code), EDITED_FILES)))
        evict(files)
        self.cold_read = timed(partial(read_in_parallel, tree))
        evict(files)
        self.cold_first = in_new_process(first_snapshot, tree)[0]
        shutil.rmtree(home.data_folder())
        read_before = warm_cache(files)
        self.first, _, self.memory = in_new_process(first_snapshot, tree)
        self.read = Size(children_read() - read_before)
        self.store_size = disk_use(home.data_folder())
        read_before = warm_cache(files)
        self.git_first = timed(self.git.checkpoint)
        self.git_read = Size(children_read() - read_before)
        self.git_size = disk_use(self.git.folder)
        os.sync()

    def edit_three_files(self) -> None:
        for path in islice(self._to_edit, 3):
            with path.open("a") as file:
                file.write(f"# checked at {time.perf_counter():.4f}\n")

    def after_edits(self, action: Callable[[], object], repeats: int) -> Time:
        times = []
        for _ in range(repeats):
            self.edit_three_files()
            times.append(timed(action))
        return median(times)

    @cached_property
    def git_step(self) -> Time:
        return self.after_edits(self.git.checkpoint, CHECKPOINTS)

    @cached_property
    def later_run(self) -> list[Time]:
        """Its start and its end, each time after three edits."""
        runs = []
        for _ in range(LATER_RUNS):
            self.edit_three_files()
            runs.append(in_new_process(first_snapshot, self.tree)[:2])
        return [median(list(times)) for times in zip(*runs, strict=True)]


def step(bench: Bench) -> tuple[Time, Time]:
    """Entering and leaving `Recorder.step`, without the edits between. It leaves the long run."""
    times = []
    with Recorder(bench.tree, bench.scratch / "long.msgpack", task="Add notes") as recorder:
        for number in range(STEPS):
            with ExitStack() as stack:
                before = timed(partial(stack.enter_context, recorder.step(f"./annotate {number}")))
                bench.edit_three_files()
                after = timed(stack.close)
            times.append(Time(before.wall + after.wall, before.cpu + after.cpu))
    assert all(len(segment.delta) in (0, 3) for segment in load(recorder.output).segments)
    return median(times), bench.git_step


def hook_call(bench: Bench, *, relayed: bool) -> tuple[Time, Time]:
    """The call after a step, through a shell. The CPU time includes the recorder's, on Linux."""
    session = f"benchmark-{relayed}"
    address = Address.of_conversation(str(home.data_folder()), CLAUDE_CODE.name, session)

    def recorder_cpu() -> float:
        times = Path("/proc", Path(address.lock).read_text().strip(), "schedstat")
        return int(times.read_text().split()[0]) / 1e9 if times.exists() else 0

    def send(event: str, number: int = 0) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": f"./annotate {number}"}}
        common = {"session_id": session, "cwd": str(bench.tree), "tool_use_id": str(number)}
        payload = json.dumps({"hook_event_name": event, **common, **call}).encode()
        assert not subprocess.check_output(command, shell=True, input=payload)

    command, times = hook_command(CLAUDE_CODE), []
    command = command if relayed else command.removeprefix(f"{RELAY} ")
    for number in range(HOOKED_STEPS):
        send("PreToolUse", number)
        bench.edit_three_files()
        before = recorder_cpu()
        wall, cpu = timed(partial(send, "PostToolUse", number))
        times.append(Time(wall, cpu + recorder_cpu() - before))
    send("Stop")
    send("SessionEnd")
    run = load(address.run)
    assert sum(len(segment.delta) for segment in run.segments) == 3 * HOOKED_STEPS
    return median(times), bench.git_step


def diff(bench: Bench) -> tuple[Time, Time]:
    command = [sys.executable, "-E", "-m", "replay", "diff", bench.scratch / "long.msgpack"]
    report = partial(subprocess.run, command, capture_output=True)
    # The first call leaves the bytecode that an installed copy has. A real tree may forbid an edit.
    assert report().returncode in (0, 1)
    return median([timed(report) for _ in range(3)]), bench.git_step


ROWS: dict[str, Callable[[Bench], tuple[Time | Size, Time | Size | None]]] = {
    "first snapshot": lambda bench: (bench.first, bench.git_first),
    "the same on a cold cache, against a parallel `cat`": lambda b: (b.cold_first, b.cold_read),
    "a later run's first snapshot, against a checkpoint": lambda b: (b.later_run[0], b.git_step),
    "closing that run, with a full scan": lambda bench: (bench.later_run[1], bench.git_step),
    "a step that changes three files": step,
    "one hook call, process start included": partial(hook_call, relayed=True),
    "the same with no C compiler": partial(hook_call, relayed=False),
    f"`replay diff` of a {STEPS:,}-step run, against a checkpoint": diff,
    "store size, with the run file": lambda bench: (bench.store_size, bench.git_size),
    "read from disk in replay's first snapshot (near 0 if warm)": lambda bench: (bench.read, None),
    "read from disk in git's": lambda bench: (bench.git_read, None),
    "peak memory": lambda bench: (bench.memory, None),
}


@contextmanager
def bench_of(source: int | Path) -> Iterator[Bench]:
    with scratch_folder() as scratch:
        tree = scratch / "tree"
        if isinstance(source, Path):
            copy_folder(source, tree)
        else:
            generate(tree, source)
        yield Bench(tree, scratch)


@click.command(help=__doc__)
@click.option("--files", type=int, multiple=True, help="Generate a tree of this many files.")
@click.option("--tree", type=Path, multiple=True, help="Measure a copy of this folder.")
def main(files: tuple[int, ...], tree: tuple[Path, ...]) -> None:
    sources: list[int | Path] = [*files, *tree]
    for source in sources or [10_000]:
        with bench_of(source) as bench:
            name = source.name if isinstance(source, Path) else "generated"
            click.echo(f"\n| {name}, {bench.files:,} files | replay | peer | peer / replay |")
            click.echo("|---|---|---|---|")
            for label, row in ROWS.items():
                ours, theirs = row(bench)
                ratios = (f"{b / a:,.1f}" for a, b in zip(ours, theirs or (), strict=False))
                click.echo(f"| {label} | {ours} | {theirs or ''} | {', CPU '.join(ratios)} |")


if __name__ == "__main__":
    main()
