"""Lines of JSON to and from one of our own small programs inside a sandbox."""

import base64
import json
import zlib
from importlib.resources import files
from typing import Any

from replay.agents.importers.fields import Fields, parse_object
from replay.execute.sandbox.protocol import Command, Sandbox

_POLL_SECONDS = 0.02
_MARK = b"@@"
_LONGEST_MESSAGE = 64 << 20


def install(sandbox: Sandbox, name: str) -> str:
    """Puts a file of `inside/` where it is no part of the state, and returns its path."""
    path = f"{sandbox.scratch}/{name}"
    sandbox.write_file(path, (files("replay.evaluation.inside") / name).read_bytes())
    return path


class Pipe:
    def __init__(self, sandbox: Sandbox, argv: tuple[str, ...], cwd: str) -> None:
        self._process = sandbox.start(Command(argv, cwd, interactive=True))
        self._held = b""
        self.exit_code: int | None = None
        self.last_line = ""
        """Of its other output, which is where an error shows."""

    def receive(self) -> list[Fields]:
        """What has come by now, after a short wait."""
        outcome = self._process.wait(_POLL_SECONDS)
        self.exit_code = outcome.exit_code
        *lines, self._held = (self._held + outcome.output).split(b"\n")
        for line in lines:
            if line.strip() and not line.startswith(_MARK):
                self.last_line = line.decode(errors="replace").strip()
        return [_decode(line.removeprefix(_MARK)) for line in lines if line.startswith(_MARK)]

    def send(self, message: dict[str, Any]) -> None:
        self._process.send(json.dumps(message).encode() + b"\n")


def _decode(line: bytes) -> Fields:
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(line), _LONGEST_MESSAGE)
    except (ValueError, zlib.error):
        return Fields()
    return parse_object(text.decode(errors="replace"))
