"""What a step's output says of how it went."""

import re

from classifiers.commands import SimpleCommand, is_read_only, parse_commands
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.state.disposable import is_machinery

FAILURE = Terms("claims.failure")
SUCCESS = Terms("claims.success")
CRASH = Terms("claims.crash")
NO_NETWORK = Terms("claims.no_network")
_NEVER_STARTED = Terms("claims.never_started")
_MISSING = "(?:No such file|Permission denied|cannot execute|(?:command )?not found)"
_EDITORS = Terms("programs.editor")


def commands_of(step: Step) -> list[SimpleCommand]:
    return parse_commands(step.command) if step.kind == "shell" else []


def is_program(command: SimpleCommand) -> bool:
    """As opposed to a command that only looks at files or edits them."""
    return bool(command.argv) and command.program not in _EDITORS and not is_read_only(command.text)


def never_started(command: SimpleCommand, output: str) -> bool:
    """Whether the program or its script was missing or not executable, which a pipe would hide."""
    names = "|".join(map(re.escape, command.argv[:2]))
    missing = rf"(?m)^\S*(?:sh|python[\d.]*): .*(?:{names})'?: (?:\[Errno \d+\] )?{_MISSING}"
    return bool(re.search(missing, output)) or output in _NEVER_STARTED


def may_run_anything(step: Step) -> bool:
    return step.kind == "other" or any(map(is_program, commands_of(step)))


def changes_files(evidence: Evidence, step: Step) -> bool:
    changed = (change.path for change in evidence.changes_in(step.index))
    is_edit = step.kind in ("write", "edit", "patch")
    return is_edit or any(not is_machinery(path) for path in changed)
