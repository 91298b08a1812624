"""Ends a sandbox's processes when together they pass a limit.

It polls, because an ordinary user cannot count on a control group, and RLIMIT_NPROC, which holds an
ordinary user's fork bomb between polls, does not apply to root.
"""

import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress

from replay.execute.sandbox.namespace.walk import walk
from replay.execute.sandbox.protocol import Limit, Limits

_POLL_SECONDS = 0.05
_PAGE_BYTES = os.sysconf("SC_PAGESIZE")
_BLOCK_BYTES = 512
_RESERVED_DISK_BYTES = 128 << 20
_DISK_SLACK_BYTES = 1 << 20
_THREADS, _RESIDENT_PAGES = 17, 21  # In /proc/PID/stat, counted from after the name.
_FAVOURED = -10
_OWN_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss): +(\d+) kB", re.MULTILINE)


def favour(thread: int = 0) -> None:
    """Let a thread, but not its children, outrun a fork bomb. Only root may; only root needs to."""
    with suppress(OSError):
        os.sched_setscheduler(thread, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
        os.setpriority(os.PRIO_PROCESS, thread, _FAVOURED)


class ResourceGuard:
    def __init__(self, limits: Limits, root: int, state: str) -> None:
        self._limits = limits
        self._proc = f"/proc/self/fd/{root}/proc"
        self._state = state
        self._passed: set[Limit] = set()
        self._reserve = min(_RESERVED_DISK_BYTES, shutil.disk_usage(state).total // 10)
        self.count_disk_from_now()

    def count_disk_from_now(self) -> None:
        self._counted_from = time.time_ns()
        self._used_bytes = 0
        self._allowed_bytes = self._limits.disk_bytes
        self._free_bytes = shutil.disk_usage(self._state).free

    def take_gaps(self) -> list[str]:
        passed, self._passed = self._passed, set()
        return [f"all processes were ended at the limit on {limit}" for limit in sorted(passed)]

    def run(self, stop: Callable[[Limit], None]) -> None:
        favour()
        while True:
            time.sleep(_POLL_SECONDS)
            with suppress(OSError):
                if limit := self._passed_limit():
                    self._passed.add(limit)
                    stop(limit)

    def _passed_limit(self) -> Limit | None:
        pids = [name for name in os.listdir(self._proc) if name.isdigit() and name != "1"]
        if len(pids) > self._limits.processes:
            return "processes"
        rows = [row for pid in pids if (row := self._read(pid, "stat").rpartition(b")")[2].split())]
        if sum(int(row[_THREADS]) for row in rows) > self._limits.processes:
            return "processes"
        # Resident sizes are cheap to read, but count shared pages many times over.
        resident = sum(int(row[_RESIDENT_PAGES]) for row in rows) * _PAGE_BYTES
        allowed = self._limits.memory_bytes
        if resident > allowed and sum(map(self._own_bytes, pids)) > allowed:
            return "memory"
        return "disk" if pids and self._fills_disk() else None

    def _own_bytes(self, pid: str) -> int:
        return sum(map(int, _OWN_SHARE.findall(self._read(pid, "smaps_rollup")))) << 10

    def _read(self, pid: str, name: str) -> bytes:
        with suppress(OSError), open(f"{self._proc}/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
        return b""

    def _fills_disk(self) -> bool:
        """Free space says when it is worth counting: others write to the same disk."""
        free = shutil.disk_usage(self._state).free
        self._free_bytes = max(self._free_bytes, free)
        lost = self._free_bytes - free
        is_low = free < self._reserve and lost > _DISK_SLACK_BYTES
        if not is_low and self._used_bytes + lost <= self._allowed_bytes:
            return False
        earlier, self._used_bytes, self._free_bytes = self._used_bytes, self._disk_usage(), free
        if self._used_bytes <= (earlier + _DISK_SLACK_BYTES if is_low else self._allowed_bytes):
            return False
        # Later steps must be able to run, if only to make room.
        self._allowed_bytes = max(self._allowed_bytes, self._used_bytes + _DISK_SLACK_BYTES)
        return True

    def _disk_usage(self) -> int:
        blocks = {
            status.st_ino: status.st_blocks
            for _, status in walk(self._state)
            if status.st_ctime_ns >= self._counted_from
        }
        return sum(blocks.values()) * _BLOCK_BYTES
