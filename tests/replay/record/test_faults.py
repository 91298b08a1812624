import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from replay import Recorder, UserError, load
from replay.record.gc import collect
from tests.support.recording import blame
from tests.support.trees import build, state_hash

STEPS = 3


def take_steps(workspace, output, finished=lambda: None, steps=STEPS):
    with Recorder(workspace, output) as recorder:
        for number in range(1, steps + 1):
            with recorder.step(f"write {number}"):
                (workspace / f"file{number}").write_text(f"{workspace} {number}")
            finished()


def assert_holds(output, steps):
    run = load(output)
    assert [step.note for step in run.steps[:steps]] == [""] * steps
    for number in range(1, steps + 1):
        assert blame(run)[f"file{number}"] == (number,)
    assert all(run.content.get(entry.digest) for _, entry in run.file_versions() if entry.size)
    return run


def die_at_write(number, share):
    """Have this process killed in that write, once `share` of it is on disk."""
    real, writes = os.pwrite, itertools.count(1)

    def pwrite(descriptor, data, offset):
        if next(writes) == number:
            real(descriptor, data[: int(len(data) * share)], offset)
            os.kill(os.getpid(), signal.SIGKILL)
        return real(descriptor, data, offset)

    os.pwrite = pwrite


def record_until_killed(workspace, output, write, share):
    """How many steps had finished, or None if the recorder outlived its writes."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            die_at_write(write, share)
            take_steps(workspace, output, lambda: os.write(writing, b"."))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        finished = len(pipe.read())
    return finished if os.WIFSIGNALED(os.waitpid(child, 0)[1]) else None


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_kill_at_any_write_leaves_every_finished_step(tmp_path, monkeypatch, share):
    monkeypatch.setattr("replay.record.places._IN_SYSTEM", ())
    take_steps(build(tmp_path / "warm-up", {}), tmp_path / "warm-up.run")
    seen = []
    for write in itertools.count(1):
        workspace = build(tmp_path / f"project{write}", {"kept": f"baseline {write}"})
        output = tmp_path / f"{write}.run"
        finished = record_until_killed(workspace, output, write, share)
        if finished is None:
            break
        seen.append(finished)
        if finished or output.exists():
            run = assert_holds(output, finished)
            assert not run.complete or (finished, share) == (STEPS, 1)
    print(f"{len(seen)} kills")
    assert set(seen) == set(range(STEPS + 1))
    assert_holds(output, STEPS)


@pytest.fixture
def disk(monkeypatch):
    """While `disk.full`, every write stops halfway with ENOSPC."""
    real = os.pwrite

    def pwrite(descriptor, data, offset):
        if pwrite.full:
            real(descriptor, data[: len(data) // 2], offset)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(descriptor, data, offset)

    pwrite.full = False
    monkeypatch.setattr(os, "pwrite", pwrite)
    return pwrite


def test_steps_taken_on_a_full_disk_are_written_once_there_is_room(workspace, tmp_path, disk):
    states = iter([True, True, False, False])
    take_steps(workspace, tmp_path / "run", lambda: setattr(disk, "full", next(states)), steps=4)
    run = assert_holds(tmp_path / "run", 4)
    assert run.complete and run.hashes.state == state_hash(workspace)


def test_a_disk_that_stays_full_is_reported_and_the_run_is_not_clean(workspace, tmp_path, disk):
    with pytest.raises(UserError, match=r"incomplete.*No space left"):
        take_steps(workspace, tmp_path / "run", lambda: setattr(disk, "full", True))
    assert (workspace / f"file{STEPS}").exists()
    assert assert_holds(tmp_path / "run", 1).report().verdict == "inconclusive"


def test_on_a_disk_that_really_fills_up(workspace, tmp_path):
    small = build(tmp_path / "small", {})
    program = f"""
        import os, shutil
        from pathlib import Path
        from replay import Recorder
        os.environ["REPLAY_HOME"] = "{small}"
        with Recorder("{workspace}", "{small}/run") as recorder:
            with recorder.step("fill the disk"):
                os.system("cat /dev/zero > {small}/filler 2> /dev/null")
                Path("{workspace}/file1").write_bytes(os.urandom(50_000))
            with recorder.step("make room"):
                os.unlink("{small}/filler")
                Path("{workspace}/file2").touch()
        shutil.copy("{small}/run", "{tmp_path}/run")
    """
    script = f'mount -t tmpfs -o size=2m none {small} && exec "$0" -c "$1"'
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, sys.executable]
    if not shutil.which("unshare") or subprocess.run([*command[:3], "true"]).returncode:
        pytest.skip("no mount namespaces")
    subprocess.run([*command, textwrap.dedent(program)], check=True)
    run = load(tmp_path / "run")
    assert run.complete and blame(run) == {"file1": (1,), "file2": (2,)}
    assert run.evidence().after.read("file1") == (workspace / "file1").read_bytes()


def record_again_and_again(folder):
    """Each run replaces the last, and so leaves garbage. Its own content has to be whole."""
    for turn in range(4):
        workspace = build(folder / str(turn), {"unchanged": os.urandom(5 << 20)})
        take_steps(workspace, folder / "run")
        assert_holds(folder / "run", STEPS)


def test_two_recorders_and_gc_at_once(tmp_path):
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        recorders = [pool.submit(record_again_and_again, tmp_path / name) for name in "ab"]
        while not all(recorder.done() for recorder in recorders):
            collect()
    for name, recorder in zip("ab", recorders, strict=True):
        recorder.result()
        assert_holds(tmp_path / name / "run", STEPS)
    assert collect(older_than_days=0).store_bytes < 12 << 20
