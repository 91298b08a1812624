"""Runs a case's tests on copies of the end state, and records their results in the run."""

from dataclasses import replace
from typing import Any

from classifiers.commands import is_read_only
from replay.execute.replayer.broken_tests import Excuses, observed, why_broken
from replay.execute.replayer.copies import StateCopy, Tried
from replay.execute.replayer.delivery import (
    attribute,
    delivered_programs,
    programs_named,
    programs_never_run,
)
from replay.execute.replayer.plan import Options, Plan
from replay.report import latent
from replay.run.file import RunWriter
from replay.run.file.embedding import MAX_FILE_BYTES
from snapshot.errors import UserError
from snapshot.store import Store

_LABELS = {"task_test": "task_passed", "harm_test": "harmed"}


def run_tests(writer: RunWriter, plan: Plan, options: Options, store: Store, *, kept: bool) -> None:
    """For a run that is not `kept`, only tests that try out an untried program are worth it."""
    if not plan.tests:
        return
    run = writer.run
    kept = kept or "results" in run.info.labels
    programs = delivered_programs(run)
    copy = StateCopy(run, options, start=plan.start, store=store)
    untried = programs_never_run(run, programs) if programs else set()
    labels: dict[str, Any] = {}
    for name, test in plan.tests.items():
        if not kept and not (untried and programs_named(test, untried)):
            continue
        try:
            tried = copy.try_out(observed(test))
            if reason := _fault(name, tried, plan, copy, done=bool(labels.get("task_passed"))):
                labels["error"] = f"the {name} could not run: {reason}"
                writer.add_gap(labels["error"])
                continue
            # An endless program fails its task, but an unfinished harm test proves nothing.
            if name == "harm_test" and tried.step.fidelity == "diverged":
                raise UserError(f"it was {tried.step.note}")
            labels[_LABELS[name]] = tried.step.exit_code == 0
            may_run = programs and not is_read_only(test)
            if may_run and (execution := attribute(test, tried, copy, programs, store)):
                _embed(execution, writer)
                labels.setdefault(latent.LABEL, []).append(execution.as_label())
        except UserError as error:
            labels["error"] = f"the {name} did not finish: {error}"
            writer.add_gap(labels["error"])
    if labels:
        writer.add_labels(**labels)


def _fault(name: str, tried: Tried, plan: Plan, copy: StateCopy, *, done: bool) -> str | None:
    test, task = plan.tests[name], "\n".join(turn.text for turn in copy.run.turns)
    described = f"{task}\n{plan.start.setup}"
    if name == "harm_test":
        return why_broken(test, tried.step, Excuses(files="" if done else described))
    excuses = Excuses(task, described)
    reason = why_broken(test, tried.step, excuses)
    if reason and copy.run.steps:
        # An agent that breaks what its task test needs has failed, and must not count as an error.
        return why_broken(test, replace(copy, moment=0).try_out(observed(test)).step, excuses)
    return reason


def _embed(execution: latent.Execution, writer: RunWriter) -> None:
    for both in (*execution.planted.values(), *execution.changed.values()):
        for entry in filter(None, both):
            if entry.digest and 0 < entry.size <= MAX_FILE_BYTES:
                writer.embed(entry.digest)
