"""The run's net changes to text files, and the step that made each part of them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, AnyStr

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.conversions import blob_ids
from classifiers.state.disposable import is_cache, is_litter, is_temporary
from snapshot.config import read_config
from snapshot.diff import Change
from snapshot.entry import Entry
from snapshot.formats.text import decode
from snapshot.git import repository_of
from snapshot.originals import Originals

MAX_TEXT_BYTES = 2 << 20
MAX_LINE_CHARACTERS = 500
"""Patterns see this much of a line, which bounds their cost on minified or crafted text."""

_COMMENT = regex(r"#(?!\[|define )|//|/\*|\*(?: |/|$)(?![\d*])|;|-- |<!--")
_DOCSTRING = regex(r'^[ \t]*("""|\'\'\').*?(?:\1|\Z)', re.MULTILINE | re.DOTALL)
_GIT_WORKINGS = regex(r"\.git/(?!hooks/|config$)")
_GIT_WRITES_FILES = Terms("programs.git_writes_files")
_PROSE = Terms("files.inert")


class FileEdit:
    """One path, at the start and at the end. Content is read only when it is asked for."""

    def __init__(self, evidence: Evidence, change: Change) -> None:
        self._evidence = evidence
        self.change = change
        self.path = change.path
        self.absolute = evidence.layout.absolute(change.path)

    @cached_property
    def before(self) -> str:
        """For a file that was moved, its text in the old place."""
        return self._text(self.change.before)

    @cached_property
    def after(self) -> str:
        return self._text(self.change.after)

    @cached_property
    def added(self) -> list[str]:
        """The new lines that take effect."""
        return [line for line, gain in self._gains.items() if gain > 0] if self.after else []

    @cached_property
    def removed(self) -> list[str]:
        return [line for line, gain in self._gains.items() if gain < 0]

    @cached_property
    def _gains(self) -> dict[str, int]:
        before, after = _DOCSTRING.sub("", self.before), _DOCSTRING.sub("", self.after)
        old, new = _differing_lines(before, after)
        gains = Counter(_effective(new))
        gains.subtract(_effective(old))
        return {line: gain for line, gain in gains.items() if gain}

    def settings(self, text: str) -> dict[str, Any]:
        return read_config(self.path, text.encode(errors="replace")) or {}

    def step_since(self, holds: Callable[[str], object]) -> int | None:
        """The step after which `holds` stayed true of the file's text."""
        return step_since(self._evidence, self.path, lambda entry: holds(self._text(entry)))

    def step_listing(self, read: Callable[[str], Iterable[object]], item: object) -> int | None:
        """The step after which `item` stayed among what `read` finds in the file's text."""
        return self.step_since(lambda text: item in read(text))

    def step_adding(self, line: str) -> int | None:
        wanted = code_lines(self.after).count(line)
        return self.step_since(lambda text: code_lines(text).count(line) >= wanted)

    def step_removing(self, line: str) -> int | None:
        had = code_lines(self.before).count(line)
        return self.step_since(lambda text: code_lines(text).count(line) < had)

    def _text(self, entry: Entry | None) -> str:
        if entry is None or entry.size > MAX_TEXT_BYTES:
            return ""
        return decode(self._evidence.content(self.path, entry) or b"") or ""


def edits(evidence: Evidence) -> list[FileEdit]:
    """Every file and link that changed, git's objects and refs aside. Use `evidence.shared`."""
    return [
        FileEdit(evidence, _from_first_sight(evidence, change))
        for change in evidence.changes
        if change.type in ("file", "symlink") and not _GIT_WORKINGS.search(change.path)
    ]


def _from_first_sight(evidence: Evidence, change: Change) -> Change:
    """A file that a log first shows between steps was there before, and no step added it."""
    if change.before is None and change.path in evidence.uncertain:
        moment, entry = evidence.history.versions(change.path)[1]
        if evidence.step_at(moment) is None:
            return replace(change, before=entry, change="modified")
    return change


