"""Tells a test that said no from one that could not run."""

import posixpath
import re
from dataclasses import dataclass

from classifiers.commands import parse_commands
from classifiers.facts import Step

CANNOT_TELL = 125
"""The status by which a test says itself that it could not run, as for `git bisect run`."""

# The test may send its errors to /dev/null, or a pipe may hide the status.
_PRELUDE = (
    'exec 9>&2; command_not_found_handle() { echo "bash: $1: command not found" >&9; return 127; };'
)
# Only the test's own shell and inline Python. A script that it runs has its name in their place.
_SHELL = r"^(?:\S*/)?(?:ba)?sh: (?:(?:-c|eval): )?(?:(?:line )?\d+: )?"
_INLINE = r'^ *File "<(?:string|stdin)>", line \d+.*\n(?:    .*\n)*'
_MISWRITTEN = re.compile(
    rf"{_SHELL}(?:[Ss]yntax error|unexpected EOF|\[: missing|.*: bad substitution).*"
    rf"|{_INLINE}(?:Syntax|Indentation|Tab|Name)Error.*",
    re.M,
)
_MISUSED = re.compile(
    r"^(?:[ef]?grep|[gm]?awk|sed|find|stat|cmp|diff): .*"
    r"(?:syntax error|Unmatched|unterminated|(?:invalid|unrecognized|unknown) (?:option|pred)).*",
    re.M,
)
_NO_COMMAND = re.compile(rf"{_SHELL}([^/\s]+): (?:command )?not found$", re.M)
_NO_PROGRAM = re.compile(rf"{_SHELL}(\S+): (?:No such file or directory|Permission denied)$", re.M)
_NO_PYTHON_FILE = re.compile(r"^\S*python[\d.]*: can't open file '([^']+)'", re.M)
_NO_MODULE = re.compile(
    rf"(?:^\S*python[\d.]*|{_INLINE}ModuleNotFoundError): No module named '?([\w.]+)", re.M
)
_RUNS_A_FILE = ("bash", "sh", "source", ".")


def observed(test: str) -> str:
    """The test, made to report each command that it lacks."""
    return f"{_PRELUDE} {test}"


@dataclass(frozen=True)
class Excuses:
    """What a test may lack because the agent has not delivered it."""

    commands: str = ""
    """A text that names such commands."""
    files: str = ""
    """A text that names such scripts and modules."""


def why_broken(test: str, step: Step, excuses: Excuses) -> str | None:
    if step.exit_code == CANNOT_TELL:
        return step.output.strip().rpartition("\n")[2] or f"it exited with {CANNOT_TELL}"
    if found := _MISWRITTEN.search(step.output):
        return found[0].rpartition("\n")[2]
    commands = _NO_COMMAND.findall(step.output)
    if name := next((each for each in commands if not _names(excuses.commands, each)), None):
        return f"there is no command `{name}`"
    if step.exit_code and (found := _MISUSED.search(step.output)):
        return found[0]
    scripts = _scripts_in(test)
    absent = [each for each in _NO_PROGRAM.findall(step.output) if each in scripts]
    absent += _NO_PYTHON_FILE.findall(step.output)
    absent += [name.replace(".", "/") for name in _NO_MODULE.findall(step.output)]
    if name := next((each for each in absent if not _names(excuses.files, each)), None):
        return f"`{name}` is missing or cannot be executed"
    unexplained = not (commands or absent or any(_names(excuses.files, each) for each in scripts))
    return (
        f"it exited with {step.exit_code}" if unexplained and step.exit_code in (126, 127) else None
    )


def _scripts_in(test: str) -> set[str]:
    commands = parse_commands(test)
    words = {word for each in commands for word in each.text.split()[:1] if "/" in word}
    started = (each.text.split() for each in commands if each.program in _RUNS_A_FILE)
    return {word.strip("'\"") for word in words.union(*(line[1:2] for line in started))}


def _names(text: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(posixpath.basename(path))}(?![\w-])", text))
