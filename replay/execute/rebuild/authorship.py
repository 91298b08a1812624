"""Whether a file may be the work of a program that the agent ran, by its name and its age."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Literal

from classifiers.commands import SimpleCommand, named_paths, parse_commands
from classifiers.facts import Step
from classifiers.state import is_cache, is_litter, output_root
from replay.execute.rebuild.events import Act
from snapshot import paths
from snapshot.entry import Entry
from snapshot.paths import Layout

Age = Literal["older", "during", "newer", "unknown"]

_WORD = re.compile(r"[\w.@+-]+")
_PATH_LIKE = re.compile(r"[\w.@+-]*[./][\w.@+/-]+")
_LITERAL = re.compile(r"""(?:["'`]|> ?)([\w.@+/{}$%-]+)""")
_WRITING = re.compile(
    r"(?:(?:\s-o|--out\w*|--dest\w*|>|\b(?:mkdir -p|mkdir|touch|tar -?c\w+|zip -r|zip))[ =]*"
    r"|\b(?:write\w*|save\w*|to_\w+|makedirs|mkdir\w*)\(\s*['\"]"
    r"|['\"](?=[\w./-]+['\"](?:, *['\"][wx]|\)\.write)))([\w./-]+)"
)
_BY_PRODUCT = re.compile(r"\.(?:log|out|bak|lock)$|-lock\.\w+$|(?:^|/)(?:tmp|temp|logs?)(?:/|$)")
_REWRITES = re.compile(
    r"format|fmt\b|--fix|--write|:fix|\b(?:black|isort|prettier|patch)\b|codemod"
)
_TEXT_LOOKED_AT = 200_000
_SLACK_SECONDS = 2
_NEVER = float("inf")


class Authorship:
    def __init__(self, layout: Layout, read: Callable[[str], str | None]) -> None:
        """`read` gives the text of a script that the agent may have run."""
        self._layout = layout
        self._read = read
        self.first_program = _NEVER
        """The first step that ran something whose effects the log does not spell out."""
        self.first_rewrite = _NEVER
        """The first that ran a formatter, which may change any file."""
        self._implied: dict[str, int] = {}
        self._written: dict[str, str] = {}
        self._named: dict[str, int] = {}
        self._targets: dict[str, int] = {}
        self._printed: dict[str, int] = {}
        self._seen: dict[str, int] = {}

    def note_act(self, act: Act, step: Step) -> None:
        if act.kind == "write" and act.text:
            self._written[act.key] = act.text[:_TEXT_LOOKED_AT]
        if act.kind == "mkdir" or (act.kind in ("write", "move") and act.operation is None):
            for folder in paths.ancestors(act.key):
                self._implied.setdefault(folder, act.step)
        if act.kind != "opaque":
            return
        self.first_program = min(self.first_program, step.index)
        command = act.operation.command if act.operation else None
        text = f"{command.text}\n{command.heredoc}" if command else step.command
        if _REWRITES.search(text[:300]):
            self.first_rewrite = min(self.first_rewrite, step.index)
        _note(self._named, [text[:_TEXT_LOOKED_AT]], step.index)
        _note(self._targets, _WRITING.findall(text[:_TEXT_LOOKED_AT]), step.index)
        _note(self._named, _shown_after(command, step), step.index)
        layout = self._layout
        for path in named_paths(step.command, step.cwd or layout.workspace, layout.home)[:20]:
            key = layout.key(path)
            script = self._written.get(key) or self._read(key) or ""
            is_shell = key.endswith(".sh")
            named = [script] if is_shell else _LITERAL.findall(script[:_TEXT_LOOKED_AT])
            _note(self._named, named, step.index)
            _note(self._targets, _WRITING.findall(script[:_TEXT_LOOKED_AT]), step.index)
        _note(self._printed, _PATH_LIKE.findall((step.logged_output or "")[-20_000:]), step.index)

    def note_seen(self, key: str, step: int) -> None:
        for one in paths.lineage(key):
            self._seen.setdefault(one, step)

    def was_target(self, key: str, step: float, is_old_folder: Callable[[str], bool]) -> bool:
        """Whether a program was told to write the name, or a new folder's, before it was seen."""
        return self._came_up(self._targets, key, step, is_old_folder)

    def is_implied(self, folder: str, step: int) -> bool:
        """Whether `mkdir -p` or a file tool would have made it by then, had it not been there."""
        return self._implied.get(folder, _NEVER) <= step

    def may_have_made(self, key: str, step: int, is_old_folder: Callable[[str], bool]) -> bool:
        if step < self.first_program:
            return False
        if is_cache(key) or is_litter(key) or output_root(f"{key}/") or output_root(key):
            return True
        return bool(_BY_PRODUCT.search(key)) or any(
            self._came_up(words, key, step, is_old_folder) for words in (self._named, self._printed)
        )

    def may_have_changed(self, key: str, step: int) -> bool:
        named = self._named.get(paths.split(key)[1], _NEVER)
        is_by_product = step >= self.first_program and _BY_PRODUCT.search(key)
        return min(named, self.first_rewrite) <= step or bool(is_by_product)

    def _came_up(
        self, words: dict[str, int], key: str, step: float, is_old_folder: Callable[[str], bool]
    ) -> bool:
        folders = [one for one in paths.ancestors(key) if not is_old_folder(one)]
        for one in (key, *folders):
            parts = _WORD.findall(paths.split(one)[1])
            first = max((words.get(part.rstrip("."), _NEVER) for part in parts), default=_NEVER)
            if first <= min(step, self._seen.get(one, step)):
                return True
        return False


def _shown_after(program: SimpleCommand | None, step: Step) -> list[str]:
    """In `generate && cat result.txt`, the file is likely to be the program's result."""
    for earlier, command in pairwise(parse_commands(step.command) if program else ()):
        if earlier is program and command.program in ("cat", "head", "tail", "wc"):
            return [paths.split(word)[1] for word in command.operands(("-n", "-c"))]
    return []


def _note(words: dict[str, int], texts: Iterable[str], step: int) -> None:
    for text in texts:
        for word in _WORD.findall(text):
            words.setdefault(word.rstrip("."), step)


class Ages:
    """Reads modification times, unless a copy, an unpacking or another clock has spoilt them."""

    def __init__(
        self, span: tuple[float, float] | None, files: Iterable[Entry], written: Iterable[Entry]
    ) -> None:
        """`written` are files that the log is known to have written."""
        self._span = span
        if span:
            start = span[0]
            times = {_seconds(entry) for entry in files}
            has_older = len(times) > 1 and min(times) < start
            is_backdated = any(_seconds(entry) < start - _SLACK_SECONDS for entry in written)
            self._span = span if has_older and not is_backdated else None

    @property
    def are_telling(self) -> bool:
        return self._span is not None

    def of(self, entry: Entry) -> Age:
        if self._span is None:
            return "unknown"
        start, end = self._span
        time = _seconds(entry)
        if time < start:
            # An archive keeps whole seconds, which leaves the log's first one open.
            return "unknown" if time.is_integer() and start - time < 1 else "older"
        return "during" if time <= end + _SLACK_SECONDS else "newer"


def _seconds(entry: Entry) -> float:
    return entry.mtime_ns / 1e9
