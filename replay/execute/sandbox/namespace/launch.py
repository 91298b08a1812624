"""Creates the namespaces, and init inside them."""

import fcntl
import os
import resource
import signal
import socket
import struct
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from replay.execute.sandbox.environment import HOST_NAME
from replay.execute.sandbox.namespace import linux, mounts, random_device, seccomp
from replay.execute.sandbox.namespace.blueprint import Blueprint
from replay.execute.sandbox.namespace.channel import Channel, Closed
from replay.execute.sandbox.namespace.disk import Disk
from replay.execute.sandbox.namespace.init import Init
from replay.execute.sandbox.namespace.rights import Rights
from replay.execute.sandbox.protocol import Limit

_SET_INTERFACE_FLAGS = 0x8914
_LOOPBACK_UP = struct.pack("16sH22x", b"lo", 0x1)


@dataclass(frozen=True)
class Inside:
    """The supervisor's hold on a running sandbox."""

    pid: int
    channel: Channel
    root: int
    """A descriptor of the root folder as steps see it."""
    system_calls: int | None
    random_device: int | None

    def stop_steps(self, limit: Limit) -> None:
        with suppress(Closed):
            self.channel.send(limit)

    def end(self) -> None:
        """Returns once every process inside has gone."""
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


def fork(work: Callable[[], object]) -> int:
    """Run `work` in a child that never returns into its parent's code."""
    if pid := os.fork():
        return pid
    try:
        work()
    except Closed:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def isolate_supervisor() -> bool:
    """Leave the machine's network, and gain power over the user's own files. Says if it is root."""
    uid, gid = os.geteuid(), os.getegid()
    flags = linux.CLONE_NEWNET | linux.CLONE_NEWIPC | linux.CLONE_NEWUTS
    try:
        linux.call("unshare", flags)
    except PermissionError:
        linux.call("unshare", flags | linux.CLONE_NEWUSER)
        linux.write_setting("/proc/self/setgroups", "deny")
        linux.write_setting("/proc/self/uid_map", f"0 {uid} 1")
        linux.write_setting("/proc/self/gid_map", f"0 {gid} 1")
    socket.sethostname(HOST_NAME)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, _LOOPBACK_UP)
    with suppress(OSError):
        linux.write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
    # Root of a container that maps one id has no more power than an ordinary user.
    return sum(count for _, count in _id_ranges("uid_map")) > 1


def launch(disk: Disk, plan: Blueprint, caller: Channel) -> Inside:
    """A process that has made a pid namespace can start no threads, so a launcher does that."""
    linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
    to_launcher, from_launcher = Channel.pair()
    to_init, from_init = Channel.pair()

    def run_launcher() -> None:
        to_launcher.close()
        from_launcher.answer(lambda: _launch(disk, plan, caller, from_init, from_launcher))

    launcher = fork(run_launcher)
    for theirs in (from_launcher, from_init, caller):
        theirs.close()
    try:
        pid = to_launcher.result(lambda _: _map_same_ids(launcher))
    finally:
        to_launcher.close()
        os.waitpid(launcher, 0)
    supervised = to_init.result()
    root, *rest = to_init.descriptors
    device = to_launcher.descriptors[0] if to_launcher.descriptors else None
    return Inside(pid, to_init, root, rest[0] if supervised else None, device)


def _id_ranges(name: str) -> list[tuple[int, int]]:
    rows = map(str.split, Path("/proc/self", name).read_text().splitlines())
    return [(int(first), int(count)) for first, _, count in rows]


def _map_same_ids(pid: int) -> None:
    for name in ("uid_map", "gid_map"):
        ranges = "".join(f"{first} {first} {count}\n" for first, count in _id_ranges(name))
        linux.write_setting(f"/proc/{pid}/{name}", ranges)


def _launch(disk: Disk, plan: Blueprint, caller: Channel, of_init: Channel, own: Channel) -> int:
    mounts.assemble(disk)
    if (device := random_device.mount(disk.root)) is not None:
        own.attach(device)
    # Entering a further user namespace locks the mounts made so far, and leaves root's steps
    # with no capability that counts on the machine.
    linux.call("unshare", linux.CLONE_NEWUSER | linux.CLONE_NEWNS | linux.CLONE_NEWPID)
    own.ask("map ids")
    return fork(lambda: _run_init(disk.root, plan, caller, of_init))


def _run_init(root: str, plan: Blueprint, caller: Channel, supervisor: Channel) -> None:
    _close_all_but(caller.socket.fileno(), supervisor.socket.fileno())
    ready: list[Init] = []

    def settle_in() -> bool:
        _set_process_state(plan)
        last_pid = mounts.move_in(root)
        null = os.open("/dev/null", os.O_RDWR)
        for standard in range(3):
            os.dup2(null, standard)
        rights = Rights(privileged=plan.privileged)
        ready.append(Init(caller, supervisor, plan, rights, last_pid))
        supervisor.attach(os.open("/", os.O_PATH))
        if (listener := seccomp.install_filter()) is not None:
            supervisor.attach(listener)
        return listener is not None

    supervisor.answer(settle_in)
    for init in ready:
        init.serve()


def _close_all_but(*kept: int) -> None:
    """Anything left open would lead out of the sandbox through /proc/self/fd."""
    for descriptor in {int(name) for name in os.listdir("/proc/self/fd")} - {0, 1, 2, *kept}:
        with suppress(OSError):  # That of the listing itself.
            os.close(descriptor)


def _set_process_state(plan: Blueprint) -> None:
    os.setsid()
    # Process 1 gets only those signals from inside that it has a handler for.
    for number in (signal.SIGINT, signal.SIGIO, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    linux.rename_process(b"init")
    with suppress(OSError):
        os.setgroups([])
    with suppress(OSError):
        linux.fix_addresses()
    with suppress(OSError):  # Should memory run out after all, the sandbox goes first.
        linux.write_setting("/proc/self/oom_score_adj", "1000")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # A lower limit is in force already.
        resource.setrlimit(resource.RLIMIT_FSIZE, (plan.limits.disk_bytes,) * 2)
    with suppress(ValueError):  # Above the limit itself, so that the guard gets to name the cause.
        resource.setrlimit(resource.RLIMIT_NPROC, (2 * plan.limits.processes,) * 2)
