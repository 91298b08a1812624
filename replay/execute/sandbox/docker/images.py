"""Finds, pulls and builds the image that a replay runs in."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException, NotFound

from replay.execute.sandbox.docker.engine import connect, engine_errors
from replay.execute.sandbox.protocol import SandboxUnavailable
from snapshot.errors import UserError

DEFAULT_IMAGE = "python:3.11-bookworm"

_BUILD_LOG_LINES = 15
_NETWORK_VARIABLE = "REPLAY_BUILD_NETWORK"


@dataclass(frozen=True)
class Image:
    name: str
    id: str
    """Unlike the name, it cannot come to mean another image in the middle of a run."""
    environment: dict[str, str]


def find_image(api: docker.APIClient, name: str | None) -> Image:
    """The named image or else the default one, pulled if the engine lacks it."""
    name = name or os.environ.get("REPLAY_IMAGE") or DEFAULT_IMAGE
    inspect: Callable[[str], dict[str, Any]] = api.inspect_image
    with engine_errors(f"look up the image {name}"):
        try:
            details = inspect(name)
        except NotFound:
            _pull(api, name)
            details = inspect(name)
    settings = (details.get("Config") or {}).get("Env") or []
    return Image(name, details["Id"], dict(pair.partition("=")[::2] for pair in settings))


def has_image(name: str) -> bool:
    return bool(image_id(name))


def image_id(name: str) -> str:
    """Empty if the engine lacks the image, or there is no engine."""
    try:
        with closing(connect()) as api, engine_errors(f"look up the image {name}"):
            inspect: Callable[[str], dict[str, Any]] = api.inspect_image
            return str(inspect(name)["Id"])
    except UserError:
        return ""


def _pull(api: docker.APIClient, name: str) -> None:
    try:
        # A pull that fails halfway says so in the stream, under status 200.
        for event in api.pull(name, stream=True, decode=True):
            if failure := failure_in(event):
                raise DockerException(failure)
    except DockerException as error:
        reason = getattr(error, "explanation", error)
        raise SandboxUnavailable(
            f"the Docker image {name} is not here and could not be pulled ({reason}). "
            "Load or build it, or name another with --image or REPLAY_IMAGE."
        ) from error


def failure_in(event: dict[str, Any]) -> str | None:
    """The API has deprecated an event's `error` for `errorDetail`, and means to drop it."""
    failure: str | None = event.get("errorDetail", {}).get("message") or event.get("error")
    return failure


def build_network() -> str:
    """A Dockerfile's commands may be a stranger's, so by default they get no network."""
    return os.environ.get(_NETWORK_VARIABLE) or "none"


def failed_build(dockerfile: Path, detail: str) -> UserError:
    advice = (
        " It was built with no network. If it needs one and you trust it, "
        f"set {_NETWORK_VARIABLE}=default."
    )
    return UserError(f"{dockerfile} does not build.{advice * (build_network() == 'none')} {detail}")


def build_image(dockerfile: Path) -> str:
    """Build with the file's folder as the context, and return the image's id."""
    if not dockerfile.is_file():
        raise UserError(f"there is no Dockerfile at {dockerfile}")
    log: deque[str] = deque(maxlen=_BUILD_LOG_LINES)
    image = ""
    with closing(connect()) as api, engine_errors(f"build {dockerfile}"):
        events = api.build(
            path=str(dockerfile.parent),
            dockerfile=dockerfile.name,
            network_mode=build_network(),
            rm=True,
            forcerm=True,
            decode=True,
        )
        for event in events:
            log.extend(event.get("stream", "").strip().splitlines())
            if failure := failure_in(event):
                raise failed_build(dockerfile, "\n".join([failure, *log]))
            image = event.get("aux", {}).get("ID", image)
    if not image:
        raise UserError(f"{dockerfile} built no image")
    return image
