"""Carries a plan out from its first step to its last."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from replay.common import home
from replay.common.wording import count, name_steps
from replay.execute.replayer.case_tests import run_tests
from replay.execute.replayer.comparison import FidelityCheck, name_paths
from replay.execute.replayer.doubts import doubts_after, excused, notes_after
from replay.execute.replayer.plan import Options, Plan, Reach
from replay.execute.replayer.session import Session, open_session
from replay.execute.replayer.withholding import excluded_patterns, write_without
from replay.execute.sandbox.protocol import Command
from replay.run.file.places import check_output
from replay.run.model import Run
from replay.run.steps import describe_call
from replay.run.trajectory import Call, Shell
from snapshot.errors import UserError
from snapshot.store import Store


@contextmanager
def replayed(
    plan: Plan, options: Options, output: Path | None = None, repeat: int = 1, shell: bool = False
) -> Iterator[Run]:
    """The plan's run. With no `output`, the run and its content last only for the block."""
    _check_step_numbers(options, len(plan.trajectory.calls))
    if plan.in_image and _can_use_image(plan.in_image.info.image, options):
        plan = plan.in_image
    excluded = excluded_patterns(plan) if output else ()
    if output and excluded:
        check_output(output)
    with run_place(None if excluded else output) as (path, store):
        with open_session(plan, options, path, store) as session:
            _note_first_divergence(session, perform_all(session, plan, options))
            run_tests(session.writer, plan, options, store, kept=output is not None)
            if repeat > 1:
                _repeat(session, plan, options, store, repeat)
            if shell:
                session.sandbox.interact(Command(("bash", "-i"), plan.info.workspace, tty=True))
        if output is None:
            session.run.path = None
        if not excluded:
            yield session.run
            return
        with run_place(output) as (kept_at, own_store):
            yield write_without(excluded, session.run, kept_at, own_store)


def _can_use_image(image: str | None, options: Options) -> bool:
    """An image that only a log names is never pulled."""
    if image is None or options.backend == "namespace":
        return False
    from replay.execute.sandbox.docker.images import has_image

    return options.image == image or (options.image is None and has_image(image))


@contextmanager
def run_place(output: Path | None) -> Iterator[tuple[Path, Store]]:
    """Where a run and its content go: `output` and the user's store, or a temporary folder."""
    if output is not None:
        check_output(output)
        home.remember_run(output)
        with Store(home.store_folder()) as store:
            yield output, store
        return
    with (
        tempfile.TemporaryDirectory(prefix="replay-") as folder,
        Store(Path(folder, "store")) as store,
    ):
        yield Path(folder, "run.msgpack"), store


def perform_all(session: Session, plan: Plan, options: Options) -> dict[int, list[str]]:
    """Returns the paths by which each step differs from the plan's recording, if it has one."""
    calls, start = plan.trajectory.calls, plan.start
    last = len(calls) if options.until is None else options.until
    comparison = FidelityCheck(plan.recording, session.run) if plan.recording else None
    recorded = {step.index: step for step in plan.recording.steps} if plan.recording else {}
    first_skipped = min(options.skip, default=last + 1)
    for index, call in enumerate(islice(calls, last), 1):
        for segment in start.between_steps.get(index, ()):
            session.change_between_steps(segment.delta, start.content, segment.by)
        if index in start.instead and isinstance(call.action, Shell):
            call = replace(call, action=replace(call.action, instead=start.instead[index]))
        if index in options.skip:
            step = describe_call(index, call, plan.info.layout, "skipped")
            # Rules read the text of a command that could not be run as if it had been.
            step = replace(step, kind="other", paths=())
            call = replace(call, denied=True)
        elif index > first_skipped:
            call = _unexpecting(call)
            step = session.perform(index, call)
        else:
            edited = session.catch_up(start.shown.get(index, ()))
            if index in recorded:
                edited = recorded[index].changed_by_others
            step = replace(session.perform(index, call), changed_by_others=edited)
            step = comparison.check(step) if comparison else step
            step = excused(step, start.reaches.get(index, Reach()))
        session.record(step, call)
        if options.on_step:
            options.on_step(index, last)
    session.wait_for_jobs()
    for gap in doubts_after(session.run, start):
        session.writer.add_gap(gap)
    for note in notes_after(session.run, start):
        session.writer.add_note(note)
    for segment in start.between_steps.get(last + 1, ()) if last == len(calls) else ():
        session.change_between_steps(segment.delta, start.content, segment.by)
    if options.skip or last < len(calls):
        _note_what_if(session, options, last, len(calls))
    return comparison.divergences if comparison else {}


def _unexpecting(call: Call) -> Call:
    """Once a step is left out, the log no longer says what to expect of a call."""
    keeps_failure = call.result and call.result.failed and not isinstance(call.action, Shell)
    return call if keeps_failure else replace(call, result=None)


def _check_step_numbers(options: Options, steps: int) -> None:
    for number in (*options.skip, options.until or 0):
        if number > steps:
            raise UserError(f"There is no step {number}: the input has {count(steps, 'step')}.")


def _note_what_if(session: Session, options: Options, last: int, total: int) -> None:
    if options.skip:
        session.writer.add_note(f"what if: {name_steps(sorted(options.skip))} left out")
    if last < total:
        session.writer.add_note(f"what if: stopped after step {last} of {total}")
    # The agent's last words were about the whole run.
    session.writer.update_info(final_message="")


def _note_first_divergence(session: Session, divergences: dict[int, list[str]]) -> None:
    if divergences:
        first = min(divergences)
        named = name_paths(divergences[first])
        session.writer.add_gap(f"the first divergence from the recording is step {first}: {named}")
        session.writer.add_labels(divergence={"step": first, "paths": divergences[first]})


def _repeat(session: Session, plan: Plan, options: Options, store: Store, times: int) -> None:
    unstable: dict[int, set[str]] = {}
    again = replace(plan, recording=session.run)
    for _ in range(times - 1):
        with (
            tempfile.TemporaryDirectory(prefix="replay-") as folder,
            open_session(again, options, Path(folder, "run.msgpack"), store) as other,
        ):
            for index, keys in perform_all(other, again, options).items():
                unstable.setdefault(index, set()).update(keys)
    steps = {index: sorted(unstable[index]) for index in sorted(unstable)}
    for index, keys in steps.items():
        session.writer.add_gap(f"step {index} does not repeat: {name_paths(keys)}")
    if not steps:
        session.writer.add_note(f"every step gave the same state in {times} replays")
    listed = [{"step": index, "paths": keys} for index, keys in steps.items()]
    session.writer.add_labels(repeat={"times": times, "unstable": listed})
