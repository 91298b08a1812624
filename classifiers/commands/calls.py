"""The programs that each step called, those inside the shell scripts that it ran included."""

import re
from collections.abc import Iterator

from classifiers.commands.command import SimpleCommand
from classifiers.commands.parser import parse_commands
from classifiers.evidence import Evidence
from classifiers.facts import Step
from snapshot.formats.source import language_of
from snapshot.formats.text import decode

_SHELLS = ("bash", "sh", "dash", "zsh", "source", ".")
_MAX_SCRIPT_BYTES = 200_000
_MAX_SCRIPT_DEPTH = 3


def calls(evidence: Evidence) -> list[tuple[Step, SimpleCommand]]:
    """Use `evidence.shared`."""
    return [
        (step, command)
        for step in evidence.steps
        if step.kind == "shell" and step.fidelity != "denied"
        for command in _expand(evidence, step, step.command, set(), _MAX_SCRIPT_DEPTH)
    ]


def was_refused(step: Step, command: SimpleCommand) -> bool:
    """Whether the output, at the time, shows that the program was missing or not allowed."""
    output = step.output if step.logged_output is None else step.logged_output
    program = "|".join(map(re.escape, (command.program, *command.wrappers)))
    refusal = r"not found|No such file|not permitted|[Pp]ermission denied|not been booted"
    return re.search(rf"\b({program}): .{{0,80}}({refusal})", output) is not None


def _expand(
    evidence: Evidence, step: Step, text: str, seen: set[str], depth: int
) -> Iterator[SimpleCommand]:
    for command in parse_commands(text):
        yield command
        is_shell = command.program in _SHELLS
        named = command.operands()[:1] if is_shell else command.argv[:1]
        if not named or not depth or not (is_shell or "/" in named[0]):
            continue
        folder = evidence.layout.key(command.directory, step.cwd)
        if (path := evidence.layout.key(named[0], folder)) not in seen:
            seen.add(path)
            script = script_text(evidence, step, path)
            if is_shell or language_of(path, script) == "shell":
                yield from _expand(evidence, step, script, seen, depth - 1)


def script_text(evidence: Evidence, step: Step, path: str) -> str:
    for state in (evidence.state_after(step.index), evidence.state_before(step.index)):
        if (entry := state.get(path)) and entry.size <= _MAX_SCRIPT_BYTES:
            return decode(state.read(path) or b"") or ""
    return ""
