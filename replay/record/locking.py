"""One run has one recorder at a time."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from replay.common import home
from replay.hooks.client import Address
from snapshot.errors import UserError
from snapshot.pack import try_lock


class RunInUse(UserError):
    pass


def address_of(run: Path) -> Address:
    return Address(str(home.data_folder()), os.path.abspath(run))


@contextmanager
def sole_recorder(address: Address, seconds: float) -> Iterator[None]:
    """Hold the right to write the run, waiting that long for a recorder that is leaving."""
    deadline = time.monotonic() + seconds
    while True:
        home.make_private(home.live_folder())
        with open(address.lock, "a") as lock:
            if try_lock(lock.fileno(), fcntl.LOCK_EX) and _is_at(lock.fileno(), address.lock):
                with suppress(OSError):  # For whoever wants to find the process.
                    os.ftruncate(lock.fileno(), 0)
                    os.write(lock.fileno(), b"%d\n" % os.getpid())
                try:
                    yield
                finally:
                    if _is_at(lock.fileno(), address.lock):
                        os.unlink(address.lock)
                return
        if time.monotonic() >= deadline:
            raise RunInUse(f"Another recorder is writing {address.run}. Choose another name.")
        time.sleep(0.05)


def _is_at(descriptor: int, path: str) -> bool:
    status = os.fstat(descriptor)
    return identity_of(path) == (status.st_dev, status.st_ino)


def identity_of(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.lstat(path)
        return status.st_dev, status.st_ino
    return None
