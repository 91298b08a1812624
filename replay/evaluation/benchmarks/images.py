"""Builds a benchmark's image with the `docker` program, since many use BuildKit's syntax."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from replay.execute.keeping import mark_of, recipe
from snapshot.errors import UserError

_LOG_LINES = 4


def image_of(folder: Path, arguments: Mapping[str, str], prebuilt: str) -> str:
    """`prebuilt` serves if the engine has it. It is a stranger's choice, so it is never written."""
    from replay.execute.sandbox.docker.images import build_network, failed_build, has_image

    if prebuilt and has_image(prebuilt):
        return prebuilt
    tag = f"replay-task:{recipe(mark_of(folder), arguments)}"
    if has_image(tag):
        return tag
    if not shutil.which("docker"):
        raise UserError(f"Building {folder} needs the `docker` program.")
    options = [f"--build-arg={name}={value}" for name, value in arguments.items()]
    options.append(f"--network={build_network()}")
    done = subprocess.run(
        ["docker", "build", "--force-rm", *options, f"--tag={tag}", "."],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        last_lines = " / ".join(done.stdout.strip().splitlines()[-_LOG_LINES:])
        raise failed_build(folder / "Dockerfile", last_lines)
    return tag
