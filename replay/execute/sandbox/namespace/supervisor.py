"""The process that stays outside a sandbox: it builds it, watches it, and removes it."""

import fcntl
import hashlib
import os
import pickle
import select
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple

from replay.execute.sandbox.clock_shim import pack_clock
from replay.execute.sandbox.namespace import random_device, seccomp
from replay.execute.sandbox.namespace.blueprint import CLOCK_FILE, Blueprint
from replay.execute.sandbox.namespace.changes import Changes, key_of, keyed_blobs
from replay.execute.sandbox.namespace.channel import Channel, Closed
from replay.execute.sandbox.namespace.disk import Disk
from replay.execute.sandbox.namespace.guard import ResourceGuard, favour
from replay.execute.sandbox.namespace.launch import isolate_supervisor, launch
from replay.execute.sandbox.namespace.mounts import prepare_dev
from replay.execute.sandbox.namespace.randomness import Randomness
from replay.execute.sandbox.namespace.reads import Reads
from replay.execute.sandbox.namespace.sink import Sink
from replay.execute.sandbox.namespace.state_folder import state_folder
from replay.execute.sandbox.namespace.threads import in_background

_BATCH_BYTES = 2 << 20


def keep(caller: Channel, caller_to_init: Channel) -> None:
    """The caller learns that all is removed when its channel closes."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with closing(caller), ExitStack() as cleanup, _until_hang_up(caller):
        supervisor = Supervisor(caller, caller_to_init, cleanup)
        while True:
            caller.serve_one(supervisor)


@contextmanager
def _until_hang_up(caller: Channel) -> Iterator[None]:
    """Raises `Closed`, once, even in the middle of a long copy or scan."""
    hang_up = select.poll()
    hang_up.register(caller.socket, select.POLLRDHUP)
    armed = True

    def on_signal(number: int, _: object) -> None:
        nonlocal armed
        if armed and (number == signal.SIGTERM or hang_up.poll(0)):
            armed = False
            raise Closed

    for number in (signal.SIGIO, signal.SIGTERM):
        signal.signal(number, on_signal)
    fcntl.fcntl(caller.socket, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(caller.socket, fcntl.F_SETFL, os.O_ASYNC)
    try:
        yield
    finally:
        armed = False


class Supervisor:
    """The public methods are the caller's requests. `open` comes first."""

    def __init__(self, caller: Channel, caller_to_init: Channel, cleanup: ExitStack) -> None:
        self._caller = caller
        self._caller_to_init = caller_to_init
        self._cleanup = cleanup
        self._content = _ContentForCaller(caller)
        self._randomness = Randomness()
        self._clock_ns: int | None = None

    def open(self, pickled_plan: bytes) -> tuple[bool, bool, bool]:
        """Says whether it is root, answers system calls, and serves the random device."""
        plan: Blueprint = pickle.loads(pickled_plan)
        self._layout = plan.layout
        is_root = isolate_supervisor()
        state = self._cleanup.enter_context(state_folder(plan.state_parent))
        self._disk = Disk(state, plan, is_root=is_root)
        self._disk.build()
        prepare_dev(state, plan)
        self._clock = os.open(state + CLOCK_FILE, os.O_WRONLY)
        self._set_clock(time.time_ns())  # Takes its room now: a step may fill the disk.
        inside = launch(self._disk, plan, self._caller_to_init)
        self._cleanup.callback(inside.end)
        # Threads come only now: a fork would copy the locks that they hold.
        self._guard = ResourceGuard(plan.limits, inside.root, state)
        in_background(self._guard.run, inside.stop_steps)
        favour(inside.pid)
        self._sink = Sink(plan.authority_key)
        if inside.system_calls is not None:
            handlers = {
                "getrandom": self._randomness.getrandom,
                "connect": self._sink.on_connect,
                "sendto": self._sink.on_sendto,
            }
            in_background(seccomp.supervise, inside.system_calls, handlers)
        if inside.random_device is not None:
            in_background(random_device.serve, inside.random_device, self._randomness)
        self._reads = Reads(inside.root)
        self._changes = Changes(self._disk, self._content)
        return is_root, inside.system_calls is not None, inside.random_device is not None

    def begin_step(self, clock_ns: int, seed: str) -> None:
        self._clock_ns = clock_ns
        self._randomness.reseed(int(seed))
        self._set_clock(clock_ns)

    def baseline(self) -> dict[str, bytes]:
        tree = self._changes.baseline(self._clock_ns)
        self._guard.count_disk_from_now()
        self._sink.take()
        self._reads.follow(tree)
        self._reads.discard()
        self._content.flush()
        return keyed_blobs(tree, self._layout)

    def watch_reads(self, chosen: Sequence[str]) -> None:
        self._reads.watch(chosen)

    def end_step(self) -> tuple[object, ...]:
        requests, gaps = self._sink.take()
        reads, unseen_reads = self._reads.take()
        delta = self._changes.capture(self._clock_ns)
        self._reads.follow(delta)
        self._reads.discard()
        self._content.flush()
        gaps += [*self._disk.gaps, *unseen_reads, *self._guard.take_gaps()]
        self._disk.gaps.clear()
        for path, reason in sorted(self._changes.unreadable.items()):
            gaps.append(f"{self._key(path)} could not be read: {reason}")
        return (
            {self._key(path): change for path, change in delta.items()},
            [astuple(request) for request in requests],
            [self._key(path) for path in reads],
            gaps,
            [self._key(path) for path in self._changes.replaced],
        )

    def _set_clock(self, clock_ns: int) -> None:
        os.pwrite(self._clock, pack_clock(clock_ns, time.time_ns()), 0)

    def _key(self, path: str) -> str:
        return key_of(path, self._layout)


class _ContentForCaller:
    """Passes content on in batches, for the caller to store."""

    def __init__(self, caller: Channel) -> None:
        self._caller = caller
        self._batch: dict[bytes, bytes] = {}
        self._batch_bytes = 0
        self._sent: set[bytes] = set()

    def get(self, digest: bytes) -> bytes | None:
        return self._batch.get(digest)

    def put(self, data: bytes) -> bytes:
        digest = hashlib.sha256(data).digest()
        if digest not in self._sent:
            self._sent.add(digest)
            self._batch[digest] = data
            self._batch_bytes += len(data)
            if self._batch_bytes > _BATCH_BYTES:
                self.flush()
        return digest

    def flush(self) -> None:
        if self._batch:
            self._caller.send("notice", list(self._batch.values()))
            self._batch, self._batch_bytes = {}, 0
