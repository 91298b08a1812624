"""The shell script that stands between `docker exec` and a command."""

import re
import shlex

from replay.execute.sandbox.docker.containers import SHELL
from replay.execute.sandbox.protocol import Command

CANNOT_START = 127
LAUNCHER = (SHELL, "-s", "replay-launcher")
"""Reads the script on its standard input. The last word only marks it as ours."""
LAUNCH_PROCESSES = (LAUNCHER, ("cat",))

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# The engine closes an exec's output soon after its process ends, which would kill a background job
# at its next write. So `cat` stays for as long as the jobs do. A step may have removed `cat`.
_RELAY = """{ cat || while IFS= read -r line; do printf '%s\\n' "$line"; done; } 2>/dev/null"""


def launch_script(command: Command, mark: str) -> str:
    """Prints `mark` with its process id and, unless on a terminal, `mark` with the exit status."""
    announce = f"printf '{mark}%s\\n'"
    if command.tty:
        return f"read -r go; {announce} $$; {_execute(command)}"
    run = f"{{ ({_execute(command)}); {announce} $?; }} 2>/dev/null"
    return f"{announce} $$; {run} | {_RELAY}; exit\n"


def _execute(command: Command) -> str:
    settings = [
        f"{name}={shlex.quote(value)}"
        for name, value in command.environment.items()
        if _NAME.fullmatch(name)
    ]
    program = shlex.quote(command.argv[0])
    lines = [
        "exec 2>&1" if command.interactive or command.tty else "exec 2>&1 </dev/null",
        "umask 022",
        f"cd {shlex.quote(command.cwd)} || exit {CANNOT_START}",
        "unset HOSTNAME OLDPWD",
        *(f"command export {setting}" for setting in settings),
    ]
    if "/" in command.argv[0]:  # The shell would say 126.
        lines.append(
            f"[ -f {program} ] && [ -x {program} ] || "
            f"{{ printf '%s: not an executable file\\n' {program}; exit {CANNOT_START}; }}"
        )
    return "; ".join([*lines, f"exec {shlex.join(command.argv)}"])
