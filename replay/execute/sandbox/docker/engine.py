"""The connection to the Docker engine, and its failures as messages for the user."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.utils import kwargs_from_env
from paramiko import SSHException
from requests import RequestException

from replay.execute.sandbox.protocol import SandboxUnavailable

SILENCE_SECONDS = 600
"""How long the engine may stay silent. Unpacking a large workspace takes minutes."""

_PROBE_SECONDS = 10


def probe() -> str | None:
    """Why this backend cannot work here, or None if it can."""
    try:
        connect().close()
    except SandboxUnavailable as error:
        return str(error)
    return None


def connect() -> docker.APIClient:
    """The engine that the `docker` command would use."""
    try:
        api = docker.APIClient(version="auto", timeout=_PROBE_SECONDS, **_address())
        system = api.version().get("Os")
    except (DockerException, RequestException, SSHException, OSError, ValueError) as error:
        raise SandboxUnavailable(
            f"no Docker engine answers ({error}). Start one, or point DOCKER_HOST at one."
        ) from error
    if system != "linux":
        api.close()
        raise SandboxUnavailable(f"the Docker engine runs {system} containers. Switch it to Linux.")
    api.timeout = SILENCE_SECONDS
    return api


def _address() -> dict[str, Any]:
    if os.environ.get("DOCKER_HOST"):
        return dict(kwargs_from_env())
    # Docker Desktop, Colima and rootless engines announce themselves only through a context.
    try:
        context = docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
    except Exception as error:  # The SDK raises a bare Exception for a damaged context file.
        raise DockerException(f"the current context cannot be read: {error}") from error
    if context is None:
        raise DockerException("the current context does not exist")
    return {"base_url": context.Host, "tls": context.TLSConfig}


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, RequestException, SSHException) as error:
        reason = error.explanation if isinstance(error, APIError) else error
        raise SandboxUnavailable(f"Docker could not {doing}: {reason}") from error
