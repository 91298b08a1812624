"""Clocks, sizes, the page cache and the peer that the benchmarks share."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")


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
    """A file with two names, as a run in the data folder has, counts once."""
    blocks = {status.st_ino: status.st_blocks for status in map(Path.lstat, folder.rglob("*"))}
    return Size(sum(blocks.values()) * 512 / 1e6)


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


def evict(files: list[Path]) -> None:
    """Drop these files' pages from the cache, and nobody else's. Their inodes stay."""
    os.sync()
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """With a home folder and a data folder in it, which this process then uses."""
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(f"{scratch}/home")
        os.environ.update(HOME=f"{scratch}/home", REPLAY_HOME=f"{scratch}/data")
        yield Path(scratch)


class ShadowGit:
    """A git folder outside the tree, the way that agents' own checkpoints work."""

    def __init__(self, tree: Path, folder: Path) -> None:
        self._tree, self.folder = tree, folder
        self._git("init", "--quiet")

    def checkpoint(self) -> None:
        self._git("add", "--all", "--force")
        self._git("write-tree")

    def _git(self, *arguments: str) -> None:
        command = ["git", f"--git-dir={self.folder}", f"--work-tree={self._tree}", *arguments]
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(command, cwd=self._tree, env=environment, check=True, capture_output=True)
