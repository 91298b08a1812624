"""The recorders that are at work on this machine."""

import fcntl
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from replay.common import home
from replay.hooks.client import DAEMON
from replay.record.locking import address_of
from snapshot.pack import try_lock

_PATIENCE_SECONDS = 20


class LiveRecorder(NamedTuple):
    run: Path | None
    pid: int | None
    is_daemon: bool
    """A hook started it. Any other is part of a program of the user's, and is never ended."""


def live_recorders() -> list[LiveRecorder]:
    found = []
    for lock in sorted(home.live_folder().glob("*.lock")):
        with suppress(OSError), lock.open("rb") as file:
            if not try_lock(file.fileno(), fcntl.LOCK_SH):
                text = file.read().strip()
                found.append(_holder(lock, int(text) if text.isdigit() else None))
    return found


def _holder(lock: Path, pid: int | None) -> LiveRecorder:
    import psutil

    words: list[str] = []
    with suppress(psutil.Error):
        words = psutil.Process(pid).cmdline() if pid else []
    own = [Path(word) for word in words[words.index(DAEMON) + 1 :][:1]] if DAEMON in words else []
    places = (*own, *home.known_places())
    run = next((place for place in places if address_of(place).lock == str(lock)), None)
    return LiveRecorder(run, pid, run in own)


def stop(recorders: list[LiveRecorder]) -> list[LiveRecorder]:
    """Ask the daemons among them to close their runs. Returns those that are still at work."""
    import psutil

    daemons = [one for one in recorders if one.is_daemon]
    for daemon in daemons:
        with suppress(psutil.Error):
            psutil.Process(daemon.pid).terminate()
    deadline, pids = time.monotonic() + _PATIENCE_SECONDS, {one.pid for one in daemons}
    while any(one.pid in pids for one in live_recorders()) and time.monotonic() < deadline:
        time.sleep(0.05)
    asked = {one.pid for one in recorders}
    return [one for one in live_recorders() if one.pid in asked]
