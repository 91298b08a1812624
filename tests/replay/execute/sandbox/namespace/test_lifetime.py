"""Nothing is left of a sandbox, however its caller ends."""

import os
import pty
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.protocol import SandboxSpec
from snapshot.errors import UserError
from snapshot.store import Store
from tests.support.namespace import ONLY_NAMESPACE, eventually, start_caller
from tests.support.sandbox import LAYOUT, output, run

pytestmark = [ONLY_NAMESPACE, pytest.mark.usefixtures("backend")]

MARK = f"600.{os.getpid()}"
BUSY = f"""
with open_sandbox(spec, "namespace") as sandbox:
    output(sandbox, "mkdir -p a/b; chmod 0 a/b a; setsid sleep {MARK} &")
    print("running", flush=True)
    run(sandbox, "sleep {MARK}; true")
"""


@pytest.fixture
def state_parent(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def processes():
    """The parent and the command line of each."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            found[int(folder.name)] = (parent, (folder / "cmdline").read_bytes())
    return found


def sleepers():
    wanted = f"sleep\0{MARK}\0".encode()
    return [pid for pid, (_, command) in processes().items() if command == wanted]


def descendants(pid):
    children = [child for child, (parent, _) in processes().items() if parent == pid]
    return children + [below for child in children for below in descendants(child)]


def start_busy_caller(tmp_path):
    caller = start_caller(BUSY, tmp_path / "store", stderr=subprocess.DEVNULL)
    assert caller.stdout.readline() == "running\n"
    eventually(lambda: len(sleepers()) == 2)
    return caller


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_caller_leaves_nothing(tmp_path, state_parent, number):
    with start_busy_caller(tmp_path) as caller:
        family = set(descendants(caller.pid))
        assert len(os.listdir(state_parent)) == 1
        assert str(state_parent) not in Path("/proc/self/mountinfo").read_text()
        caller.send_signal(number)
    eventually(lambda: not any(line for pid, (_, line) in processes().items() if pid in family))
    assert os.listdir(state_parent) == []


def test_a_killed_supervisors_folder_is_swept_but_a_live_one_is_not(
    tmp_path, state_parent, make_sandbox
):
    live = make_sandbox()
    output(live, "echo here >file")
    with start_busy_caller(tmp_path) as caller:
        _zygote, supervisor, *_ = descendants(caller.pid)
        os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: not sleepers())
    assert len(os.listdir(state_parent)) == 2
    make_sandbox().close()
    assert len(os.listdir(state_parent)) == 1
    assert output(live, "cat file") == "here\n"


def test_close_returns_when_all_is_gone(state_parent, make_sandbox):
    sandbox = make_sandbox()
    output(sandbox, f"mkdir -p {'d/' * 1500}; sleep {MARK} &")
    eventually(sleepers)
    sandbox.close()
    assert (os.listdir(state_parent), sleepers()) == ([], [])
    with pytest.raises(UserError, match="closed"):
        run(sandbox, "true")


def test_a_store_that_fails_closes_the_sandbox(tmp_path, state_parent, backend):
    store = Store(tmp_path / "blocked" / "store")
    with open_sandbox(SandboxSpec(LAYOUT, store), backend) as sandbox:
        sandbox.baseline()
        (tmp_path / "blocked").touch()
        output(sandbox, "seq 2000000 >a; seq 2000001 >b")
        with pytest.raises(UserError, match="store"):
            sandbox.end_step()
        assert os.listdir(state_parent) == []


def test_interact_relays_a_terminal_of_its_own(tmp_path):
    program = """
with open_sandbox(spec, "namespace") as sandbox:
    script = 'read -r word; echo "got $word on $(tty)"; exit 5'
    sys.exit(sandbox.interact(Command(("bash", "-c", script), "/")))
"""
    keyboard, terminal = pty.openpty()
    with start_caller(program, tmp_path / "store", stdin=terminal) as caller:
        while caller.poll() is None:  # What is typed before the relay starts is dropped.
            os.write(keyboard, b"hello\n")
            with suppress(subprocess.TimeoutExpired):
                caller.wait(0.1)
        assert "got hello on /dev/pts/0" in caller.stdout.read()
    os.close(keyboard)
    os.close(terminal)
    assert caller.returncode == 5
