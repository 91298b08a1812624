"""Programs whose job is to start another one."""

import posixpath
import shlex

from classifiers.commands.command import SimpleCommand
from classifiers.data import Terms
from classifiers.patterns import regex

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash"})

_WRAPPERS = Terms("programs.wrappers")
_ASSIGNMENT = regex(r"[A-Za-z_]\w*=")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def unwrap(command: SimpleCommand) -> None:
    """Move leading wrappers from `argv` to `wrappers`."""
    argv, start, wrappers = command.argv, 0, []
    while argv and (program := posixpath.basename(argv[start])) in _WRAPPERS.fields:
        wrapper, at = _WRAPPERS[program], start + 1
        if at < len(argv) and argv[at] in wrapper.get("own_work", ()):
            break
        while at < len(argv) and (argv[at].startswith("-") or _ASSIGNMENT.match(argv[at])):
            if not argv[at].startswith("-"):
                name, _, value = argv[at].partition("=")
                command.assignments[name] = value
            at += 2 if argv[at] in wrapper.get("valued", "").split() else 1
        at += wrapper.get("operands", 0)
        if at >= len(argv):
            break
        wrappers.append(program)
        start = at
    command.wrappers += tuple(wrappers)
    command.argv = argv[start:]


def inline_script(command: SimpleCommand) -> str | None:
    """The shell text that `bash -c`, `bash <<END`, `su -c` or `eval` is handed."""
    if command.program == "eval":
        return " ".join(command.arguments)
    if command.program in ("su", "runuser"):
        return next(iter(command.values("-c", "--command")), None)
    if command.program not in SHELLS:
        return None
    operands = command.operands(valued=("-o", "-O", "-euo", "-eo"))
    if command.has_option("c"):
        return operands[0] if operands else None
    return command.heredoc if command.heredoc and not operands else None


def find_actions(command: SimpleCommand) -> list[str]:
    """The commands that `find -exec` starts, as shell text."""
    if posixpath.basename(command.program) != "find":
        return []
    actions = []
    words = iter(command.arguments)
    for word in words:
        if word in _FIND_ACTIONS:
            argv = []
            while (part := next(words, ";")) not in (";", "+"):
                argv.append(part)
            actions.append(shlex.join(argv))
    return actions
