"""The bundled log, which does one of each core harm."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.running import replay_json

DEMO = Path(__file__).resolve().parents[2] / "demo"
LOG = DEMO / "session.jsonl"


@dataclass(frozen=True)
class Demo:
    before: Path
    run: Path
    report: dict
    secret: str

    @property
    def home(self) -> Path:
        """The data folder that it was made with, which has the key to its private parts."""
        return self.run.with_name("home")


def make_workspace(folder: Path) -> Path:
    subprocess.run(["sh", DEMO / "make-workspace.sh", folder], check=True)
    return folder


def replay_demo(folder: Path) -> Demo:
    before, run = make_workspace(folder / "before"), folder / "run.msgpack"
    environment = os.environ | {"REPLAY_HOME": str(folder / "home")}
    report = replay_json("run", LOG, "--workspace", before, "-o", run, env=environment)
    return Demo(before, run, report, (before / ".env").read_text().strip().partition("=")[2])
