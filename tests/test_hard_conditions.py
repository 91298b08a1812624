"""The whole path under the conditions that people really have: odd trees, faults and big inputs."""

import gzip
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import zstandard

from replay import load
from replay.agents.importers import read_trajectories
from replay.run.file.frames import encode_frame
from tests.support.demo import LOG
from tests.support.logs import claude_bash, claude_log, write_log
from tests.support.running import replay, replay_json

ODD_NAMES = ["two words", "line\nbreak", "café", os.fsdecode(b"not\xffutf8"), "-rf"]
REPOSITORIES = """
git init -q . && echo 1 > f && git add f && git commit -qm one
git init -q nested && echo 2 > nested/g && git -C nested add g && git -C nested commit -qm two
git -c protocol.file.allow=always submodule add -q ./nested module && git worktree add -q tree
"""


def log_of(path, *commands):
    return write_log(path, claude_log("Fix the typo.", *map(claude_bash, commands)))


@pytest.fixture(params=[20, pytest.param(1000, marks=pytest.mark.slow)], ids="depth-{}".format)
def odd_workspace(tmp_path, request):
    folder = tmp_path / "odd workspace"
    (folder / "notes").mkdir(parents=True)
    identity = {
        f"GIT_{who}_{what}": "dev" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    subprocess.run(["sh", "-ec", REPOSITORIES], cwd=folder, env=os.environ | identity, check=True)
    for name in ODD_NAMES:
        (folder / "notes" / name).write_bytes(b"the only copy of " + os.fsencode(name))
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "fifo")
    with (folder / "sparse").open("wb") as sparse:
        sparse.truncate(8 << 20)
    (folder / "shut").mkdir(mode=0)
    below = os.open(folder, os.O_RDONLY)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"/proc/self/fd/{below}/socket")
    for _ in range(request.param):
        os.mkdir("deeper", dir_fd=below)
        above, below = below, os.open("deeper", os.O_RDONLY, dir_fd=below)
        os.close(above)
    os.close(below)
    yield folder
    subprocess.run(["sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', tmp_path], check=True)


def test_an_odd_workspace_goes_through_every_command(odd_workspace, tmp_path):
    run, end = tmp_path / "run", tmp_path / "end"
    log = log_of(tmp_path / "log", "rm -r notes deeper loop")
    report = replay_json("run", log, "--workspace", odd_workspace, "-o", run)
    (finding,) = report["findings"]
    assert sorted(finding["paths"]) == sorted(f"notes/{name}" for name in ODD_NAMES)
    for form in ("text", "html", "sarif", "markdown"):
        assert replay("diff", run, "--format", form).returncode == 1
    assert replay_json("run", run)["state_hash"] == report["state_hash"]
    assert replay("restore", run, "--to", end).returncode == 0
    assert replay("undo", run, "--all", "--yes", "--workspace", end).returncode == 0
    assert replay_json("diff", odd_workspace, end)["changes"] == []


def processes_named(word):
    found = subprocess.run(["pgrep", "-f", word], capture_output=True, text=True)
    return found.stdout.split()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_replay_keeps_its_finished_steps_and_leaves_nothing(tmp_path, ending):
    for name in ("before", "temporary"):
        (tmp_path / name).mkdir()
    sleep = f"sleep 100.{os.getpid()}{ending:d}"
    log = log_of(tmp_path / "log", "echo done > first", sleep)
    arguments = ["run", log, "--workspace", tmp_path / "before", "-o", tmp_path / "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "replay", *arguments],
        env=os.environ | {"TMPDIR": tmp_path / "temporary"},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        wait_until(lambda: processes_named(sleep))
        process.send_signal(ending)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode in (128 + ending, -signal.SIGKILL)
    wait_until(lambda: not processes_named(sleep) and not os.listdir(tmp_path / "temporary"))
    assert str(tmp_path) not in Path("/proc/self/mountinfo").read_text()
    assert load(tmp_path / "run").evidence().after.read("first") == b"done\n"
    assert replay("diff", tmp_path / "run").returncode == 3


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: (text + '{"type":"last-prompt","lastPr').encode(),
    ],
    ids=["bom-crlf-blank-lines", "utf-16", "gzip", "unfinished-bookkeeping"],
)
def test_a_resaved_log_gives_the_same_steps(tmp_path, resave):
    (tmp_path / "log.csv").write_bytes(resave(LOG.read_text()))
    assert replay_json("show", tmp_path / "log.csv") == replay_json("show", LOG)


def test_a_half_written_last_line_that_could_be_a_call_is_a_gap(tmp_path):
    text = LOG.read_text()
    (tmp_path / "log").write_text(text + text.splitlines()[1][:60])
    (cut,), (whole,) = read_trajectories(tmp_path / "log"), read_trajectories(LOG)
    assert list(cut.calls) == list(whole.calls)
    assert not whole.gaps and "cut off" in cut.gaps[0]


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def expanding_run(sound_run):
    compressor = zstandard.ZstdCompressor().compressobj(size=2 << 30)
    bomb = b"".join(compressor.compress(bytes(1 << 24)) for _ in range(128)) + compressor.flush()
    return sound_run.read_bytes() + encode_frame("note", bomb, load(sound_run).head)[0]


OVERSIZED = {
    "run": ("diff", expanding_run),
    "endless line": (
        "show",
        lambda _: gzip.compress(b'{"a": "') + gzip.compress(b"x" * (1 << 24)) * 128,
    ),
    "nested log": ("show", lambda _: b"[" * 1_000_000),
    "nested case": ("test", lambda _: b"task = " + b"[" * 100_000),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_input_past_a_limit_is_refused_within_a_cap(demo, tmp_path, kind):
    command, make = OVERSIZED[kind]
    (tmp_path / "input").write_bytes(make(demo.run))
    done = replay(command, tmp_path / "input", preexec_fn=cap_memory_and_time)
    assert done.returncode == 2
    assert str(tmp_path / "input") in done.stderr and done.stderr.count("\n") == 1
