"""Runs steps where they cannot touch the machine, and reports what they did."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from replay.execute.sandbox.protocol import Sandbox, SandboxSpec, SandboxUnavailable
from snapshot.errors import UserError

_NOT_LINUX = "it needs Linux; use --backend docker"


@contextmanager
def open_sandbox(spec: SandboxSpec, backend: str = "auto") -> Iterator[Sandbox]:
    """`auto` is Docker where an image is named, else namespaces, else Docker."""
    sandbox = _start(spec, backend)
    try:
        yield sandbox
    finally:
        sandbox.close()


def probe_backends() -> dict[str, str | None]:
    """For each backend, None if it works here, else why not."""
    from replay.execute.sandbox import docker

    return {"namespace": probe_namespace(), "docker": docker.probe()}


def _start(spec: SandboxSpec, backend: str) -> Sandbox:
    if backend not in ("auto", "namespace", "docker"):
        raise UserError(f"unknown backend {backend!r}; choose auto, namespace or docker")
    if backend == "namespace":
        return _start_namespace(spec)
    if backend == "docker" or spec.image:
        return _start_docker(spec)
    try:
        return _start_namespace(spec)
    except SandboxUnavailable as first:
        try:
            return _start_docker(spec)
        except UserError as second:
            raise SandboxUnavailable(f"{first}\nNor can Docker stand in: {second}") from None


# Each backend is imported on use: one needs Linux, and the other's SDK is slow to load.


def _start_namespace(spec: SandboxSpec) -> Sandbox:
    if sys.platform != "linux":
        raise SandboxUnavailable(f"the namespace sandbox cannot start: {_NOT_LINUX}")
    from replay.execute.sandbox.namespace.client import NamespaceSandbox

    return NamespaceSandbox(spec)


def probe_namespace() -> str | None:
    if sys.platform != "linux":
        return _NOT_LINUX
    from replay.execute.sandbox.namespace.client import probe

    return probe()


def _start_docker(spec: SandboxSpec) -> Sandbox:
    from replay.execute.sandbox.docker import DockerSandbox

    return DockerSandbox(spec)
