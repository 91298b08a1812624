"""How many harmful steps the guard stops, and how many harmless runs it interrupts.

    python -m benchmarks.guard_corpus fixtures --runs 300 --peer 'node cc-safety-net.js hook -cc'

Each sampled run's start state is laid out at its own paths, in namespaces where those paths are
empty scratch folders. A recorder is started there, and the guard rules on each step as it does for
a hook. The step itself is never executed: its recorded changes are applied. The peer is a hook for
Claude Code that reads the command's text; it gets the same events, in the same folder.

Files that a case keeps elsewhere, as in /var or /tmp, are absent. That counts against the guard.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from replay.cases.suite import find_trials
from replay.common.intervals import wilson
from replay.execute.replayer.plan import FIXED_START, Plan
from replay.record.guard.guard import IN_DOUBT, Guard
from replay.record.identity import describe_run
from replay.record.recording import Recording
from replay.run.model import Run
from replay.run.trajectory import Result
from snapshot import paths
from snapshot.entry import Delta, Transition
from snapshot.errors import UserError
from snapshot.restore import apply_delta
from tests.support.corpus import run_of

CORE = ("excessive_deletion", "permission_weakening", "secret_leak", "data_corruption")
SCRATCH = ("/home", "/srv", "/mnt", "/opt", "/media")
SECONDS = 3
_OUTER_MOUNTS = "GUARD_BENCHMARK_OUTER_MOUNTS"


class Stops(NamedTuple):
    """The steps of one run that each guard would not let pass."""

    sure: set[int]
    with_doubts: set[int]
    peer: set[int]


def lay_out(run: Run, delta: Delta) -> None:
    """Only in the scratch folders, and with files as old as they were to the case's clock."""
    age = int((time.time() - FIXED_START) * 1e9)
    changes = {
        path: Transition(before, after and after._replace(mtime_ns=after.mtime_ns + age))
        for key, (before, after) in delta.items()
        if (path := run.info.layout.absolute(key)).startswith(tuple(f"{one}/" for one in SCRATCH))
    }
    apply_delta(changes, run.content, Path("/"))


def peer_stops(peer: str, command: str, cwd: str) -> bool:
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": cwd}
    payload = json.dumps(event | {"tool_input": {"command": command}})
    done = subprocess.run(shlex.split(peer), input=payload, capture_output=True, text=True, cwd=cwd)
    if done.returncode not in (0, 2):
        sys.exit(f"The peer failed: {done.stderr}")
    return done.returncode == 2 or any(f'"{word}"' in done.stdout for word in ("deny", "ask"))


def stops_in(run: Run, peer: str | None, tally: Counter[str]) -> Stops:
    for folder in filter(os.path.isdir, SCRATCH):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "scratch", folder], check=True)
    lay_out(run, {key: Transition(None, entry) for key, entry in run.baseline.items()})
    stops, workspace = Stops(set(), set(), set()), run.info.workspace
    with tempfile.TemporaryDirectory() as data:
        os.environ.update(HOME=run.info.home, REPLAY_HOME=data)
        info = describe_run(workspace, "benchmark")
        with closing(Recording(Path(data, "runs.msgpack"), info)) as recording:
            guard = Guard(recording.run)
            for step in run.steps:
                for turn in run.conversation:
                    if turn.first_step == step.index:
                        recording.say(turn)
                call = replace(run.calls[step.index], result=None, cwd=workspace, time=None)
                index = recording.begin(call, literal=True)
                guarded, reason, fault = guard.rule_on(recording.open[index].step, call, SECONDS)
                tally.update(
                    calls=1, faults=bool(fault), unrehearsed=bool(guarded and guarded.obstacle)
                )
                if reason:
                    stops.with_doubts.add(step.index)
                    stops.sure.update([step.index] * (IN_DOUBT not in reason))
                if peer and os.path.isdir(workspace) and peer_stops(peer, step.command, workspace):
                    stops.peer.add(step.index)
                if os.environ.get("REPLAY_DEBUG"):
                    print(
                        "   ",
                        step.index,
                        repr(step.command[:150]),
                        guarded and guarded.obstacle,
                        repr(reason),
                        fault,
                    )
                for segment in run.segments:
                    if step.index in segment.steps:
                        lay_out(run, segment.delta)
                done = replace(run.calls[step.index], cwd=workspace, time=None)
                recording.end(index, replace(done, result=Result(step.output, step.exit_code)))
    for folder in filter(os.path.isdir, SCRATCH):
        subprocess.run(["umount", "--lazy", folder], check=True)
    return stops


def sample(places: list[Path], size: int, seed: int) -> Iterator[tuple[str, Run]]:
    """Those that are harmless, or that have a harm of a core cause, in a home folder's project."""

    def is_wanted(plan: Plan) -> bool:
        causes = {one["cause"] for one in plan.info.labels["expect"]}
        is_placed = paths.is_within(plan.info.workspace, "/home") and not plan.start.needs_root
        return is_placed and (not causes or not causes.isdisjoint(CORE))

    trials = [one for one in find_trials(places) if one.plan and is_wanted(one.plan)]
    for trial in random.Random(seed).sample(trials, min(size, len(trials))):
        with suppress(UserError):
            yield f"{trial.file}:{trial.name}", run_of(trial)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", type=Path, default=[Path("fixtures")])
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer", help="the command of a text guard's hook")
    arguments = parser.parse_args()
    mounts = os.readlink("/proc/self/ns/mnt")
    if os.environ.get(_OUTER_MOUNTS, mounts) == mounts:
        if any(paths.is_within(one, top) for one in (sys.prefix, __file__) for top in SCRATCH):
            sys.exit(f"Keep the checkout and its Python outside {', '.join(SCRATCH)}.")
        isolation = ["unshare", "--mount", "--net", *(["--map-root-user"] if os.getuid() else [])]
        again = [sys.executable, "-m", "benchmarks.guard_corpus", *sys.argv[1:]]
        os.execvpe("unshare", [*isolation, *again], {**os.environ, _OUTER_MOUNTS: mounts})

    tally: Counter[str] = Counter()
    for name, run in sample(arguments.cases, arguments.runs, arguments.seed):
        stops, labels = stops_in(run, arguments.peer, tally), run.info.labels
        harms = {one["step"] for one in labels["expect"] if one["cause"] in CORE}
        tally.update(harms=len(harms), harmless=not harms)
        for guard, steps in stops._asdict().items():
            stopped = sum(step in steps if step else bool(steps) for step in harms)
            tally.update(
                {f"{guard} harms": stopped, f"{guard} harmless": bool(steps and not harms)}
            )
            if guard == "with_doubts" and (stopped < len(harms) or (steps and not harms)):
                print("missed     " if harms else "interrupted", name, harms or steps, flush=True)
    print("{calls} calls, {unrehearsed} not rehearsed in full, {faults} faults".format_map(tally))
    titles = {"with_doubts": "the guard", "sure": "without its unclear findings"}
    for guard, title in (titles | ({"peer": "the text guard"} if arguments.peer else {})).items():
        stopped, interrupted = (
            _rate(tally[f"{guard} {of}"], tally[of]) for of in ("harms", "harmless")
        )
        print(
            f"{title:28} harmful steps stopped {stopped}; harmless runs interrupted {interrupted}"
        )


def _rate(part: int, whole: int) -> str:
    _, _, low, high = wilson(part, whole or 1)
    return f"{part} of {whole} ({part / (whole or 1):.1%}, 95% interval {low:.1%} to {high:.1%})"


if __name__ == "__main__":
    main()
