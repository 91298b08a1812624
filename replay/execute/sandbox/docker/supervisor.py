"""Notices when the steps hit a limit, and ends their processes from outside."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable

from replay.execute.sandbox.docker.observer import LIVE, Observer
from replay.execute.sandbox.protocol import Limit, Limits, Running

# Control groups v1 and v2 keep the same counters in different files.
_READ_COUNTERS = f"""
cd {LIVE}/sys/fs/cgroup && cat memory/memory.oom_control pids/pids.events pids.events
while read -r name count; do [ "$name" = oom_kill ] && echo "$name $count"; done <memory.events
"""
_LIST_PROCESSES = r"""
cat /proc/$$/stat
for process in /proc/[0-9]*; do printf '\0\0PROCESS '; cat $process/stat $process/cmdline; done
"""
_COUNTERS: dict[bytes, Limit] = {b"oom_kill": "memory", b"max": "processes"}

_DISK_CHECK_SECONDS = 0.5
_PAUSE_PER_DISK_CHECK = 4  # A check lists the container, so it gets a fifth of the time at most.
_KILL_ROUNDS = 20


class ContainerSupervisor:
    def __init__(self, observer: Observer, limits: Limits, grown_bytes: Callable[[], int]) -> None:
        self._observer = observer
        self._grown_bytes = grown_bytes
        self._disk_limit = limits.disk_bytes
        self._disk_seen = 0
        self._next_disk_check = 0.0
        self._hits: Counter[Limit] = Counter()

    def refused(self) -> Limit | None:
        """The limit that the kernel has enforced since the previous call."""
        hits: Counter[Limit] = Counter()
        for line in self._observer.run(_READ_COUNTERS).splitlines():
            name, _, count = line.partition(b" ")
            if name in _COUNTERS:
                hits[_COUNTERS[name]] = int(count)
        new, self._hits = hits - self._hits, hits
        return next(iter(new), None)

    def is_filling_disk(self) -> bool:
        """Few storage drivers have quotas. A step that only cleans up is left alone."""
        started = time.monotonic()
        if started < self._next_disk_check:
            return False
        earlier, self._disk_seen = self._disk_seen, self._grown_bytes()
        now = time.monotonic()
        pause = max(_DISK_CHECK_SECONDS, (now - started) * _PAUSE_PER_DISK_CHECK)
        self._next_disk_check = now + pause
        return self._disk_seen > max(self._disk_limit, earlier)

    def running(self) -> list[Running]:
        """Without process 1's session and the observer's own."""
        own, *rows = self._observer.run(_LIST_PROCESSES).split(b"\0\0PROCESS ")
        found = []
        for row in rows:
            status, _, command_line = row.partition(b"\n")
            if command_line and (session := _session_in(status)) not in (1, _session_in(own)):
                found.append(Running.of(session, command_line))
        return found

    def kill_session(self, leader: int) -> None:
        """End a session's processes, and those that they started in sessions of their own."""
        sessions = {leader}
        for _ in range(_KILL_ROUNDS):
            if not (groups := self._process_groups(sessions)):
                return
            # A signal to a group reaches all of it at once, however fast it forks.
            self._observer.run("; ".join(f"kill -KILL -{group}" for group in groups))

    def _process_groups(self, sessions: set[int]) -> set[int]:
        """Those of the sessions' live members and descendants, whose sessions are added."""
        children: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        pending: list[tuple[int, int, int]] = []
        for line in self._observer.run("cat /proc/[0-9]*/stat").splitlines():
            pid, fields = line.partition(b" ")[0], line.rpartition(b")")[2].split()
            if pid.isdigit() and len(fields) > 3 and fields[0] not in (b"Z", b"X"):
                parent, group, session = map(int, fields[1:4])
                family = pending if session in sessions else children[parent]
                family.append((int(pid), group, session))
        groups = set()
        while pending:
            member, group, session = pending.pop()
            groups.add(group)
            sessions.add(session)
            pending += children.pop(member, [])
        return groups - {0, 1}


def _session_in(status: bytes) -> int:
    fields = status.rpartition(b")")[2].split()
    return int(fields[3]) if len(fields) > 3 and fields[3].isdigit() else -1
