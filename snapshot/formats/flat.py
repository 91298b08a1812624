"""Formats with one setting a line. They are read leniently, as the programs that own them differ.

A key that is set several times has the list of its values. python-dotenv and dulwich will not do:
the one drops good lines after a stray quote, and the other refuses files that git acts on.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

Settings = dict[str, Any]

_SECTION = re.compile(r"\[([^\]]*)\]\s*(?:[#;].*)?")
_GIT_SECTION = re.compile(r'\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\](.*)')
_GIT_VALUE_PART = re.compile(r'"((?:[^"\\]|\\.)*)"?|[#;].*|((?:[^"#;\\]|\\.)+)')
_GIT_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?|\\.)|[#;][^\n]*', re.DOTALL)
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=[ \t]*
        (?:"((?>(?:[^"\\]|\\.)*))"(?=[ \t]*(?:\#|$))|'([^']*+)'(?=[ \t]*(?:\#|$))|([^\n]*))""",
    re.MULTILINE | re.VERBOSE | re.DOTALL,
)


def active_lines(text: str, comments: str = "#") -> Iterator[str]:
    """The lines that take effect, stripped, with continuation lines joined."""
    for line in text.replace("\\\n", " ").split("\n"):
        if (line := line.strip()) and line[0] not in comments:
            yield line


def parse_ini(text: str) -> Settings:
    pairs: list[tuple[str, Any]] = []
    section = ""
    key_indent: int | None = None
    for raw in text.replace("\\\n", " ").split("\n"):
        line = raw.strip()
        indent = len(raw) - len(raw.lstrip())
        if not line or line[0] in "#;":
            continue
        if header := _SECTION.fullmatch(line):
            section, key_indent = header[1].strip() + ".", None
        elif key_indent is not None and indent > key_indent:
            key, value = pairs.pop()
            pairs.append((key, f"{value}\n{line}".strip()))
        else:
            key, value = _split_setting(line)
            pairs.append((section + key, value))
            key_indent = None if value is True else indent
    return _gather(pairs)


def parse_env(text: str) -> Settings:
    """As in a shell, the last assignment wins."""
    settings: Settings = {}
    for found in _ASSIGNMENT.finditer(text):
        name, double, single, bare = found.groups()
        if double is not None:
            settings[name] = _unescape(double)
        else:
            settings[name] = single if bare is None else re.split(r"\s#", bare)[0].strip()
    return settings


def parse_git_config(text: str) -> Settings:
    """Keys as `git config --list` spells them: lower case, but for the subsection."""
    pairs: list[tuple[str, Any]] = []
    section = ""
    # A backslash at the end of a comment continues nothing.
    bare = _GIT_COMMENT.sub(lambda found: found[1] or "", text)
    for line in active_lines(bare.replace("\\\n", ""), "#;"):
        if header := _GIT_SECTION.fullmatch(line):
            section = header[1].lower() + (f".{_unescape(header[2])}" if header[2] else "")
            line = header[3].strip()
        if setting := re.match(r"([A-Za-z][\w-]*)\s*(?:=\s*(.*))?", line):
            value = True if setting[2] is None else _git_value(setting[2])
            pairs.append((f"{section}.{setting[1].lower()}".removeprefix("."), value))
    return _gather(pairs)


def parse_directives(text: str) -> Settings:
    """`Keyword value` lines, as OpenSSH has them. `Host` and `Match` prefix what follows."""
    pairs = []
    block = ""
    for line in active_lines(text):
        keyword, value = [*re.split(r"\s*=\s*|\s+", line, maxsplit=1), ""][:2]
        if keyword.lower() in ("host", "match"):
            block = f"{keyword} {value}."
        else:
            pairs.append((block + keyword, value))
    return _gather(pairs)


def parse_statements(text: str) -> Settings:
    """Files in which a line is a whole, such as a cron job or a sudo rule: each is its own key."""
    return {" ".join(line.split()): True for line in active_lines(text)}


def _split_setting(line: str) -> tuple[str, Any]:
    # "=" is tried first because npm's keys hold colons.
    parts = re.match(r"([^=]+)=(.*)", line) if not re.match(r"[\w. -]+:\s", line) else None
    if parts := parts or re.match(r"([^:]+):(.*)", line):
        return parts[1].strip(), parts[2].strip()
    return line, True


def _git_value(text: str) -> str:
    parts = _GIT_VALUE_PART.findall(text)
    return _unescape("".join(quoted or bare for quoted, bare in parts)).strip()


def _unescape(text: str) -> str:
    return re.sub(
        r'\\([nt"\\])', lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text
    )


def _gather(pairs: Iterable[tuple[str, Any]]) -> Settings:
    values: dict[str, list[Any]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return {key: each[0] if len(each) == 1 else each for key, each in values.items()}
