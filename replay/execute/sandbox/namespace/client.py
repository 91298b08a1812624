"""The caller's side of a namespace sandbox."""

import errno
import os
import pickle
import posixpath
import socket
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from classifiers.facts import Request
from replay.execute.sandbox.clock_shim import find_shim
from replay.execute.sandbox.environment import fixed_environment
from replay.execute.sandbox.namespace import linux
from replay.execute.sandbox.namespace.blueprint import (
    AUTHORITY_FILE,
    CLOCK_SHIM,
    KERNEL_FOLDERS,
    SCRATCH,
    SYSTEM_FOLDERS,
    Blueprint,
)
from replay.execute.sandbox.namespace.channel import Channel, Closed, unpack_delta
from replay.execute.sandbox.namespace.state_folder import choose_parent
from replay.execute.sandbox.namespace.toolchains import Toolchains, find_toolchains
from replay.execute.sandbox.namespace.zygote import new_supervisor
from replay.execute.sandbox.protocol import (
    Abilities,
    Command,
    CommandResult,
    Effects,
    Running,
    SandboxSpec,
    SandboxUnavailable,
)
from replay.execute.sandbox.terminal import relay
from snapshot import paths
from snapshot.content import Content
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.paths import Layout
from snapshot.store import Store
from snapshot.tree import Tree

_CANNOT_START = "the namespace sandbox cannot start: "
_WAY_OUT = (
    "It needs Linux 5.11 or later with user namespaces, which Ubuntu and containers restrict. "
    "Use --backend docker, or run as root, or on Ubuntu allow them with "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
)
_TRUST_VARIABLES = (
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
)
# Seeing uid 0, tar would try to restore owners, and fail where the agent's did not.
_WITHOUT_CHOWN = {"TAR_OPTIONS": "--no-same-owner"}
# No registry will ever answer, and npm would wait over a minute to learn that.
_WITHOUT_RETRIES = {"npm_config_fetch_retries": "0", "PIP_RETRIES": "0", "CARGO_NET_RETRY": "0"}


def probe() -> str | None:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        try:
            NamespaceSandbox(SandboxSpec(Layout("/home/dev/project", "/home/dev"), store)).close()
        except UserError as error:
            return str(error).removeprefix(_CANNOT_START)
    return None


