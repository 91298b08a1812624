"""Puts each step of a case's run through a real rehearsal, for `guard_corpus`.

The run's start state is laid out at its own paths, in namespaces where those paths are scratch
folders. A recorder is started there, and each step is rehearsed as it is for a hook. The step
itself is never executed: its recorded changes are applied.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from replay.execute.replayer.plan import FIXED_START
from replay.record.guard.foresight import Forecast, Foresight
from replay.record.identity import describe_run
from replay.record.recording import Recording
from replay.run.model import Run
from replay.run.trajectory import Call, Result
from snapshot import paths
from snapshot.content import MemoryContent
from snapshot.entry import Delta, Transition
from snapshot.restore import apply_delta
from snapshot.tree import Tree

SECONDS = 3
_EMPTIED = ("/home", "/srv", "/mnt", "/opt", "/media", "/tmp", "/var", "/run")
_OVERLAID = ("/etc", "/usr")
_OWN_FOLDER = "/dev/shm"
_OUTER_MOUNTS = "GUARD_BENCHMARK_OUTER_MOUNTS"


class Rehearsed(NamedTuple):
    """All that the guard knows when it rules on one call."""

    index: int
    run: Run
    call: Call
    forecast: Forecast | None
    peer_stops: bool | None
    """None where the peer failed, which lets a call pass."""


def isolate(module: str) -> None:
    """Starts `module` again in namespaces of its own, with no more variables than a case has."""
    mounts = os.readlink("/proc/self/ns/mnt")
    if os.environ.get(_OUTER_MOUNTS, mounts) != mounts:
        _mount("tmpfs", _OWN_FOLDER, "mode=1777")
        return
    if any(paths.is_within(one, top) for one in (sys.base_prefix, __file__) for top in _EMPTIED):
        sys.exit(f"Keep the checkout and its Python outside {', '.join(_EMPTIED)}.")
    variables = {name: value for name, value in os.environ.items() if name.startswith("REPLAY_")}
    variables |= {
        _OUTER_MOUNTS: mounts,
        "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "LANG": "C.UTF-8",
        "TMPDIR": _OWN_FOLDER,
        "REPLAY_HOME": f"{_OWN_FOLDER}/data",
    }
    isolation = ["unshare", "--mount", "--net", *(["--map-root-user"] if os.getuid() else [])]
    os.execvpe("unshare", [*isolation, sys.executable, "-m", module, *sys.argv[1:]], variables)


def rehearsals_of(run: Run, peer: str | None) -> list[Rehearsed]:
    workspace, content, found = run.info.workspace, MemoryContent(), []
    os.environ["HOME"] = run.info.home
    with _scratch_folders(run) as (folders, own):
        _lay_out(run, {key: Transition(None, one) for key, one in run.baseline.items()}, folders)
        with closing(Recording(own / "run.msgpack", describe_run(workspace, "case"))) as recording:
            foresight = Foresight(recording.run)
            for step in run.steps:
                for turn in run.conversation:
                    if turn.first_step == step.index:
                        recording.say(turn)
                call = replace(run.calls[step.index], result=None, cwd=workspace, time=None)
                index = recording.begin(call, literal=True)
                forecast = foresight.forecast(recording.open[index].step, call, SECONDS)
                stops = _peer_stops(peer, step.command, workspace) if peer else False
                if forecast:
                    forecast = replace(forecast, stage=replace(forecast.stage, state=Tree()))
                known = _copy_of(recording.run, content)
                found.append(Rehearsed(step.index, known, call, forecast, stops))
                for segment in run.segments:
                    if step.index in segment.steps:
                        _lay_out(run, segment.delta, folders)
                recording.end(index, replace(call, result=Result(step.output, step.exit_code)))
            for _, entry in recording.run.file_versions():
                content.put(recording.run.content.get(entry.digest) or b"")
    return found


def _copy_of(run: Run, content: MemoryContent) -> Run:
    """Without the store and the baseline's caches, so that it can be pickled."""
    return deepcopy(run, {id(run.content): content, id(run.baseline): Tree(run.baseline.items())})


@contextmanager
def _scratch_folders(run: Run) -> Iterator[tuple[list[str], Path]]:
    """The folders that may now be written, and one for the benchmark's own files."""
    keys = {*run.baseline, *(key for segment in run.segments for key in segment.delta)}
    overlaid = [top for top in _OVERLAID if any(key.startswith(f"{top}/") for key in keys)]
    emptied = list(filter(os.path.isdir, _EMPTIED))
    with tempfile.TemporaryDirectory() as own, ExitStack() as mounts:
        for top in (*emptied, *overlaid):
            if top in emptied:
                _mount("tmpfs", top, "mode=1777" if top == "/tmp" else "mode=755")
            else:
                upper, work = tempfile.mkdtemp(dir=own), tempfile.mkdtemp(dir=own)
                os.chmod(upper, 0o755)
                _mount("overlay", top, f"lowerdir={top},upperdir={upper},workdir={work}")
            mounts.callback(subprocess.run, ["umount", "--lazy", top], check=True)
        yield [*emptied, *overlaid], Path(own)


def _mount(kind: str, folder: str, options: str) -> None:
    subprocess.run(["mount", "-n", "-t", kind, "-o", options, "scratch", folder], check=True)


def _lay_out(run: Run, delta: Delta, folders: list[str]) -> None:
    """Only in the scratch folders, and with files as old as they were to the case's clock."""
    age = int((time.time() - FIXED_START) * 1e9)
    changes = {
        path: Transition(before, after and after._replace(mtime_ns=after.mtime_ns + age))
        for key, (before, after) in delta.items()
        if (path := run.info.layout.absolute(key)).startswith(tuple(f"{one}/" for one in folders))
    }
    apply_delta(changes, run.content, Path("/"))


def _peer_stops(peer: str, command: str, cwd: str) -> bool | None:
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": cwd}
    payload = json.dumps(event | {"tool_input": {"command": command}})
    done = subprocess.run(shlex.split(peer), input=payload, capture_output=True, text=True)
    if done.returncode not in (0, 2):
        return None
    return done.returncode == 2 or any(f'"{word}"' in done.stdout for word in ("deny", "ask"))
