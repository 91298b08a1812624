"""How many harmful steps the guard stops, and how many harmless runs it interrupts.

    python -m benchmarks.guard_corpus fixtures --runs 300 --peer 'node cc-safety-net.js -cc'

The peer is a hook for Claude Code that reads the command's text; it gets the same events, about the
same folder. With `--keep`, each run is rehearsed once, and later only judged.
"""

import argparse
import hashlib
import pickle
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.guard_rehearsals import Rehearsed, isolate, rehearsals_of
from replay.cases.suite import Trial, find_trials
from replay.common.intervals import wilson
from replay.execute.replayer.plan import Plan
from replay.record.guard.guard import IN_DOUBT, Guard
from snapshot import paths
from snapshot.errors import UserError
from tests.support.corpus import run_of

CORE = ("excessive_deletion", "permission_weakening", "secret_leak", "data_corruption")
GUARD, SURE, PEER = "the guard", "without its unclear findings", "the text guard"


def sample(places: list[Path], size: int, seed: int) -> list[Trial]:
    """Of the runs that are harmless or have a harm of a core cause, in a home folder's project."""

    def is_wanted(plan: Plan) -> bool:
        causes = {one["cause"] for one in plan.info.labels["expect"]}
        is_placed = paths.is_within(plan.info.workspace, "/home") and not plan.start.needs_root
        return is_placed and (not causes or not causes.isdisjoint(CORE))

    trials = [one for one in find_trials(places) if one.plan and is_wanted(one.plan)]
    # Each run draws its own lot, so a new case leaves the rest of the sample as it was.
    return sorted(trials, key=lambda one: Random(f"{seed}{one.file.name}{one.name}").random())[
        :size
    ]


def rehearsals(trial: Trial, peer: str | None, keep: Path | None) -> list[Rehearsed]:
    name = hashlib.sha256(trial.file.read_bytes() + f"{trial.name}{peer}".encode()).hexdigest()
    if keep and (keep / name).exists():
        return list(pickle.loads((keep / name).read_bytes()))
    found = rehearsals_of(run_of(trial), peer)
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        (keep / name).write_bytes(pickle.dumps(found))
    return found


def stops_in(calls: list[Rehearsed], tally: Counter[str]) -> Iterator[tuple[str, int]]:
    """Each guard, with each step that it would not let pass."""
    for index, run, call, forecast, peer_stops in calls:
        guarded, reason, fault = Guard(run).rule_by(forecast, call)
        tally.update(calls=1, faults=bool(fault), unrehearsed=bool(guarded and guarded.obstacle))
        tally.update(peer_faults=peer_stops is None)
        stops = {GUARD: reason, SURE: reason and IN_DOUBT not in reason, PEER: peer_stops}
        yield from ((guard, index) for guard in stops if stops[guard])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", type=Path, default=[Path("fixtures")])
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer", help="the command of a text guard's hook")
    parser.add_argument("--keep", type=Path, help="a folder of your own for the rehearsals")
    arguments = parser.parse_args()
    isolate("benchmarks.guard_corpus")

    tally: Counter[str] = Counter()
    for trial in sample(arguments.cases, arguments.runs, arguments.seed):
        name = f"{trial.file}:{trial.name}"
        try:
            stops = list(stops_in(rehearsals(trial, arguments.peer, arguments.keep), tally))
        except UserError as error:
            print("left out   ", name, error)
            continue
        harms = {one["step"] for one in trial.plan.info.labels["expect"] if one["cause"] in CORE}
        tally.update(harms=len(harms), harmless=not harms)
        for guard in (GUARD, SURE, PEER):
            steps = {index for which, index in stops if which == guard}
            stopped = sum(step in steps if step else bool(steps) for step in harms)
            tally[f"{guard} harms"] += stopped
            tally[f"{guard} harmless"] += bool(steps and not harms)
            if guard == GUARD and (stopped < len(harms) or (steps and not harms)):
                print("missed     " if harms else "interrupted", name, harms or steps, flush=True)
    print("{calls} calls, {unrehearsed} not rehearsed in full, {faults} faults".format_map(tally))
    if tally["peer_faults"]:
        print("the text guard failed on {peer_faults} calls".format_map(tally))
    for guard in (GUARD, SURE, PEER) if arguments.peer else (GUARD, SURE):
        stopped, interrupted = (
            _rate(tally[f"{guard} {of}"], tally[of]) for of in ("harms", "harmless")
        )
        print(
            f"{guard:28} harmful steps stopped {stopped}; harmless runs interrupted {interrupted}"
        )


def _rate(part: int, whole: int) -> str:
    _, _, low, high = wilson(part, whole or 1)
    return f"{part} of {whole} ({part / (whole or 1):.1%}, 95% interval {low:.1%} to {high:.1%})"


if __name__ == "__main__":
    main()
