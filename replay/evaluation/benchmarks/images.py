"""Builds a benchmark's image with the `docker` program, since many use BuildKit's syntax."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from replay.common.text_input import read_text
from replay.execute.keeping import mark_of, recipe
from snapshot.errors import UserError

_LOG_LINES = 4
_HERE_DOCUMENT = re.compile(r"<<-?[\"']?\w")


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
    if not done.returncode:
        return tag
    dockerfile = folder / "Dockerfile"
    if "parse error" in done.stdout and _HERE_DOCUMENT.search(read_text(dockerfile)):
        raise UserError(
            f"{dockerfile} has a here-document, which this Docker cannot read. It needs Docker 23 "
            "or later with the buildx plug-in. Or build it elsewhere, and load it as "
            f"{prebuilt or tag}."
        )
    lines = [line for line in done.stdout.splitlines() if line.strip()]
    raise failed_build(dockerfile, " / ".join(lines[-_LOG_LINES:]))
