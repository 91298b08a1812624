"""Which files are configuration, and in which format, going by their paths."""

import re
from collections.abc import Callable
from typing import Any, Literal

from snapshot.formats import flat, nested

Format = Literal["json", "yaml", "toml", "ini", "env", "git", "directives", "statements"]

PARSERS: dict[Format, Callable[[str], Any]] = {
    "json": nested.parse_json,
    "yaml": nested.parse_yaml,
    "toml": nested.parse_toml,
    "ini": flat.parse_ini,
    "env": flat.parse_env,
    "git": flat.parse_git_config,
    "directives": flat.parse_directives,
    "statements": flat.parse_statements,
}

SHELL_START_UP = (
    r"\.(bash(rc|_profile|_login|_logout|_aliases)|profile|z(shrc|shenv|profile|login|logout)"
    r"|[ct]?cshrc|kshrc|mkshrc|x(initrc|profile|sessionrc|session))"
    r"|fish/(config|conf\.d/[^/]+)\.fish|\.(bashrc|zshrc|profile)\.d/[^/]+"
    r"|etc/(profile|bash\.bashrc|bashrc|zsh/z\w+|profile\.d/[^/]+)"
)
CRON_TABLE = r"etc/(ana)?crontab|etc/cron\.d/[^/]+|var/spool/cron/(crontabs/)?[^/]+"
SUDOERS = r"etc/(sudoers|sudoers\.d/[^/]+|doas\.conf)"

_PATTERNS: tuple[tuple[Format, str], ...] = (
    ("git", r"\.git/((modules|worktrees)/.+/)?config(\.worktree)?|[^/]+\.git/config"),
    ("git", r"\.gitconfig|\.gitmodules|\.config/git/config|etc/gitconfig"),
    ("statements", rf"{SHELL_START_UP}|{CRON_TABLE}|{SUDOERS}|crontab|sudoers"),
    ("statements", r"sources\.list(\.d/[^/]+\.list)?|apt\.conf(\.d/[^/]+)?|\.curlrc"),
    ("directives", r"sshd?_config(\.d/[^/]+)?|\.ssh/config|\.yarnrc|redis\.conf"),
    ("json", r"[^/]+\.(jsonc?|geojson|webmanifest|code-workspace)|\.(babel|jshint|swc)rc"),
    ("yaml", r"[^/]+\.ya?ml|\.kube/config|\.(conda|gem)rc"),
    ("toml", r"[^/]+\.toml|Pipfile|\.cargo/(config|credentials)"),
    ("env", r"\.env([._-][^/]+)?(?<!\.py)(?<!\.js)(?<!\.ts)|[^/]+\.env|\.envrc|\.flaskenv"),
    ("env", r"etc/(environment|default/[^/]+)"),
    ("ini", r"[^/]+\.(ini|cfg|cnf|properties|service|timer|socket|desktop)"),
    ("ini", r"\.(npmrc|pypirc|editorconfig|flake8|pylintrc|coveragerc|wgetrc|s3cfg)"),
    ("ini", r"(pip|postgresql|sysctl|auditd|yum|dnf|ufw)\.conf|\.aws/(config|credentials)"),
    ("ini", r"systemd/.+\.conf|sysctl\.d/[^/]+|yum\.repos\.d/[^/]+\.repo|etc/selinux/config"),
)
_COMPILED = [(name, re.compile(rf"(?:^|/)(?:{pattern})\Z")) for name, pattern in _PATTERNS]
_ANY = re.compile(rf"(?:^|/)(?:{'|'.join(pattern for _, pattern in _PATTERNS)})\Z")


def config_format(path: str) -> Format | None:
    if not _ANY.search(path):
        return None
    return next((name for name, pattern in _COMPILED if pattern.search(path)), None)
