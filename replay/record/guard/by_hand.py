"""A rehearsal with no recorder at work: the disk itself is the baseline, and nothing is stored."""

import os
from dataclasses import replace

from classifiers.facts import Segment, Turn
from replay.record import places
from replay.record.guard.foresight import Foresight
from replay.record.identity import describe_run, secret_looking
from replay.record.project import git_folders, project_root
from replay.run.model import Hashes, Run
from replay.run.steps import describe_call
from replay.run.trajectory import Call, Shell
from snapshot import paths
from snapshot.content import ChainedContent
from snapshot.errors import UserError
from snapshot.on_disk import DiskContent, DiskTree


def try_command(command: Shell, task: str, seconds: float) -> tuple[Run, str]:
    """A run of one step, which never took place, and what the command printed."""
    cwd = os.path.realpath(".")
    info = describe_run(project_root(cwd, os.path.realpath(os.path.expanduser("~"))), "rehearsal")
    if info.workspace == "/":
        raise UserError("Rehearse from a project's folder, not from the root folder.")
    info = replace(info, backend="namespace", sees_requests=True, sees_reads=True, fixes_clock=True)
    call = Call("shell", command, cwd=cwd, time=info.started)
    step = describe_call(1, call, info.layout, "live")
    around = [
        *places.with_targets(places.usual_places(info.home)),
        *git_folders(info.workspace),
        *places.named_places(step, info.layout),
        *places.mentioned_places(step, info.layout),
    ]
    small = [one for one in around if places.small_size(one, apart=[info.workspace]) is not None]
    roots = {key: one for one in small if paths.is_outside(key := info.layout.key(one))}
    run = Run(info, content := DiskContent())
    run.baseline = DiskTree.of(roots | {paths.ROOT: info.workspace}, content)
    run.conversation = [Turn(task)] if task else []

    forecast = Foresight(run).rehearsed(step, call, seconds)
    if forecast.fault:
        raise UserError(forecast.fault)
    rehearsal, stage = forecast.rehearsal, forecast.stage
    run.content = ChainedContent(stage.content, content)
    run.info = replace(info, environment=info.environment | secret_looking(stage.environment))
    run.add_segment(Segment((1,), rehearsal.delta), Hashes())
    run.add_step(forecast.step, call)
    if rehearsal.obstacle:
        run.gaps.append(
            f"the rest was judged from the command's text, because {rehearsal.obstacle}; "
            "read what the command does"
        )
    run.notes.append("this was a rehearsal: nothing on this machine has changed")
    run.complete = True
    return run, rehearsal.output
