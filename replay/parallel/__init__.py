"""Spreads independent pieces of work over this machine's cores, or over a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from itertools import chain, islice

from replay.parallel.work import (
    NO_FILES,
    Failure,
    FileView,
    Item,
    NeededPaths,
    Result,
    Work,
    attempt,
)
from snapshot.errors import UserError

__all__ = ["Failure", "FileView", "NeededPaths", "Workers", "spread"]


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Processes on this machine; None for one a core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work."""

    def __post_init__(self) -> None:
        if self.jobs and self.scheduler:
            raise UserError("--jobs is for this machine, --scheduler for a cluster. Give only one.")


def spread(
    work: Work[Item, Result],
    items: Iterable[Item],
    workers: Workers,
    files: Callable[[Item], NeededPaths] = lambda _: NO_FILES,
) -> Generator[tuple[Item, Result | Failure], None, None]:
    """Each item with its result, as they finish. `items` is read only as workers come free.

    `work`, the items and the results must pickle. `work` reaches what `files` names through
    its `FileView`. Closing the generator stops the work that is under way.
    """
    if workers.scheduler:
        from replay.parallel.cluster import on_cluster

        yield from on_cluster(work, iter(items), workers.scheduler, files)
        return
    jobs, rest = workers.jobs or _cores(), iter(items)
    first = list(islice(rest, min(jobs, 2)))
    if len(first) < 2:
        yield from ((item, attempt(work, item, FileView())) for item in chain(first, rest))
    else:
        from replay.parallel.processes import in_processes

        yield from in_processes(work, chain(first, rest), jobs)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
