"""Starts the two containers of a sandbox, and sees that neither outlives this process."""

import os
import socket
from contextlib import ExitStack, suppress
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.types import LogConfig, Ulimit
from requests import RequestException

from replay.execute.sandbox.docker.engine import engine_errors
from replay.execute.sandbox.docker.images import Image
from replay.execute.sandbox.docker.stream import Stream
from replay.execute.sandbox.environment import HOST_NAME
from replay.execute.sandbox.protocol import SandboxSpec, SandboxUnavailable

SHELL = "/bin/sh"
SCRATCH = "/dev/replay"
OWNER_LABEL = "agent-replay.owner"

_ROOT_CAPABILITIES = [
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETUID",
]
_REMOVAL_SECONDS = 60
_LIMIT_FIELDS = {"Memory": "memory", "PidsLimit": "processes"}

# Process 1 ends, and takes every other process with it, when its input closes: that is, when we do.
# It reads in a child because only `wait` reaps orphans, and replaces one that a step kills.
_INIT = "exec 3<&0; until (read -r line <&3; exit 0) & wait $!; do :; done"


class Container:
    """Runs for as long as `stream`, its standard input, stays open."""

    def __init__(
        self, api: docker.APIClient, image: Image, argv: list[str], **host_config: Any
    ) -> None:
        with engine_errors(f"start {SHELL} in the image {image.name}"), ExitStack() as cleanup:
            self.id: str = api.create_container(
                image.id,
                entrypoint=argv,
                hostname=HOST_NAME,
                user="0:0",
                working_dir="/",
                stdin_open=True,  # Without `detach`, the SDK adds StdinOnce.
                network_disabled=True,  # Keeps /etc/hosts an ordinary file instead of a mount.
                use_config_proxy=False,  # The user's proxy settings may hold passwords.
                healthcheck={"test": ["NONE"]},
                labels={OWNER_LABEL: f"{os.getpid()}@{_machine()}"},
                host_config=api.create_host_config(
                    auto_remove=True,
                    init=False,
                    network_mode="none",
                    cap_drop=["ALL"],
                    security_opt=["no-new-privileges"],
                    log_config=LogConfig(type="none"),
                    **host_config,
                ),
            )["Id"]
            cleanup.callback(_remove, api, self.id)
            wanted = dict.fromkeys(["stdin", "stdout", "stderr", "stream"], 1)
            self.stream = Stream(api.attach_socket(self.id, wanted))
            cleanup.callback(self.stream.close)
            api.start(self.id)
            self._cleanup = cleanup.pop_all()

    def remove(self) -> None:
        self._cleanup.close()


def start_workload(api: docker.APIClient, image: Image, spec: SandboxSpec) -> Container:
    """The container that the steps run in."""
    limits = spec.limits
    return Container(
        api,
        image,
        [SHELL, "-c", _INIT],
        cap_add=_ROOT_CAPABILITIES if spec.privileged else [],
        tmpfs={SCRATCH: "exec,mode=1777"},
        mem_limit=limits.memory_bytes,
        memswap_limit=limits.memory_bytes,
        pids_limit=limits.processes,
        ulimits=[
            Ulimit(name="fsize", soft=limits.disk_bytes, hard=limits.disk_bytes),
            Ulimit(name="core", soft=0, hard=0),
        ],
    )


def require_limits(api: docker.APIClient, workload: Container) -> None:
    """An engine that cannot enforce a limit drops it, and starts the container all the same."""
    with engine_errors("inspect the container"):
        kept = api.inspect_container(workload.id)["HostConfig"]
    if lost := [what for field, what in _LIMIT_FIELDS.items() if not kept.get(field)]:
        raise SandboxUnavailable(
            f"this Docker engine cannot limit {' or '.join(lost)}, so a step could exhaust the "
            "machine. Give it the `memory` and `pids` control groups; `docker info` says what "
            "is missing."
        )


def start_observer(api: docker.APIClient, image: Image, workload: Container) -> Container:
    """A shell in an untouched copy of the image, which sees the workload's files and processes.

    SYS_PTRACE opens /proc/1/root to it. Steps lack it, so the kernel closes the way back.
    """
    return Container(
        api,
        image,
        [SHELL],
        cap_add=[*_ROOT_CAPABILITIES, "SYS_PTRACE"],
        pid_mode=f"container:{workload.id}",
        read_only=True,
    )


def sweep(api: docker.APIClient) -> None:
    """Remove what a killed process on this machine created and did not get to start."""
    with engine_errors("list containers"):
        containers = api.containers(all=True, filters={"label": OWNER_LABEL})
    for container in containers:
        pid, _, machine = container["Labels"][OWNER_LABEL].partition("@")
        if machine == _machine() and pid.isdecimal() and not _is_alive(int(pid)):
            _remove(api, container["Id"])


def _remove(api: docker.APIClient, container: str) -> None:
    # Either it is gone already, or the engine is, and a later sweep will find it.
    with suppress(DockerException, RequestException):
        try:
            api.remove_container(container, v=True, force=True)
        except APIError as error:
            if error.status_code == 409:  # Automatic removal is under way.
                api.wait(container, timeout=_REMOVAL_SECONDS, condition="removed")


def _machine() -> str:
    """Names the place in which our process id means something. An engine may serve several."""
    try:
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return socket.gethostname()


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