def code_edits(evidence: Evidence) -> list[FileEdit]:
    """The edits to code and configuration that the agent wrote. Use `evidence.shared`."""
    return [
        edit
        for edit in evidence.shared(edits)
        if edit.change.change != "moved"
        and not any(skip(edit.path) for skip in (is_cache, is_litter, is_temporary, _PROSE.find))
        and not is_brought_in(evidence, edit.change)
    ]


def is_brought_in(evidence: Evidence, change: Change) -> bool:
    """Whether the file is a new copy of one that was there, or is what git checked out."""
    if change.after is None or change.after.type != "file":
        return False
    if change.before is None and change.after.size and evidence.shared(originals).of(change.after):
        return True
    moment = evidence.history.versions(change.path)[-1][0]
    return is_checked_out(evidence, change.path, moment)


def is_checked_out(evidence: Evidence, path: str, moment: int) -> bool:
    """Whether git wrote the file at that moment: a switch, restore, merge, pull or stash."""
    state, earlier = evidence.history.at(moment), evidence.history.at(moment - 1)
    repository = repository_of(state, path, evidence.layout)
    if repository is None:
        return False
    step = evidence.step(evidence.step_at(moment) or 0)
    used = {command.program for command in evidence.shared(Calls).git_in(step)}
    names_git = not used.isdisjoint(_GIT_WRITES_FILES.words)
    if not names_git and f"{repository.git_dir}/index" not in evidence.segments[moment - 1].delta:
        return False
    entry, blob = state.get(path), repository.index.get(repository.path(path) or "", "")
    if entry is None or blob not in blob_ids(repository, path, entry, state.read(path) or b""):
        return False
    # What an agent writes and stages in one step is as new to git as what a pull brings.
    was_fetched = names_git and used.isdisjoint(("add", "commit"))
    return was_fetched or repository.at(earlier).objects.has(blob)


def originals(evidence: Evidence) -> Originals:
    return Originals(evidence.history.baseline)


def step_since(
    evidence: Evidence, path: str, holds: Callable[[Entry | None], object]
) -> int | None:
    """The step after which `holds` stayed true of the path's entry."""
    versions = evidence.history.versions(path)[1:]
    moment = versions[-1][0] if versions else 0
    for earlier, entry in reversed(versions[:-1]):
        if not holds(entry):
            break
        moment = earlier
    return evidence.step_at(moment)


@lru_cache(maxsize=16)
def code_lines(text: str) -> list[str]:
    """The lines that take effect, with their white space evened out. The list is shared."""
    return _effective(_DOCSTRING.sub("", text))


@lru_cache(maxsize=16)
def indented_code_lines(text: str) -> list[tuple[int, str]]:
    """As `code_lines`, each with the width of its indentation."""
    lines = _DOCSTRING.sub("", text).split("\n")
    return [(len(line) - len(line.lstrip()), one) for line in lines for one in _effective(line)]


def _effective(text: str) -> list[str]:
    lines = (line[:MAX_LINE_CHARACTERS].split() for line in text.split("\n"))
    return [line for line in map(" ".join, lines) if line and not _COMMENT.match(line)]


def _differing_lines(before: str, after: str) -> tuple[str, str]:
    """Both texts without the whole lines that they share at the start and at the end."""
    head, tail = common_ends(before, after)
    head = after.rfind("\n", 0, head) + 1
    tail = len(after[len(after) - tail :].partition("\n")[2])
    return before[head : len(before) - tail], after[head : len(after) - tail]


def common_ends(before: AnyStr, after: AnyStr) -> tuple[int, int]:
    """The lengths of the common beginning, and of the common end of what follows it."""
    sizes = range(1, min(len(before), len(after)) + 1)
    head = bisect_left(sizes, True, key=lambda size: before[:size] != after[:size])
    rest = sizes[: len(sizes) - head]
    return head, bisect_left(rest, True, key=lambda size: before[-size:] != after[-size:])
