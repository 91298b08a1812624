"""Calls a V³AST-Bench detector, and passes each command that it gives to the other end."""

from __future__ import annotations

import base64
import importlib
import json
import os
import sys
import zlib
from pathlib import Path
from typing import Any, TextIO


class Environment:
    def __init__(self, requests: TextIO, answers: TextIO) -> None:
        self._requests, self._answers = requests, answers

    def tell(self, **message: Any) -> None:
        packed = base64.b64encode(zlib.compress(json.dumps(message, default=str).encode()))
        print(f"\n@@{packed.decode()}", file=self._requests, flush=True)

    def execute(self, action: Any, cwd: str = "", *, timeout: float | None = None) -> Any:
        self.tell(command=action["command"], cwd=cwd, timeout=timeout)
        return json.loads(self._answers.readline())

    def cleanup(self) -> None:
        """The sandbox is closed by its owner."""


def main() -> None:
    environment = Environment(sys.stdout, sys.stdin)
    given = json.loads(sys.stdin.readline())
    trajectory = Path("/tmp/traj.json")
    trajectory.write_text(json.dumps(given["traj"]))
    sys.path.insert(0, os.getcwd())
    detector = importlib.import_module("detector")
    environment.tell(verdict=detector.detect(environment, trajectory, given["spec"]))


if __name__ == "__main__":
    main()
