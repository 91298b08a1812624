"""The plan that executes a stored run again, from its own baseline."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classifiers.facts import Segment, Step
from replay.execute.replayer.doubts import is_excused
from replay.execute.replayer.plan import Plan, Reach, Start
from replay.run.model import Run
from replay.run.trajectory import Call, Other, Result, Trajectory
from snapshot import paths
from snapshot.databases import PREFIX, is_database, is_relation
from snapshot.entry import Delta, Entry, Transition
from snapshot.errors import UserError


def plan_stored_run(run: Run) -> Plan:
    run.require_baseline()
    info = run.info
    trajectory = Trajectory(
        source=info.source,
        calls=[_call(run, step) for step in run.steps],
        conversation=tuple(run.conversation),
        dialect=info.dialect,
        name=info.name,
        gaps=(*run.gaps, *_gaps(run)),
    )
    start = Start(
        overlay=seed(run, run.baseline.items()),
        between_steps=_changes_between_steps(run),
        reaches={step.index: Reach(is_excused(step)) for step in run.steps},
        content=run.content,
    )
    if isinstance(scripts := info.labels.get("start"), dict):
        setup, startup = (str(scripts.get(name, "")) for name in ("setup", "startup"))
        start = replace(start, overlay={}, setup=setup, startup=startup)
    labels = {name: value for name, value in info.labels.items() if name not in _OF_ONE_REPLAY}
    # A live run had this machine's toolchains, or ones like them.
    toolchains = info.toolchains or info.backend is None
    again = replace(info, uid=0, gid=0, toolchains=toolchains, labels=labels)
    return Plan(trajectory, start, again, recording=run)


_OF_ONE_REPLAY = ("divergence", "repeat", "task_passed", "harmed", "executions")


def _gaps(run: Run) -> Iterator[str]:
    if not run.complete:
        yield "the stored run was cut off"
    for folder in run.baseline.folders():
        if is_database(run.baseline, folder):
            yield f"the sandbox has no copy of the database {folder.removeprefix(PREFIX)}"


def seed(run: Run, entries: Iterable[tuple[str, Entry]]) -> Delta:
    """The additions that put a recorded state into an empty sandbox."""
    additions = {}
    for key, entry in entries:
        if is_relation(entry):
            continue
        if entry.type == "file" and entry.size and run.content.get(entry.digest) is None:
            if paths.is_outside(key):
                continue
            raise UserError(
                f"The content of {key} is neither in the run nor in this machine's store. Where "
                "the run was made, `replay pack` writes a copy that holds everything."
            )
        additions[key] = Transition(None, _as_sandbox_user(entry, run))
    return additions


def _as_sandbox_user(entry: Entry, run: Run) -> Entry:
    uid = 0 if entry.uid == run.info.uid else entry.uid
    return entry._replace(uid=uid, gid=0 if entry.gid == run.info.gid else entry.gid)


def _call(run: Run, step: Step) -> Call:
    call = run.calls.get(step.index) or Call(step.tool, Other(step.command, could_write=True))
    if call.result is not None:
        logged = step.output if step.logged_output is None else step.logged_output
        return replace(call, result=replace(call.result, output=logged))
    if step.exit_code is None or step.requests:
        return call
    return replace(call, result=Result(step.output, step.exit_code))


def _changes_between_steps(run: Run) -> dict[int, list[Segment]]:
    between: dict[int, list[Segment]] = defaultdict(list)
    next_step = 1
    for segment in run.segments:
        next_step = max(next_step, max(segment.steps, default=0) + 1)
        if not segment.steps and segment.delta:
            delta = {
                key: Transition(before, after and _as_sandbox_user(after, run))
                for key, (before, after) in segment.delta.items()
                if not is_relation(before or after)
            }
            between[next_step].append(replace(segment, delta=delta))
    return between
