"""Whether shell text is known to change nothing. In doubt, it is not."""

import posixpath
import re
from collections.abc import Callable

from classifiers.commands.command import SimpleCommand
from classifiers.commands.git import git_only_reads
from classifiers.commands.parser import parse_script
from classifiers.commands.wrappers import inline_script
from classifiers.data import Terms
from classifiers.patterns import regex

_ALWAYS = Terms("programs.only_reads")
_UNLESS = Terms("programs.reads_unless")
_READING_SUBCOMMANDS = Terms("programs.reading_subcommands")
_VERSIONED = Terms("programs.has_version")
_PROGRAM_FOLDERS = ("", "/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin")
_STEERS_PROGRAMS = Terms("programs.steering_variable")
_SED_ADDRESS = r"(?:\d+(?:~\d+)?|\$|[+~]\d+|/(?:\\.|[^/\\])*/[IM]*)"
_SED_READING_COMMAND = regex(
    rf"[\s;]*(?:{_SED_ADDRESS}(?:\s*,\s*{_SED_ADDRESS})?)?\s*!?\s*"
    r"(?:[{}=dDgGhHnNpPxz]|[lqQ]\s*\d*|[:bt]\s*\w*|"
    r"[sy]([^\w\s\\])(?:\\.|(?!\1)[^\\])*\1(?:\\.|(?!\1)[^\\])*\1[gpiImM\d]*)[\s;]*"
)


def is_read_only(text: str) -> bool:
    """Whether every command in `text` is known to leave all files as they are."""
    script = parse_script(text)
    return script.understood and all(map(only_reads, script.commands))


def only_reads(command: SimpleCommand) -> bool:
    if any(redirect.writes for redirect in command.redirects) or "nohup" in command.wrappers:
        return False
    if any(_STEERS_PROGRAMS.find(name) for name in command.assignments):
        return False
    if not command.argv:
        return True
    program = command.program
    if posixpath.dirname(command.argv[0]) not in _PROGRAM_FOLDERS:
        return False
    if program in _ALWAYS or inline_script(command) is not None:
        return True  # an inline script's own commands are judged beside it
    if _VERSIONED.find(program) and command.arguments in (("--version",), ("--help",)):
        return True
    if program in _UNLESS.fields:
        return not command.has_option(*_UNLESS[program])
    if program in _READING_SUBCOMMANDS.fields:
        return any(word in _READING_SUBCOMMANDS[program] for word in command.argv[1:2])
    return program in _BY_FORM and _BY_FORM[program](command)


def _sed(command: SimpleCommand) -> bool:
    if command.has_option("if", "--in-place", "--file"):
        return False
    for script in command.values("-e", "--expression") or command.operands()[:1]:
        position = 0
        while position < len(script):
            if not (match := _SED_READING_COMMAND.match(script, position)):
                return False
            position = match.end()
    return True


def _awk(command: SimpleCommand) -> bool:
    if any(re.match(r"-[fiElopd]|--", word) for word in command.arguments):
        return False
    program = next(iter(command.operands(("-F", "-v"))), "")
    program = re.sub(r'"(?:\\.|[^"\\])*"', '""', program)
    return not re.search(r"\bsystem\b|\bprintf?\b[^;}\n]*[>|]|\|&?\s*getline|@", program)


def _tar(command: SimpleCommand) -> bool:
    first, *rest = command.arguments or ("",)
    lists = first == "--list" or re.fullmatch(r"-?[vzjJa]*t[vzjJaf]*", first)
    return bool(lists) and all(word in ("-f", "-v") or word[:1] != "-" for word in rest)


def _python(command: SimpleCommand) -> bool:
    if command.arguments[:2] == ("-m", "json.tool"):
        return len(command.operands()) <= 2
    if command.arguments[:2] == ("-m", "pip"):
        return only_reads(SimpleCommand(command.arguments[1:]))
    return command.arguments == ("-V",)


def _sqlite(command: SimpleCommand) -> bool:
    statements = ";".join([*command.operands()[1:], command.heredoc]).replace("\n.", ";.")
    reading = r"\s*((select\b(?!.*\bwritefile\b)|\.(tables|schema|dump|headers|mode)\b).*)?"
    return (
        bool(statements.strip(";"))
        and not command.has_option("", "-cmd", "-init")
        and all(re.fullmatch(reading, one, re.I | re.S) for one in statements.split(";"))
    )


def _compressor(command: SimpleCommand) -> bool:
    return command.has_option("clt", "--stdout", "--list", "--test")


_BY_FORM: dict[str, Callable[[SimpleCommand], bool]] = {
    "awk": _awk,
    "command": lambda command: True,  # with a command to run, it is a wrapper
    "crontab": lambda command: command.arguments == ("-l",),
    "dpkg": lambda command: command.arguments[:1] in (("-l",), ("-L",), ("-s",), ("-S",)),
    "env": lambda command: not command.has_option("S", "--split-string"),
    "gawk": _awk,
    "git": git_only_reads,
    "gunzip": _compressor,
    "gzip": _compressor,
    "hostname": lambda command: not command.operands(),
    "mawk": _awk,
    "mount": lambda command: not command.arguments,
    "node": lambda command: command.arguments == ("-v",),
    "python": _python,
    "python3": _python,
    "sed": _sed,
    "sqlite3": _sqlite,
    "tar": _tar,
    "tee": lambda command: set(command.operands()) <= {"/dev/null", "/dev/stderr"},
    "umask": lambda command: True,
    "uniq": lambda command: len(command.operands(("-f", "-s", "-w"))) < 2,
    "unzip": lambda command: command.arguments[:1] in (("-l",), ("-p",), ("-t",), ("-v",)),
    "xargs": lambda command: True,  # alone, it echoes
    "xxd": lambda command: len(command.operands(("-l", "-s", "-c", "-g"))) < 2,
}
