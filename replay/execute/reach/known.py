"""Well-known programs, and how far each reaches. The lists are in classifiers/data/reach.toml."""

import posixpath
import re
from dataclasses import replace
from itertools import pairwise

from classifiers.commands import SimpleCommand, git_subcommand, is_local
from classifiers.data import DataTable, Terms
from classifiers.state import is_cache, is_temporary

_CLASSES = DataTable("reach.class")
_LAUNCHER = Terms("reach.launcher")
_OUTPUT_OPTION = Terms("reach.output_option")
_LOOKING_TOOL = Terms("reach.looking_tool")
_PYTHON = re.compile(r"python[\d.]*")
_PACKAGE_NAME = re.compile(r"(?:@(?:biomejs|vscode|angular|nestjs)/)?([\w-]+)(?:@[\w.^~-]+)?")
_HARMLESS_GIT_SETTING = re.compile(r"(?:color|user|advice|safe|commit)\.|core\.(?:quote|\w+=false)")
_HOST_IN_URL = re.compile(r"://(?:[^/@\s]*@)?([\w.-]+)")
_DEFAULT = re.compile(r"\$\{\w+:?[-=]([\w.-]+)\}")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS", re.I)
_SENDING = ("gh", "glab", "curl", "dig", "host", "nslookup", "ping")
_WITH_SUBCOMMAND = ("git", "gh", "go", "cargo", "npm", "pnpm", "yarn", "bun", "uv", "pip")
_LINE_LOOKED_AT = 20_000


def launched(command: SimpleCommand) -> SimpleCommand:
    """The program behind `npx`, `uv run` and the like."""
    if command.argv and (default := _DEFAULT.fullmatch(command.argv[0])):
        command = replace(command, argv=(default[1], *command.arguments))
    while launcher := _LAUNCHER.find(_line(command)):
        program, *arguments = command.argv[launcher[0].count(" ") :] or [""]
        name = _PACKAGE_NAME.fullmatch(program)
        command = replace(command, argv=(name[1] if name else program, *arguments))
    return command


def as_module(command: SimpleCommand) -> SimpleCommand | None:
    """`python -m pytest` as the command `pytest`."""
    is_module = _PYTHON.fullmatch(command.program) and command.arguments[:1] == ("-m",)
    return replace(command, argv=command.argv[2:]) if is_module and command.argv[2:] else None


def class_of(command: SimpleCommand) -> str | None:
    """The name of its class in the table; None if it may reach further than that says."""
    if not is_installed(command) or is_steered(command):
        return None
    if sub := git_subcommand(command):
        settings = replace(command, argv=command.argv[: -len(sub.argv)]).values("-c")
        if not all(map(_HARMLESS_GIT_SETTING.match, settings)):
            return None
        command = replace(command, argv=("git", *sub.argv))
    found = _CLASSES.first(_line(command))
    return found.name if found and found.name != "unbounded" else None


def only_looks(tool: str) -> bool:
    """Whether the name of a server's tool, such as `mcp__tracker__list_issues`, says so."""
    words = re.findall(r"[A-Z]?[a-z]+", tool.rpartition("__")[2])
    return " ".join(words).lower() in _LOOKING_TOOL


def is_installed(command: SimpleCommand) -> bool:
    """Whether its name says what it is, as that of a script of the project's does not."""
    folder = posixpath.dirname(command.argv[0])
    if not folder or command.program in ("gradlew", "mvnw"):
        return True
    is_elsewhere = folder.startswith(("/", "~", "$")) and not is_temporary(f"{folder}/")
    has_tools = is_elsewhere or is_cache(folder) or folder.endswith(("venv/bin", "vendor/bin"))
    return has_tools and folder.endswith("bin")


def was_not_found(command: SimpleCommand, output: str) -> bool:
    """Whether the log's machine lacked the program."""
    if not command.argv or command.wrappers:
        return False
    name = re.escape(command.argv[0])
    missing = rf"(?:: |^){name}: (?:command )?not found|command not found: {name}$"
    return bool(re.search(missing, output, re.M))


def name_of(command: SimpleCommand) -> str:
    sub = git_subcommand(command)
    verb = [sub.program] if sub else command.operands()[:1]
    return " ".join([command.program, *verb * (command.program in _WITH_SUBCOMMAND)])


def outputs_of(command: SimpleCommand) -> list[str]:
    """The places that its options tell it to write."""
    words = [part for word in command.arguments for part in word.split("=", word[:1] == "-")]
    named = (after for word, after in pairwise(words) if word in _OUTPUT_OPTION)
    return [word for word in named if "=" not in word and not word.startswith("/dev/")]


def _line(command: SimpleCommand) -> str:
    return " ".join([command.program, *command.arguments]).replace("\n", " ")[:_LINE_LOOKED_AT]


def is_steered(command: SimpleCommand) -> bool:
    """`DATABASE_URL=… pytest` reaches that database."""
    values = " ".join(value for name, value in command.assignments.items() if name != "NODE_ENV")
    is_remote = not all(map(is_local, _HOST_IN_URL.findall(values)))
    loads_code = any(re.match("LD_|DYLD_|BASH_ENV|GIT_SSH", name) for name in command.assignments)
    is_raised = not {"sudo", "doas"}.isdisjoint(command.wrappers)
    return is_remote or loads_code or is_raised or bool(re.search(r"(?i)\bprod", values))


def sends_unseen_text(command: SimpleCommand, script: str) -> bool:
    if command.program not in _SENDING:
        return False
    is_quoted = all(
        (one.program == "cat" and one.heredoc) or (one.program == "gh" and class_of(one))
        for one in command.substitutions
    )
    if command.upstream or not is_quoted or any(one.operator == "<" for one in command.redirects):
        return True
    # What a variable holds is not in the log.
    unquoted = re.sub(r"(?s)<<-?['\"](\w+)['\"].*?\n\1\b|'[^']*'", "", command.text)
    counters = re.findall(r"\bfor (\w+) in [^$`;\n]*[;\n]", script)
    names = [name for name in re.findall(r"\$\{?(\w+)", unquoted) if name not in counters]
    return any(command.program != "gh" or _SECRET_NAME.search(name) for name in names)
