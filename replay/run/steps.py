"""A call, described as a step."""

import re

from classifiers.facts import Fidelity, Step, StepKind
from replay.run.trajectory import (
    Action,
    Call,
    Edit,
    Input,
    LineEdit,
    Patch,
    Read,
    Shell,
    UndoEdit,
    Write,
)
from snapshot.paths import Layout

MAX_OUTPUT_CHARACTERS = 256_000
_PATCH_PATH = re.compile(r"^\*\*\* (?:(?:Add|Delete|Update) File|Move to): *(.+?)\s*$", re.M)


def describe_call(index: int, call: Call, layout: Layout, fidelity: Fidelity = "unchecked") -> Step:
    """The step as far as the log tells it, before anything is executed."""
    kind, named = _kind_and_paths(call.action)
    keys = tuple(layout.key(path, call.cwd) for path in named)
    result = call.result
    return Step(
        index=index,
        tool=call.tool,
        kind=kind,
        command=_command(call.action, kind, keys),
        fidelity="denied" if call.denied else fidelity,
        cwd=layout.absolute(call.cwd) if call.cwd else "",
        paths=keys,
        logged_exit_code=result.exit_code if result else None,
        logged_output=clip(result.output) if result else None,
        time=call.time,
        agent=call.agent,
    )


def clip(output: str) -> str:
    """The start and the end of a long output, where commands say what matters."""
    if len(output) <= MAX_OUTPUT_CHARACTERS:
        return output
    half = MAX_OUTPUT_CHARACTERS // 2
    return f"{output[:half]}\n[{len(output) - 2 * half:,} characters left out]\n{output[-half:]}"


def _kind_and_paths(action: Action) -> tuple[StepKind, list[str]]:
    match action:
        case Shell(wraps_code=False) | Input():
            return "shell", []
        case Write(path):
            return "write", [path]
        case Edit(path) | LineEdit(path) | UndoEdit(path):
            return "edit", [path]
        case Patch(text):
            return "patch", _PATCH_PATH.findall(text)
        case Read(path):
            return "read", [path]
    return "other", []


def _command(action: Action, kind: StepKind, keys: tuple[str, ...]) -> str:
    if isinstance(action, Shell):
        return action.command
    if isinstance(action, Input):
        return action.text
    return getattr(action, "summary", None) or " ".join([kind, *keys])
