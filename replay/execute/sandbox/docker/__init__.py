"""The sandbox backend that replays inside a Docker image."""

from replay.execute.sandbox.docker.engine import probe
from replay.execute.sandbox.docker.images import build_image
from replay.execute.sandbox.docker.sandbox import DockerSandbox

__all__ = ["DockerSandbox", "build_image", "probe"]
