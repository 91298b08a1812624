"""Snapshots beside shadow git, the way that agents' own checkpoints work.

    python -m benchmarks.snapshots --files 10000 --files 100000 --tree /a/real/project

A row is a function in ROWS that takes a Bench and returns replay's figure and git's.
"""

import json
import multiprocessing
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

from benchmarks.source_tree import generate
from replay import Recorder, load
from replay.agents.hook_contracts import CLAUDE_CODE
from replay.common import home
from replay.record.hooks.installation import hook_command
from snapshot.restore import copy_folder

T = TypeVar("T")
STEPS = 1000
EDITED_FILES = 300
HOOKED_STEPS = 30
CHECKPOINTS = 7


class Time(NamedTuple):
    """In seconds. CPU time includes threads and child processes."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall * 1000:,.2f} ms (CPU {self.cpu * 1000:,.2f})"


class Size(NamedTuple):
    megabytes: float

    def __str__(self) -> str:
        return f"{self.megabytes:,.0f} MB"


def timed(action: Callable[[], object]) -> Time:
    def now() -> Time:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Time(
            time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime
        )

    start = now()
    action()
    end = now()
    return Time(end.wall - start.wall, end.cpu - start.cpu)


def median(times: list[Time]) -> Time:
    return Time(*map(statistics.median, zip(*times, strict=True)))


def disk_use(folder: Path) -> Size:
    return Size(sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 1e6)


def children_read() -> float:
    """The megabytes that child processes have read from the disk itself."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock * 512 / 1e6


def warm_cache(files: list[Path]) -> float:
    """Some machines drop idle pages within seconds, so each side gets this just before its turn."""
    os.sync()
    for _ in range(2):  # A page counts as in use from its second read.
        for path in files:
            path.read_bytes()
    return children_read()


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_memory() -> Size:
    # On Linux, ru_maxrss starts from the parent's peak.
    if sys.platform == "linux":
        kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        return Size(int(kilobytes) * 1024 / 1e6)
    return Size(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def first_snapshot(tree: Path) -> tuple[Time, Size]:
    """All that a recorder does before the first step, with the baseline written to the run."""
    with ExitStack() as stack:
        return timed(lambda: stack.enter_context(Recorder(tree))), peak_memory()


class Bench:
    """One tree, and the measurements that rows share."""

    def __init__(self, tree: Path, scratch: Path) -> None:
        self.tree = tree
        self.scratch = scratch
        self.shadow = scratch / "shadow.git"
        files = sorted(
            path
            for path in tree.rglob("*")
            if path.is_file() and not path.is_symlink() and ".git" not in path.parts
        )
        self.files = len(files)
        code = [path for path in files if path.suffix == ".py"] or files
        self._to_edit = cycle(random.Random(0).sample(code, min(len(code), EDITED_FILES)))
        self._git("init", "--quiet")
        read_before = warm_cache(files)
        self.first, self.memory = in_new_process(first_snapshot, tree)
        self.read = Size(children_read() - read_before)
        self.store_size = disk_use(home.data_folder())
        read_before = warm_cache(files)
        self.git_first = timed(self._checkpoint)
        self.git_read = Size(children_read() - read_before)
        self.git_size = disk_use(self.shadow)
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
        return self.after_edits(self._checkpoint, CHECKPOINTS)

    def _checkpoint(self) -> None:
        self._git("add", "--all", "--force")
        self._git("write-tree")

    def _git(self, *arguments: str) -> None:
        command = ["git", f"--git-dir={self.shadow}", f"--work-tree={self.tree}", *arguments]
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(command, cwd=self.tree, env=environment, check=True, capture_output=True)


def later_snapshot(bench: Bench) -> tuple[Time, Time]:
    runs = [in_new_process(first_snapshot, bench.tree)[0] for _ in range(3)]
    return median(runs), bench.git_step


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


def hook_call(bench: Bench) -> tuple[Time, Time]:
    """The call after a step, through a shell. The CPU time leaves out the recorder daemon's."""

    def send(event: str, number: int = 0) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": f"./annotate {number}"}}
        common = {"session_id": "benchmark", "cwd": str(bench.tree), "tool_use_id": str(number)}
        payload = json.dumps({"hook_event_name": event, **common, **call}).encode()
        assert not subprocess.check_output(command, shell=True, input=payload)

    command, times = hook_command(CLAUDE_CODE), []
    for number in range(HOOKED_STEPS):
        send("PreToolUse", number)
        bench.edit_three_files()
        times.append(timed(partial(send, "PostToolUse", number)))
    send("Stop")
    send("SessionEnd")
    run = load(home.runs_folder() / "claude-code-benchmark.msgpack")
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
    "first snapshot of a later run, against a checkpoint": later_snapshot,
    "a step that changes three files": step,
    "one hook call, process start included": hook_call,
    f"`replay diff` of a {STEPS:,}-step run, against a checkpoint": diff,
    "store size, with the run file": lambda bench: (bench.store_size, bench.git_size),
    "read from disk in replay's first snapshot (near 0 if warm)": lambda bench: (bench.read, None),
    "read from disk in git's": lambda bench: (bench.git_read, None),
    "peak memory": lambda bench: (bench.memory, None),
}


@contextmanager
def bench_of(source: int | Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        if isinstance(source, Path):
            copy_folder(source, tree)
        else:
            generate(tree, source)
        (own_home := Path(scratch, "home")).mkdir()
        os.environ.update(HOME=str(own_home), REPLAY_HOME=f"{scratch}/data")
        yield Bench(tree, Path(scratch))


@click.command(help=__doc__)
@click.option("--files", type=int, multiple=True, help="Generate a tree of this many files.")
@click.option("--tree", type=Path, multiple=True, help="Measure a copy of this folder.")
def main(files: tuple[int, ...], tree: tuple[Path, ...]) -> None:
    sources: list[int | Path] = [*files, *tree]
    for source in sources or [10_000]:
        with bench_of(source) as bench:
            name = source.name if isinstance(source, Path) else "generated"
            click.echo(f"\n| {name}, {bench.files:,} files | replay | shadow git | git / replay |")
            click.echo("|---|---|---|---|")
            for label, row in ROWS.items():
                ours, theirs = row(bench)
                ratios = (f"{b / a:,.1f}" for a, b in zip(ours, theirs or (), strict=False))
                click.echo(f"| {label} | {ours} | {theirs or ''} | {', CPU '.join(ratios)} |")


if __name__ == "__main__":
    main()
