"""A log's steps with their folders, worked out without running anything."""

from collections.abc import Iterator
from dataclasses import replace

from classifiers.commands import parse_commands, resolve
from classifiers.facts import Step
from replay.run.steps import describe_call
from replay.run.trajectory import Call, Trajectory
from snapshot.paths import Layout


def logged_steps(trajectory: Trajectory, layout: Layout) -> Iterator[tuple[Call, Step]]:
    cwd = layout.workspace
    for index, call in enumerate(trajectory.calls, 1):
        step = describe_call(index, replace(call, cwd=call.cwd or cwd), layout)
        yield call, step
        if trajectory.dialect.keeps_cwd and step.kind == "shell" and not call.denied:
            cwd = _folder_after(step, layout)


def _folder_after(step: Step, layout: Layout) -> str:
    if "cd" not in step.command or "cd: " in (step.logged_output or ""):
        return step.cwd
    # The parser knows in which folder a further command would run.
    commands = parse_commands(step.command + "\n:")
    folder = resolve(".", commands[-1], step.cwd, layout.home) if commands else step.cwd
    return step.cwd if "$" in folder or folder.endswith("/-") else folder
