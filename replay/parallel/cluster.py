"""Workers of a Dask cluster. Dask itself hands a dead worker's items to another."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from replay.parallel.parcels import deliver, work_on_copies, wrap
from replay.parallel.work import (
    WORKER_DIED,
    Failure,
    FileView,
    Item,
    NeededPaths,
    Result,
    Work,
    failure_of,
)
from snapshot.errors import UserError

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 60
_IN_FLIGHT_PER_THREAD = 2
_LOOK_SECONDS = 5


def on_cluster(
    work: Work[Item, Result],
    items: Iterator[Item],
    address: str,
    files: Callable[[Item], NeededPaths],
) -> Iterator[tuple[Item, Result | Failure]]:
    with _connected(address) as client:
        flying: dict[Any, tuple[Item, NeededPaths]] = {}
        landed: SimpleQueue[Any] = SimpleQueue()
        threads = _threads(client, address)

        def land() -> tuple[Item, Result | Failure]:
            nonlocal threads
            while True:
                try:
                    future = landed.get(timeout=_LOOK_SECONDS)
                except Empty:
                    threads = _threads(client, address)
                    continue
                item, named = flying.pop(future)
                return item, _result(future, named, address)

        for item in items:
            try:
                named = files(item)
                future = client.submit(_Errand(work, item, named), pure=False)
            except (UserError, OSError) as error:
                yield item, failure_of(error, FileView())
                continue
            flying[future] = item, named
            future.add_done_callback(landed.put)
            while len(flying) >= _IN_FLIGHT_PER_THREAD * threads:
                yield land()
        while flying:
            yield land()


class _Errand:
    """One object, since Dask looks into plain arguments and takes some for its own keys."""

    __name__ = "replay"

    def __init__(self, work: Work[Item, Result], item: Item, files: NeededPaths) -> None:
        self._arguments: tuple[Any, Any, Any] = work, item, wrap(files)

    def __call__(self) -> object:
        return work_on_copies(*self._arguments)


def _result(future: Any, files: NeededPaths, address: str) -> Any:
    from distributed import KilledWorker

    if future.cancelled():
        raise UserError(f"The Dask scheduler at {address} went away. Finished work is kept.")
    try:
        result, written = future.result()
        deliver(written, files)
    except KilledWorker:
        return WORKER_DIED
    except Exception as error:
        return failure_of(error, FileView())
    finally:
        future.release()
    return result


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import dask
        import distributed
    except ImportError as error:
        raise UserError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    connect: Any = distributed.Client
    # Parcels are large on purpose.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
        with client:
            yield client


def _threads(client: Any, address: str) -> int:
    try:
        client.wait_for_workers(1, timeout=_WORKERLESS_SECONDS)
        return max(1, sum(client.nthreads().values()))
    except TimeoutError as error:
        raise UserError(
            f"The Dask scheduler at {address} has had no worker for {_WORKERLESS_SECONDS} s. "
            f"Start one with: dask worker {address} --nthreads 1"
        ) from error
    except (OSError, RuntimeError) as error:
        raise UserError(f"The Dask scheduler at {address} went away: {error}.") from error
