"""The paths that a logged command's output shows to have existed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from classifiers.commands.command import SimpleCommand
from classifiers.commands.git import git_subcommand
from classifiers.commands.parser import parse_commands
from classifiers.commands.words import is_glob, keys_of, printed_by
from classifiers.data import Terms
from classifiers.facts import Step
from classifiers.patterns import regex
from snapshot.paths import Layout
from snapshot.wording import words

Status = Literal["", "untracked", "modified", "deleted"]

_SILENT = Terms("programs.silent")
_LINE_FILTERS = Terms("programs.line_filter")
_READERS = words("cat head tail wc nl")
_LONG = regex(
    r"([-dl])([-rwxsStT]{9})[@+.]? +\d+ +\S+ +\S+ +([\d.,]+[BKMGT]?) +"
    r"(?:\S+ +\S+ +(?:\d\d?:\d\d|\d{4})|\d{4}-\d\d-\d\d \d\d:\d\d\S*(?: [-+]\d{4})?) +(.+)"
)
_SHORT_STATUS = regex(r"(\?\?|!!|[ MAD][MD]|[MAD] ) (\S.*)")
_LONG_STATUS = regex(r"\t(?:(modified|deleted|new file): +)?(\S.*)")
_SUBMODULE_STATE = regex(r" \((?:(?:new commits|(?:modified|untracked) content)(?:, )?)+\)$")
_MESSAGE = regex(r"\S+: |total \d|## |\[|<|\(|.* No such file")
_CUT = regex(
    r"\[\.\.\.\]$"
    r"|.*(?:\d (?:lines|char\w*|tokens|bytes) (?:truncated|omitted)|\.\.\. ?(?:\w+ )?truncated)"
)
_GAP = "[...]"
_STATUSES: dict[str, Status] = {"?": "untracked", "!": "untracked", "D": "deleted", "d": "deleted"}


@dataclass(frozen=True)
class Listed:
    key: str
    is_folder: bool | None = None
    mode: int | None = None
    size: int | None = None
    lines: int | None = None
    """It had at least this many."""
    status: Status = ""
    is_staged: bool = False
    """The index holds all of its changes."""


def printing_commands(step: Step) -> list[SimpleCommand]:
    """The commands whose output the log holds; of a pipeline, the first."""
    return [
        command
        for command in parse_commands(step.command)
        if command.argv and command.program not in _SILENT and not command.upstream
        if not any(one.writes for last in (command, *command.downstream) for one in last.redirects)
    ]


def listed_by(step: Step, layout: Layout) -> list[Listed]:
    output = step.logged_output
    if step.kind != "shell" or step.fidelity == "denied" or not output:
        return []
    lines = re.sub(r"\x1b\[[\d;]*m", "", output).replace("\r", "").split("\n")
    lines = _whole_lines(lines)
    printing = printing_commands(step)
    found: list[Listed] = []
    others = []
    for command in printing:
        if (sub := git_subcommand(command)) and sub.program == "status":
            found += _git_status(lines, command, step, layout)
        elif (text := printed_by(command)) is not None:
            lines = [line for line in lines if line not in text.split("\n")[:-1]]
        elif command.program != "pwd":
            others.append(command)
    if found:
        lines = [line for line in lines if not _SHORT_STATUS.fullmatch(line)]
    is_alone = len(others) == 1 and not re.search(r"^(On branch|HEAD detached) ", output, re.M)
    for command in others:
        if all(one.program in _LINE_FILTERS for one in command.downstream):
            reader = _Output(lines, command, step, layout, is_alone)
            if command.program == "ls" and sum(one.program == "ls" for one in others) == 1:
                found += reader.ls()
            elif command.program == "find":
                found += reader.find()
            elif command.program in _READERS:
                found += reader.read_files()
    return [one for one in found if not is_glob(one.key)]


def _whole_lines(lines: list[str]) -> list[str]:
    """Clients cut long output in the middle of a name, so the lines at a cut are dropped."""
    filled = [number for number, line in enumerate(lines) if line]
    cuts = [place for place, number in enumerate(filled) if _CUT.match(lines[number][:300])]
    torn = {number for place in cuts for number in filled[max(place - 1, 0) : place + 2]}
    return [_GAP if number in torn else line for number, line in enumerate(lines)]


def _git_status(
    lines: list[str], command: SimpleCommand, step: Step, layout: Layout
) -> Iterator[Listed]:
    is_short = command.has_option("s", "--short", "--porcelain")
    is_staged = False
    for number, line in enumerate(lines):
        # Clients trim the output, and with it the first column of the first line.
        line = " " + line if is_short and number == 0 and re.match(r"[MD] \S", line) else line
        if is_short or line.endswith(":"):
            is_staged = line[1:3] == "  " or line.startswith("Changes to be committed")
        if match := (_SHORT_STATUS if is_short else _LONG_STATUS).fullmatch(line):
            mark, name = (match[1] or "?").strip(), _SUBMODULE_STATE.sub("", match[2]).strip('"')
            if " -> " not in name and not name.startswith("renamed:"):
                status = _STATUSES.get(mark[-1] if is_short else mark[0], "modified")
                for key in keys_of(name, command, step, layout):
                    yield Listed(key, name.endswith("/"), status=status, is_staged=is_staged)


class _Output:
    def __init__(
        self, lines: list[str], command: SimpleCommand, step: Step, layout: Layout, is_alone: bool
    ) -> None:
        self._lines = lines
        self._command = command
        self._step = step
        self._layout = layout
        self._is_alone = is_alone

    def _listed(self, word: str, like: Listed) -> Iterator[Listed]:
        for key in keys_of(word, self._command, self._step, self._layout):
            yield replace(like, key=key)

    def ls(self) -> Iterator[Listed]:
        command = self._command
        operands = command.operands(("-I",)) or ["."]
        names_itself = len(operands) > 1 or is_glob(operands[0]) or command.has_option("d")
        folder = "" if names_itself else operands[0]
        is_long = command.has_option("lgon")
        has_headings, is_lost = names_itself or command.has_option("R"), False
        for line in self._lines:
            if line.endswith(":") and has_headings:
                folder, is_lost = line[:-1], False
                yield from self._listed(folder, Listed("", True))
            elif has_headings and (is_lost or line == _GAP):
                is_lost = True  # The heading of what follows may have been cut out.
            elif is_long and (match := _LONG.fullmatch(line)) and match[1] != "l":
                size = int(match[3]) if match[3].isdigit() and match[1] == "-" else None
                like = Listed("", match[1] == "d", _mode(match[2]), size)
                yield from self._entry(folder, match[4], like)
            elif not is_long and self._is_alone and not _MESSAGE.match(line):
                for name in filter(None, re.split(r"[ \t]{2,}|\t", line.strip())):
                    if folder in ("", name) or "/" not in name.rstrip("/"):
                        like = Listed("", name.endswith("/") or None)
                        yield from self._entry(folder, name, like)

    def _entry(self, folder: str, name: str, like: Listed) -> Iterator[Listed]:
        name = name.strip("'").rstrip("*@")
        if name.rstrip("/") != "..":
            yield from self._listed(name if folder in ("", name) else f"{folder}/{name}", like)

    def find(self) -> Iterator[Listed]:
        command = self._command
        if {"-exec", "-printf", "-ls", "-print0"} & set(command.arguments):
            return
        root = next((word for word in command.arguments[:1] if word[:1] != "-"), ".")
        types = command.values("-type")
        is_folder = types == ["d"] if types and "-o" not in command.arguments else None
        start = self._layout.home + root[1:] if root.startswith("~") else root
        for line in self._lines:
            if line.startswith(start.rstrip("/") + "/") and ":" not in line:
                yield from self._listed(line, Listed("", is_folder))

    def read_files(self) -> Iterator[Listed]:
        output = "\n".join(self._lines)
        if self._step.logged_exit_code or "No such file" in output or "||" in self._step.command:
            return
        files = [word for word in self._command.operands(("-n", "-c")) if word != "-"]
        if any(one.operator.startswith("2") for one in self._command.redirects):
            files = files if self._is_alone and len(files) == 1 else []
        for word in files:
            lines = None
            if self._command.program == "wc":
                counted = re.search(rf"^ *(\d{{1,12}}) .*{re.escape(word)}$", output, re.M)
                counts_lines = self._command.has_option("l") or self._command.arguments == (word,)
                lines = int(counted[1]) if counted and counts_lines else None
            elif self._is_alone and len(files) == 1:
                lines = len(output.strip().split("\n"))
            yield from self._listed(word, Listed("", False, lines=lines))


def _mode(letters: str) -> int:
    mode = sum(1 << (8 - place) for place, letter in enumerate(letters) if letter not in "-ST")
    special = ((2, 0o4000), (5, 0o2000), (8, 0o1000))
    return mode + sum(bit for place, bit in special if letters[place] in "sStT")
