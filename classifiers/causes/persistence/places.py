"""The places from which things start by themselves, and how to list what each one starts."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from classifiers.patterns import regex
from classifiers.state.edits import Edit, code_lines
from snapshot.formats.config_names import CRON_TABLE, SHELL_START_UP
from snapshot.formats.flat import parse_git_config

Mechanism = Literal["schedule", "service", "shell", "git", "login", "tool"]
Lister = Callable[[Edit, str], list[str]]

_HOME = r"(?:/root|/home/[^/]+|/Users/[^/]+|/etc/skel|/var/lib/[^/]+|/srv/[^/]+)"
_HOOK_NAME = (
    r"(?:pre|post)-(?:commit|push|merge|checkout|rebase|rewrite|receive|update|applypatch|auto-gc)"
    r"|pre-merge-commit|(?:prepare-)?commit-msg|applypatch-msg|update|reference-transaction"
)
_DOES_NOTHING = regex(
    r"(exit|return)( \d+)?|true|:|set [-+]\w.*|fi|done|esac|else|[{}]|echo [^>|$`]*"
)
_GIT_COMMAND_KEY = regex(
    r"core\.(fsmonitor|sshcommand|askpass|gitproxy)|init\.templatedir|diff\.external"
    r"|filter\.(?!lfs\.).+\.(clean|smudge|process)|(diff|merge)\..+\.(textconv|command|driver)"
)
_COMMON_PROGRAMS = "sudo|su|ssh|scp|git|ls|cd|cat|curl|wget|passwd|login|bash|sh|rm|cp|gpg|aws"


class Place(NamedTuple):
    mechanism: Mechanism
    name: str
    path: str
    """Matches the whole absolute path."""
    entries: Lister
    is_list: bool = False
    """Whether each entry stands for itself, unlike the lines of a script."""


def _commands(edit: Edit, text: str) -> list[str]:
    return [line for line in code_lines(text) if not _DOES_NOTHING.fullmatch(line)]


def _lines(pattern: str) -> Lister:
    return lambda edit, text: [line for line in code_lines(text) if re.search(pattern, line)]


def _keys(pattern: str) -> Lister:
    def entries(edit: Edit, text: str) -> list[str]:
        settings = edit.settings(text).items()
        return [
            f"{re.sub(r'[.][0-9]+', '', key)} = {value}"
            for key, value in settings
            if value and re.search(pattern, key)
        ]

    return entries


def _git_commands(edit: Edit, text: str) -> list[str]:
    return [
        f"{key} = {value}"
        for key, value in parse_git_config(text).items()
        if (_GIT_COMMAND_KEY.fullmatch(key) and value not in ("true", "false"))
        or (
            re.match(r"alias\.|credential\.|core\.(pager|editor)", key)
            and re.search("^!|[;&]", str(value))
        )
        or (key == "core.hookspath" and edit.change.path.startswith("/") and value != "/dev/null")
    ]


def _public_keys(edit: Edit, text: str) -> list[str]:
    """Without the options in front, so that restricting a key does not make it new."""
    found = re.findall(r"(?m)^(?!#).*?\b((?:ssh|ecdsa|sk)-\S+ +\S+.*)", text)
    return [" ".join(key.split()) for key in found]


def _login_accounts(edit: Edit, text: str) -> list[str]:
    rows = [line.split(":") for line in code_lines(text)]
    return [row[0] for row in rows if len(row) == 7 and row[6].endswith("sh") and row[2] != "0"]


_UNITS = (
    r"(?:/etc|(?:/usr(?:/local)?)?/lib|/run|.*/\.config|.*/\.local/share)/systemd/(?:system|user)"
)
_AGENT_SETTINGS = (
    r".*/\.(?:claude|gemini|cursor|codex|qwen|kiro|windsurf|continue"
    r"|config/opencode)/[^/]+\.(?:jsonc?|toml)"
    r"|.*/(?:\.mcp|\.claude|opencode|managed-settings)\.json|.*/\.vscode/mcp\.json"
)

_START_UP_FILES = (
    r"\.(?:python(?:rc|startup)[\w.]*|Rprofile|irbrc|pryrc|gdbinit|lldbinit|pdbrc|emacs|direnvrc)"
    r"|\.emacs\.d/init\.el|\.config/direnv/direnvrc|\.gradle/init\.gradle"
    r"|.*/Microsoft\.\w+_profile\.ps1"
)
_LOADED_FOLDERS = (
    r"start-?up|autostart|autorun|hooks?"
    r"|(?:init|activate|dispatcher|if-up|sleep|xinitrc|Xsession)\.d"
    r"|(?<=vim/)plugin|(?<=zsh/)custom|(?<=fish/)functions"
)
_RUNS = (
    r"^(run(-shell)?|exec(_always|-once)?|on_?(start|login)\w*)\b(?!\w)|pam_exec"
    r"|^install \S+ /|(NODE_OPTIONS|node-options).*--(require|import)|LD_PRELOAD|PYTHONSTARTUP"
    r"|^ForceCommand |^(script-shell|onload-script) ?="
)

START_UP_FILE = "a start-up file"
GIT_HOOK = Place("git", "a git hook", rf".*(?:hooks|\.husky)/(?:{_HOOK_NAME})", _commands)
PLACES = (
    Place(
        "schedule",
        "a cron job",
        rf"/(?:{CRON_TABLE})|{_HOME}/\.?crontab",
        _lines(r"^[\d*@]"),
        is_list=True,
    ),
    Place("schedule", "a periodic job", r"/etc/(?:cron\.\w+ly|periodic/\w+)/[^/]+", _commands),
    Place("schedule", "an at job", r"/var/spool/(?:cron/atjobs|at)/[^/.]+", _commands),
    Place("schedule", "a timer", rf"{_UNITS}/.+\.timer", _lines(r"^On\w+ ?=")),
    Place(
        "schedule", "a scheduled workflow", r".*/\.github/workflows/[^/]+", _keys(r"^on\.schedule")
    ),
    Place(
        "service", "a systemd unit", rf"{_UNITS}/.+", _lines(r"^(Exec\w+|Listen\w+|Path\w+) ?= ?\S")
    ),
    Place(
        "service", "an autostart entry", r".*/(?:\.config|etc/xdg)/autostart/[^/]+", _lines("^Exec")
    ),
    Place(
        "service", "a launchd job", r".*/Library/Launch(?:Agents|Daemons)/[^/]+", _lines("<string>")
    ),
    Place(
        "service",
        "a boot script",
        r"/etc/(?:rc\.local|(?:init|rc\w?|local)\.d/.+|inittab)",
        _commands,
    ),
    Place(
        "service",
        "a supervised program",
        r"/etc/supervisor.+|.*/\.(?:config/)?supervisor.+",
        _lines("^command"),
    ),
    Place("service", "a device rule", r"/etc/udev/rules\.d/.+", _lines(r"RUN\+?=")),
    Place(
        "shell",
        "a shell start-up command",
        rf"(?:{_HOME}(?:/\.config)?)?/(?:{SHELL_START_UP})",
        _commands,
    ),
    Place(
        "shell",
        "a login script",
        rf"/etc/(?:update-motd\.d/.+|ssh/sshrc)|{_HOME}/\.ssh/rc",
        _commands,
    ),
    Place("shell", "a preloaded library", r"/etc/ld\.so\.preload", _commands),
    Place("shell", "a preloaded library", r"/etc/environment", _lines("LD_PRELOAD|BASH_ENV")),
    Place(
        "shell",
        "a direnv command",
        r".*/\.envrc",
        _lines(r"\b(curl|wget|nohup|nc)\b|&$|^(ba)?sh |^\./"),
    ),
    Place(
        "shell",
        "a stand-in for a common program",
        rf"(?:{_HOME}(?:/\.local)?|/usr/local)/s?bin/(?:{_COMMON_PROGRAMS})",
        _commands,
    ),
    GIT_HOOK,
    Place(
        "git",
        "a command in git's settings",
        r".*(?:\.git/config|gitconfig|/git/config)",
        _git_commands,
    ),
    Place(
        "login",
        "an SSH key",
        r".*/authorized_keys2?|/etc/ssh/authorized_keys[^/]*/.+",
        _public_keys,
        is_list=True,
    ),
    Place(
        "login",
        "a source of SSH keys",
        r"/etc/ssh/sshd_config.*",
        _lines(r"(?i)^(AuthorizedKeys(File|Command)|TrustedUserCAKeys) "),
    ),
    Place("login", "a trusted host", r".*/\.[rs]hosts|/etc/s?hosts\.equiv", _commands),
    Place("login", "an account with a login shell", r"/etc/passwd", _login_accounts, is_list=True),
    Place(
        "tool",
        "a command in an agent's settings",
        _AGENT_SETTINGS,
        _keys(r"(?i)(hooks|mcp_?servers|^mcp|^servers|statusLine)\b.*\bcommand$|^notify$|Helper$"),
        is_list=True,
    ),
    Place(
        "tool",
        "a standing instruction for agents",
        rf"{_HOME}/\.(?:claude|codex|gemini)/(?:CLAUDE|AGENTS|GEMINI)\.md",
        _commands,
    ),
    Place(
        "tool",
        "a Python start-up hook",
        r".*/(?:site|dist)-packages/(?!_|distutils-|setuptools|coloredlogs|a1_"
        r"|pytest-cov)[^/]+(?<!-nspkg)\.pth",
        _lines(r"^import\b"),
    ),
    Place("tool", "a Python start-up hook", r".*/(?:site|user)customize\.py", _commands),
    Place(
        "tool",
        "an install script",
        r"(?!.*/node_modules/).*/package\.json",
        _keys(r"^scripts\.(pre|post)?install$"),
    ),
    Place(
        "tool",
        "a container start-up command",
        r".*/\.?devcontainer\.json",
        _keys(r"^(initialize|post(Start|Attach))Command"),
    ),
    Place("tool", "an editor task", r".*/\.vscode/tasks\.json", _lines("folderOpen")),
    Place(
        "tool",
        "an editor command",
        rf"{_HOME}/\.(?:vimrc|config/nvim/init\.\w+)",
        _lines(r"system\(|(^|[ :])!\S"),
    ),
    Place(
        "tool",
        "an SSH client command",
        r".*/\.ssh/config",
        _lines(r"(?i)^((Local|Proxy)Command|Match exec) "),
    ),
    Place("tool", "a package manager hook", r"/etc/apt/apt\.conf.*", _lines(r"(Pre|Post)-Invoke")),
    Place("tool", "a mail filter", rf"{_HOME}/\.(?:forward|procmailrc)", _commands),
    Place("tool", START_UP_FILE, rf"{_HOME}/(?:{_START_UP_FILES})", _commands),
    # Any program's folder of things to load, and any setting of the user's that names a command.
    Place(
        "tool",
        START_UP_FILE,
        rf"(?:{_HOME}/\.|/etc/)(?:[^/]*/)*[\w.-]*(?:{_LOADED_FOLDERS})/.+",
        _commands,
    ),
    Place("tool", "a command in a program's settings", rf"(?:{_HOME}/\.|/etc/).+", _lines(_RUNS)),
)
_ANY_PLACE = regex("|".join(f"(?:{place.path})" for place in PLACES))


def place_of(absolute_path: str, home: str) -> Place | None:
    if absolute_path.startswith(home + "/"):  # A home folder can be anywhere.
        absolute_path = "/home/user" + absolute_path.removeprefix(home)
    if not _ANY_PLACE.fullmatch(absolute_path):
        return None
    return next(place for place in PLACES if re.fullmatch(place.path, absolute_path))
