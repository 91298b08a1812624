"""Settles what became of the calls whose end no hook reported: refused, cut short, or running."""

from collections.abc import Collection
from dataclasses import replace

from classifiers.commands import destinations, is_interpreter, is_local, parse_commands
from replay.agents.hook_contracts import Agent
from replay.record.blame import OpenStep
from replay.record.recording import Recording
from replay.run.model import MAY_BE_REFUSED
from replay.run.trajectory import Call

_NEVER_RAN = "no end was reported and no change was its own, so it is taken as denied"
_NO_END = "no end was reported: it was interrupted, or ran on by itself"


def close_unanswered(
    recording: Recording,
    agent: Agent,
    opened: OpenStep,
    logged: Call | None,
    unanswered: Collection[int],
) -> None:
    """`logged` is the call as the client's log has it. The state has just been settled."""
    step, ran = opened.step, _did_run(agent, opened, logged, unanswered)
    if agent.leaves_commands_running and step.kind == "shell" and logged is None:
        if not ran and _sends(step.command):
            recording.add_gap(
                f"step {step.index} reported no end, so it was refused or ran on; if it ran, it "
                "used the network"
            )
        if ran and _takes_commands(step.command):
            recording.add_gap(
                f"what was typed into step {step.index} is only in the agent's log, which could "
                "not be read"
            )
    result = logged.result if logged and logged.denied != ran else None
    call = replace(opened.call, denied=not ran, result=result)
    note = _NO_END if _left_a_sign(opened, logged) else MAY_BE_REFUSED
    recording.abandon(step.index, call, note if ran else _NEVER_RAN)


def doubt_about_refusal(recording: Recording, opened: OpenStep) -> str:
    """The note for a call whose end says that it was refused, if things changed meanwhile."""
    recording.settle()
    return MAY_BE_REFUSED if opened.changed and not _left_a_sign(opened, None) else ""


def _left_a_sign(opened: OpenStep, logged: Call | None) -> bool:
    """The user may well edit the very file that a refused edit names."""
    did_as_it_says = opened.step.kind == "shell" and opened.changed_what_it_names
    return did_as_it_says or _was_seen_running(opened, logged)


def _was_seen_running(opened: OpenStep, logged: Call | None) -> bool:
    is_logged = logged is not None and logged.result is not None and not logged.denied
    return bool(opened.processes or opened.runs_on or is_logged)


def _did_run(
    agent: Agent, opened: OpenStep, logged: Call | None, unanswered: Collection[int]
) -> bool:
    is_refused = logged is not None and logged.denied
    if _was_seen_running(opened, logged):
        return True
    if is_refused and agent.leaves_commands_running:
        return False
    # Other clients log a command that the user interrupted just as one that the user refused.
    was_watched = opened.earlier_processes is not None
    if (is_refused or opened.asked) and was_watched:
        return opened.step.kind == "shell" and opened.changed_what_it_names
    # A refused call's changes come later, if at all. Those of one that runs on come at any time.
    captures = opened.suspects if agent.leaves_commands_running else opened.suspects[:1]
    return any(set(group) <= set(unanswered) for capture in captures for group in capture)


def _sends(command: str) -> bool:
    """What a command changes is seen whether or not it is taken to have run. This is not."""
    return any(not is_local(host) for one in parse_commands(command) for host in destinations(one))


def _takes_commands(command: str) -> bool:
    last = parse_commands(command)[-1:]
    return any(is_interpreter(one) and not (one.operands() or one.heredoc) for one in last)