class NamespaceSandbox:
    """Runs on this machine's system folders, whatever image the spec names."""

    scratch = SCRATCH

    def __init__(self, spec: SandboxSpec) -> None:
        if linux.MACHINE not in linux.MACHINES:
            raise SandboxUnavailable(f"{_CANNOT_START}it does not support {linux.MACHINE}")
        self._store = spec.store
        self._closed = False
        self._next_pid: int | None = None
        self._layout = Layout(_place(spec.layout.workspace), _place(spec.layout.home))
        self._supervisor, self._init = new_supervisor()
        try:
            self._open(spec)
        except BaseException:
            self.close()
            raise

    def _open(self, spec: SandboxSpec) -> None:
        # Loaded only now, while the zygote is starting too.
        from replay.execute.sandbox.namespace.authority import own_authority

        authority = own_authority()
        toolchains = (
            find_toolchains(os.environ, spec.interpreters) if spec.toolchains else Toolchains()
        )
        state_parent = choose_parent(apart_from=spec.layout.workspace if spec.in_place else None)
        plan = Blueprint(
            self._layout,
            {_place(place): _source(folder) for place, folder in spec.folders.items()},
            toolchains.folders,
            spec.privileged,
            spec.limits,
            state_parent,
            find_shim(),
            authority.certificate,
            authority.key,
            # No layer of an overlay may lie within another.
            tuple(place for place in spec.in_place if not paths.is_within(state_parent, place)),
            spec.knows_workspace,
        )
        try:
            is_root, supervised, has_device = self._ask(
                self._supervisor, "open", pickle.dumps(plan)
            )
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT) and error.filename != "unshare":
                raise UserError(f"no room for a sandbox in {plan.state_parent}") from error
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
            raise SandboxUnavailable(f"{_CANNOT_START}{cause}. {_WAY_OUT}") from error
        self.abilities = Abilities(
            "namespace",
            sees_requests=supervised,
            sees_reads=True,
            fixes_clock=plan.clock_shim is not None,
            is_root=is_root,
            fixes_randomness=supervised and has_device,
        )
        self.environment: Mapping[str, str] = {
            **fixed_environment(spec.layout),
            **dict.fromkeys(_TRUST_VARIABLES, AUTHORITY_FILE),
            **({"LD_PRELOAD": CLOCK_SHIM} if plan.clock_shim else {}),
            **({} if spec.privileged and is_root else _WITHOUT_CHOWN),
            **(_WITHOUT_RETRIES if spec.toolchains else {}),
            **toolchains.environment,
            **spec.environment,
        }

    def begin_step(self, clock: float, seed: int) -> None:
        self._ask(self._supervisor, "begin_step", round(clock * 1e6) * 1000, str(seed))
        # Whatever earlier steps started, this one's ids are the same. All lie below any pid_max.
        self._next_pid = 1000 + seed % 300 * 100

    def start(self, command: Command) -> "_Process":
        environment = {**self.environment, **command.environment}
        arguments = (command.argv, command.cwd, environment, command.interactive, command.tty)
        index = self._ask(self._init, "start", *arguments, self._next_pid)
        self._next_pid = None
        return _Process(lambda method, *more: self._ask(self._init, method, index, *more))

    def running(self) -> list[Running]:
        return [Running.of(*row) for row in self._ask(self._init, "running")]

    def end_step(self) -> Effects:
        delta, requests, *rest = self._ask(self._supervisor, "end_step")
        return Effects(unpack_delta(delta), tuple(Request(*row) for row in requests), *rest)

    def baseline(self) -> Tree:
        return Tree.from_blobs(self._ask(self._supervisor, "baseline"))

    def watch_reads(self, keys: Iterable[str]) -> None:
        self._ask(self._supervisor, "watch_reads", [self._layout.absolute(key) for key in keys])

    def apply(self, delta: Delta, content: Content) -> None:
        for key in delta:
            if not paths.is_valid(key):
                raise UserError(f"refusing to write {key!r}: it is not a plain path")
        absolute = {self._layout.absolute(key): change for key, change in delta.items()}
        self._ask(self._init, "apply", absolute, meanwhile=content.get)

    def read_file(self, path: str) -> bytes:
        data: bytes = self._ask(self._init, "read_file", path)
        return data

    def write_file(self, path: str, data: bytes, new_mode: int = 0o644) -> None:
        self._ask(self._init, "write_file", path, data, new_mode)

    def remove_file(self, path: str) -> None:
        self._ask(self._init, "remove_file", path)

    def interact(self, command: Command) -> int:
        return relay(self.start(replace(command, interactive=True, tty=True)))

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):
            self._supervisor.socket.shutdown(socket.SHUT_WR)
            while self._supervisor.socket.recv(1 << 20):
                pass
        self._supervisor.close()
        self._init.close()

    def _ask(
        self, channel: Channel, *request: object, meanwhile: Callable[[Any], object] | None = None
    ) -> Any:
        if self._closed:
            raise UserError("the sandbox has been closed")
        try:
            return channel.request(*request, meanwhile=meanwhile or self._keep)
        except Closed:
            raise UserError("the sandbox ended unexpectedly: was it killed?") from None
        finally:
            # After Ctrl-C or a full store, this reply would be taken for the next request's.
            if channel.awaits_result:
                self.close()

    def _keep(self, contents: Iterable[bytes]) -> None:
        for data in contents:
            self._store.put(data)


class _Process:
    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask

    def wait(self, seconds: float) -> CommandResult:
        return CommandResult(*self._ask("wait", seconds))

    def send(self, data: bytes) -> None:
        self._ask("send", data)

    def kill(self) -> None:
        with suppress(UserError):  # It has ended with its sandbox.
            self._ask("kill")

    def resize(self, columns: int, lines: int) -> None:
        self._ask("resize", columns, lines)


def _place(path: str) -> str:
    """Where a folder that is to appear at `path` really lies: /lib may be a link to /usr/lib."""
    place = "/" + posixpath.normpath(path).lstrip("/")
    if not posixpath.isabs(path) or "\0" in path:
        raise UserError(f"a folder cannot appear at {path!r}: give an absolute path")
    is_kernels = any(paths.is_within(place, folder) for folder in KERNEL_FOLDERS)
    if is_kernels and not paths.is_within(place, "/dev/shm"):
        raise UserError(f"a folder cannot appear at {path}, which is the kernel's")
    for folder in SYSTEM_FOLDERS:
        if paths.is_within(place, folder) and os.path.islink(folder):
            return os.path.realpath(folder) + place.removeprefix(folder)
    return place


def _source(folder: Path) -> Path:
    if not folder.is_dir():
        raise UserError(f"cannot copy {folder} into the sandbox: it is not a folder")
    return folder.resolve()
