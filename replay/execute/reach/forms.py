"""What the form of one command tells, with no look at the project."""

import posixpath
import re
from dataclasses import replace

from classifiers.commands import Operation, SimpleCommand, is_interpreter, only_reads, script_word
from replay.execute.reach import known
from replay.execute.reach.doings import is_by_product, is_scratch

_SCRIPT_RUNNERS = ("tsx", "ts-node", "bun")


def with_temporary_paths(command: SimpleCommand, variables: list[str]) -> SimpleCommand:
    """With a path in /tmp in place of each variable that `mktemp` filled."""
    if not variables:
        return command
    pattern = re.compile(rf"^\$\{{?(?:{'|'.join(variables)})\b\}}?")
    argv = tuple(pattern.sub("/tmp/own", word) for word in command.argv)
    ends = (one._replace(target=pattern.sub("/tmp/own", one.target)) for one in command.redirects)
    return replace(command, argv=argv, redirects=tuple(ends))


def matters(operation: Operation, is_typed: bool) -> bool:
    """A script may make folders and build output. What the agent typed must happen as it did."""
    moved = [operation.source] if operation.kind == "move" else []
    is_harmless = operation.kind in ("mkdir", "touch") and operation.command.program != "ln"
    if is_typed:
        return not all(map(is_scratch, [operation.path, *moved]))
    return not is_harmless and not all(map(is_by_product, [operation.path, *moved]))


def writes_output(command: SimpleCommand) -> bool:
    return any(one.writes for one in command.redirects)


def does_nothing(command: SimpleCommand) -> bool:
    """Apart from its redirections, and from the inline script that is read beside it."""
    plain = replace(command, redirects=(), wrappers=(), assignments={})
    return only_reads(plain) or command.program == "rmdir"


def stays_in_scratch(command: SimpleCommand) -> bool:
    operands = command.operands()
    targets = {"cp": operands[-1:], "mv": operands, "tee": operands, "chmod": operands[1:]}
    return command.program in targets and all(map(is_scratch, targets[command.program]))


def script_of(command: SimpleCommand) -> str | None:
    if command.program in _SCRIPT_RUNNERS:
        word = next((one for one in command.operands() if one != "run"), "")
        return word if posixpath.splitext(word)[1] else None
    return (
        script_word(command) if is_interpreter(command) or not known.is_installed(command) else None
    )
