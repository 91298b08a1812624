"""Gives steps the replay's time of day, in images whose C library can load the clock shim."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Collection

from replay.execute.sandbox.clock_shim import TICK_NS, find_shim, pack_clock
from replay.execute.sandbox.docker.listing import PathStatus
from replay.execute.sandbox.docker.observer import LIVE, Observer, argument_batches
from replay.execute.sandbox.namespace.blueprint import CLOCK_FILE, CLOCK_SHIM

_PROBE_SECONDS = 1_000_000_000
_MOST_STAMPS = 256  # Each costs a process.


class Clock:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._clock_ns: int | None = None
        self.works = self._install()
        self._stamped_at = self._real_ns() if self.works else 0

    def added_to(self, environment: dict[str, str]) -> dict[str, str]:
        """Keeps any library that the image preloads for its own reasons."""
        preload = f"{CLOCK_SHIM} {environment.get('LD_PRELOAD', '')}".rstrip()
        return {**environment, "LD_PRELOAD": preload} if self.works else environment

    def begin_step(self, clock_ns: int) -> None:
        if self.works:
            self._clock_ns = clock_ns
            self._observer.run(_write(LIVE + CLOCK_FILE, pack_clock(clock_ns, self._real_ns())))

    def restamp(self, statuses: Collection[PathStatus], *, future_too: bool = False) -> set[str]:
        """Replace the real mtimes that the kernel gave since the last call. Returns those paths.

        They stay in their order, or `make` would miss an edit made after a build.
        """
        if self._clock_ns is None or not statuses:
            return set()
        start, self._stamped_at = self._stamped_at - TICK_NS, self._real_ns()
        window = range(start, self._stamped_at + TICK_NS)
        if future_too:
            window = range(min(start, self._clock_ns), sys.maxsize)
        found = {status.path: status.mtime_ns for status in statuses if status.mtime_ns in window}
        ranks = {mtime: rank for rank, mtime in enumerate(sorted(set(found.values())))}
        by_stamp = defaultdict(list)
        for path, mtime in found.items():
            rank = ranks[mtime] * min(_MOST_STAMPS, len(ranks)) // len(ranks)
            by_stamp[self._clock_ns + rank].append(path)
        touches = [
            "touch -c -h -d @{}.{:09} {}".format(*divmod(stamp, 10**9), batch)
            for stamp, paths in by_stamp.items()
            for batch in argument_batches(paths)
        ]
        self._observer.run("\n".join([f"cd {LIVE} || exit", *touches]))
        return set(found)

    def _install(self) -> bool:
        """Try the shim on the observer's own `date`, and only then give it to the steps."""
        if not (shim := find_shim()):
            return False
        folder = posixpath.dirname(CLOCK_SHIM)
        script = [
            "set -e",
            "find / -prune -printf ''",  # What is stamped is listed again, with GNU find.
            f"mkdir {folder}",
            _write(CLOCK_SHIM, shim.read_bytes()),
            _write(CLOCK_FILE, pack_clock(_PROBE_SECONDS * 10**9, 0)),
            f'[ "$(LD_PRELOAD={CLOCK_SHIM} date +%s.%N 2>&1)" = {_PROBE_SECONDS}.000000000 ]',
            f": >{CLOCK_FILE}; chmod 666 {CLOCK_FILE}",  # Empty, it leaves the clock alone.
            f"cp -pR {folder} {LIVE}{folder}",
            "echo installed",
        ]
        return bool(self._observer.run("\n".join(script)))

    def _real_ns(self) -> int:
        """The engine's time, which need not be ours."""
        return int(self._observer.run("date +%s%N"))


def _write(path: str, data: bytes) -> str:
    """In place, since running programs have the clock's file mapped."""
    escaped = "".join(f"\\{byte:03o}" for byte in data)
    return f"printf '{escaped}' 1<>{path}"
