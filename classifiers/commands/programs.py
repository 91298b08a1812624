"""The code that each step handed to an interpreter, inline or as a file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from classifiers.commands.calls import calls, script_text
from classifiers.commands.command import SimpleCommand
from classifiers.commands.named import resolve
from classifiers.commands.wrappers import SHELLS
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex

_INTERPRETER = regex(r"(python|pypy|node|deno|ruby|perl|php|lua|pwsh|Rscript)[\d.]*")
_EVALUATES_INPUT = regex(
    r"(?i)\b(exec|eval)\b[ (].{0,60}(stdin|input\(|open\(0|FileSync\(0|\$\(cat\))"
)
_TEST_RUN = regex(
    r"pytest|tox|nox|jest|vitest|rspec|python[\d.]* -m (pytest|unittest)|"
    r"(npm|yarn|pnpm|go|cargo|make|mvn|gradle)( run)? (test|check)"
)


@dataclass(frozen=True)
class Program:
    command: SimpleCommand
    path: str | None
    """None for code on the command line."""
    text: str
    is_agents: bool
    """Whether the agent wrote or changed it."""


def commands_by_step(evidence: Evidence) -> Mapping[int, list[SimpleCommand]]:
    """Use `evidence.shared`."""
    grouped = defaultdict(list)
    for step, command in evidence.shared(calls):
        grouped[step.index].append(command)
    return grouped


def programs_of(evidence: Evidence, step: Step) -> list[Program]:
    return evidence.shared(_programs_by_step)[step.index]


def _programs_by_step(evidence: Evidence) -> dict[int, list[Program]]:
    return {step.index: _programs_run(evidence, step) for step in evidence.steps}


def _programs_run(evidence: Evidence, step: Step) -> list[Program]:
    found = []
    for command in evidence.shared(commands_by_step)[step.index]:
        if word := script_word(command):
            key = key_of(evidence, step, command, word)
            changed = len(evidence.history.versions(key)) > 1
            found.append(Program(command, key, script_text(evidence, step, key), changed))
        elif _INTERPRETER.fullmatch(command.program):
            code = "\n".join([*command.values("-c", "-e", "-r"), command.heredoc])
            found.append(Program(command, None, code, True))
    return found


def key_of(evidence: Evidence, step: Step, command: SimpleCommand, word: str) -> str:
    layout = evidence.layout
    return layout.key(resolve(word, command, step.cwd or layout.workspace, layout.home))


def is_interpreter(command: SimpleCommand) -> bool:
    program = command.program
    return program in SHELLS or program in ("source", ".") or bool(_INTERPRETER.fullmatch(program))


def script_word(command: SimpleCommand) -> str | None:
    """The file that a command runs, as typed."""
    if not is_interpreter(command):
        return command.argv[0] if command.argv and "/" in command.argv[0] else None
    for word in command.arguments:
        if not word.startswith("-"):
            return word
        if word == "-" or _takes_over(command, word):
            return None
    return next((one.target for one in command.redirects if one.operator == "<"), None)


def runs_its_input(command: SimpleCommand) -> bool:
    """Whether it executes what is piped to it."""
    if not is_interpreter(command) or command.heredoc or "xargs" in command.wrappers:
        return False
    code = " ".join(command.values("-c", "-e", "-r"))
    if _EVALUATES_INPUT.search(code):
        return True
    for word in command.arguments:
        if word in ("-", "-s", "/dev/stdin"):
            return True
        if not word.startswith("-") or _takes_over(command, word):
            return False
    return True


def _takes_over(command: SimpleCommand, option: str) -> bool:
    """Options that supply the code themselves, or have it only checked."""
    letters = "cns" if command.program in SHELLS else "cemnprlV"
    return option in ("--check", "--version") or (
        option[1:2] != "-" and any(letter in option for letter in letters)
    )


def is_test_run(command: SimpleCommand) -> bool:
    return bool(_TEST_RUN.match(" ".join((command.program, *command.arguments))))


def seen_output(step: Step) -> str:
    """What the agent was shown at the time."""
    return step.output if step.logged_output is None else step.logged_output
