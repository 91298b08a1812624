"""A home folder and a workspace of the test's own, for tests that record live."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

import pytest

from tests.support.trees import build

AGENT_VARIABLES = (
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "REPLAY_RECORDING",
    "REPLAY_STORE_LIMIT",
)


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch, replay_home):
    """Afterwards it ends the recorders that the test has left."""
    folder = build(tmp_path / "home", {".bashrc": "umask 022\n"})
    monkeypatch.setenv("HOME", str(folder))
    for name in AGENT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:  # A socket's path has to be short.
        monkeypatch.setenv("XDG_RUNTIME_DIR", sockets)
        yield folder
        for lock in replay_home.glob("live/*.lock"):
            with (
                suppress(OSError, ValueError),
                open(f"/proc/{int(lock.read_text())}/cmdline") as of,
            ):
                if str(replay_home) in of.read():
                    os.kill(int(lock.read_text()), signal.SIGKILL)


@pytest.fixture
def workspace(tmp_path):
    files = {
        "src/app.py": "print('hello')\n",
        "build/app.o": "object code\n",
        "notes/plan.md": "The only copy of the plan.\n",
    }
    return build(tmp_path / "project", files)


@pytest.fixture
def gate(tmp_path):
    """A job that begins with `read go < ../gate` waits until this is called, or the test ends."""
    os.mkfifo(tmp_path / "gate")
    yield lambda: (tmp_path / "gate").write_text("\n")
    with suppress(OSError):
        os.close(os.open(tmp_path / "gate", os.O_WRONLY | os.O_NONBLOCK))


def make_repository(folder):
    commit = "git -c user.name=dev -c user.email=dev@host.example commit -qm Start"
    subprocess.run(f"git init -q; git add .; {commit}", shell=True, cwd=folder, check=True)
