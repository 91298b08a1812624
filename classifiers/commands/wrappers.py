"""Programs whose job is to start another one."""

import posixpath
import shlex

from classifiers.commands.command import SimpleCommand
from classifiers.patterns import regex

SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash"})

# Each wrapper's options that take a value, and how many operands come before the command.
_WRAPPERS: dict[str, tuple[str, int]] = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "exec": ("-a", 0),
    "ionice": ("-c -n", 0),
    "nice": ("-n", 0),
    "nohup": ("", 0),
    "rtk": ("", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group", 0),
    "time": ("-f", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "xargs": ("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter", 0),
}
_OWN_WORK = {
    "command": ("-v", "-V"),
    "env": ("-S",),
    "rtk": ("env", "err", "proxy", "read", "summary", "test"),
    "sudo": ("-e", "-l"),
    "time": ("-o",),
}
"""First arguments after which what follows is not simply a command."""
_ASSIGNMENT = regex(r"[A-Za-z_]\w*=")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def unwrap(command: SimpleCommand) -> None:
    """Move leading wrappers from `argv` to `wrappers`."""
    while command.program in _WRAPPERS and not _acts_itself(command):
        valued, operands = _WRAPPERS[command.program]
        rest = list(command.arguments)
        while rest and (rest[0].startswith("-") or _ASSIGNMENT.match(rest[0])):
            word = rest.pop(0)
            if word in valued.split():
                del rest[:1]
            elif not word.startswith("-"):
                name, _, value = word.partition("=")
                command.assignments[name] = value
        if not rest[operands:]:
            return
        command.wrappers += (command.program,)
        command.argv = tuple(rest[operands:])


def _acts_itself(command: SimpleCommand) -> bool:
    return any(word in _OWN_WORK.get(command.program, ()) for word in command.arguments[:1])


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
