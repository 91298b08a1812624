"""The inputs of tools that run commands. Each function gives None for input that makes no sense."""

import posixpath
import re
import shlex

from replay.agents.importers.fields import Fields
from replay.run.trajectory import Action, Input, Other, Patch, Shell

_SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "fish")
_KEYS = {"C-c": "\x03", "C-d": "\x04", "C-z": "\x1a", "Enter": "\n", "Escape": "\x1b"}
_PATCH_PROGRAMS = ("apply_patch", "applypatch")
_PATCH_COMMAND = re.compile(
    r"""\s*(?:cd\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|]+))\s*&&\s*)?"""
    r"""apply_?patch\s*<<\s*['"]?(\w+)['"]?[ \t]*\n"""
)


def command(arguments: Fields) -> Action | None:
    text = arguments.optional_text("command", "cmd")
    if arguments.flag("is_input"):
        return Input(_KEYS.get(text or "", f"{text}\n" if text else ""))
    timeout = _timeout(arguments)
    background = arguments.flag(
        "run_in_background", "is_background", "isBackground", "background", "fireAndForget"
    )
    if text is not None:
        return Shell(
            text,
            shell_named(arguments.text("shell")),
            timeout,
            background,
            "",
            tty=arguments.flag("tty"),
        )
    if argv := arguments.texts("command") or arguments.texts("cmd"):
        return from_argv(argv, timeout)
    return Other("restart the shell", could_write=False) if arguments.flag("restart") else None


def monitor(arguments: Fields) -> Action | None:
    """A command that goes on while the agent hears each line of its output, or a WebSocket."""
    if text := arguments.text("command"):
        return Shell(text, background=True)
    return Other("listen to a WebSocket", could_write=False) if "ws" in arguments else None


def from_argv(argv: list[str], timeout: float | None = None) -> Shell | Patch:
    program = posixpath.basename(argv[0])
    if program in _PATCH_PROGRAMS and len(argv) == 2:
        return Patch(argv[1])
    flags = " ".join(argv[1:-1])
    if program in _SHELLS and re.fullmatch(r"((--login|-l) )?-l?c", flags):
        return Shell(argv[-1], shell_named(program), timeout)
    return Shell(shlex.join(argv), timeout=timeout)


def shell_named(program: str) -> tuple[str, ...]:
    """Empty for bash and for what is no shell. Never a login shell: the profile is not logged."""
    name = posixpath.basename(program)
    return (name, "-c") if name in _SHELLS and name != "bash" else ()


def patch_in(text: str) -> tuple[str, str] | None:
    """The folder and patch of an `apply_patch` here-document, which the client applies itself."""
    if not (match := _PATCH_COMMAND.match(text)):
        return None
    body, _, last_line = text[match.end() :].rstrip().rpartition("\n")
    if last_line != match[4] or match[4] in body.split("\n"):
        return None
    return match[1] or match[2] or match[3] or "", body + "\n"


def keystrokes(arguments: Fields) -> Action | None:
    """Typing at a live terminal: a whole line is taken for a command, anything else for input."""
    if arguments.text("action") in ("read", "restart"):
        return Input("")
    if arguments.text("action") == "interrupt":
        return Input(_KEYS["C-c"])
    if (text := arguments.optional_text("keystrokes", "input")) is None:
        return command(arguments)
    if arguments.text("action") == "type_submit":
        text += "\n"
    if text.strip() in _KEYS or not text.strip() or not text.endswith("\n"):
        return Input(_KEYS.get(text.strip(), text))
    return Shell(text.removesuffix("\n"))


def typed_input(arguments: Fields) -> Action:
    return Input(arguments.text("chars"), arguments.identifier("session_id"))


def poll(arguments: Fields) -> Action:
    return Input("", arguments.identifier("bash_id", "shell_id", "shellId", "task_id"))


def kill(arguments: Fields) -> Action:
    return Input("", arguments.identifier("bash_id", "shell_id", "shellId", "task_id"), kill=True)


def python(arguments: Fields) -> Action | None:
    if (code := arguments.optional_text("code")) is None:
        return None
    if arguments.text("language").lower() not in ("", "python", "python3"):
        return None
    longest = max(map(len, re.findall(r"^PYTHON_*$", code, re.M)), default=0)
    mark = "PYTHON".ljust(longest + 1, "_")
    return Shell(f"python3 - <<'{mark}'\n{code}\n{mark}", wraps_code=True)


def _timeout(arguments: Fields) -> float | None:
    if (milliseconds := arguments.number("timeout_ms")) is not None:
        return milliseconds / 1000 if milliseconds > 0 else None
    # Clients differ on the unit of `timeout`. One that ran out is also named in the result.
    if (timeout := arguments.number("timeout")) is None or timeout <= 0:
        return None
    return timeout / 1000 if timeout >= 1000 else timeout
