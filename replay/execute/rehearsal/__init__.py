"""Works out what a call would do to the live workspace, and changes nothing."""

from dataclasses import replace

from classifiers.commands import is_read_only
from classifiers.facts import Step
from replay.execute.rehearsal.commands import rehearse_command
from replay.execute.rehearsal.simulate import simulate_edit, simulate_text
from replay.execute.rehearsal.stage import Rehearsal, Stage
from replay.run.trajectory import Call, Input, Other, Read, Shell

__all__ = ["Rehearsal", "Stage", "from_text", "only_looks", "rehearse"]


def only_looks(call: Call) -> bool:
    match call.action:
        case Shell(text) | Input(text):
            return not text.strip() or is_read_only(text)
        case Other(could_write=could_write):
            return not could_write
    return isinstance(call.action, Read)


def rehearse(step: Step, call: Call, stage: Stage) -> Rehearsal:
    """Only a command needs a sandbox, and raises UserError where there is none."""
    match call.action:
        case Shell():
            rehearsal = rehearse_command(call.action, step.cwd or stage.layout.workspace, stage)
            return from_text(step, stage, rehearsal) if rehearsal.obstacle else rehearsal
        case Input():
            return from_text(step, stage, Rehearsal(obstacle="it types into a running program"))
        case Other() | Read():
            return Rehearsal(obstacle=f"the tool {call.tool} cannot be rehearsed")
    return Rehearsal(simulate_edit(call.action, step.cwd or stage.layout.workspace, stage))


def from_text(step: Step, stage: Stage, so_far: Rehearsal) -> Rehearsal:
    """Adds what the command spells out and the rehearsal did not get to."""
    return replace(so_far, delta=simulate_text(step, stage, so_far.delta))
