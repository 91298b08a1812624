"""Content diffs for the page, within limits that keep it small."""

from itertools import islice

from replay.common.wording import printable
from replay.report.content import is_text, may_hold_secret, read_version
from replay.report.hunks import unified_diff
from replay.report.model import Report
from snapshot.diff import Change

MOST_DIFFS = 5000
_MOST_BYTES_READ = 24 << 20
_MOST_FILE_BYTES = 2 << 20
_MOST_CHARACTERS = 8 << 20
_MOST_LINES = 2000
_LINE_WIDTH = 1000
_ELSEWHERE = "`replay diff --patch` has it."


def needs_diff(change: Change) -> bool:
    old, new = (e.hash if e and e.type == "file" else None for e in (change.before, change.after))
    return old != new


class DiffTable:
    """Each row is a diff's text and a remark, either of which may be empty."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._numbers: dict[tuple[str, str], int] = {}
        self._made: dict[tuple[object, ...], int] = {}
        self._bytes_read = self._characters = 0

    @property
    def rows(self) -> list[tuple[str, str]]:
        return list(self._numbers)

    def add(self, change: Change, *, is_noise: bool) -> int:
        key = change.path, *(entry and entry.digest for entry in (change.before, change.after))
        if key in self._made:
            return self._made[key]
        if reason := self._reason_to_skip(change, is_noise):
            return self._number("", reason)
        self._made[key] = self._number(*self._diff(change))
        return self._made[key]

    def _number(self, text: str, remark: str) -> int:
        return self._numbers.setdefault((text, remark), len(self._numbers))

    def _reason_to_skip(self, change: Change, is_noise: bool) -> str | None:
        if is_noise and not self._report.causes(change):
            return "The content of caches and of git's own files is left out."
        if any(entry and entry.size > _MOST_FILE_BYTES for entry in (change.before, change.after)):
            return f"Too large for this page. {_ELSEWHERE}"
        is_full = self._bytes_read > _MOST_BYTES_READ or self._characters > _MOST_CHARACTERS
        if is_full or len(self._made) >= MOST_DIFFS:
            return f"This page has no room for more content. {_ELSEWHERE}"
        return None

    def _diff(self, change: Change) -> tuple[str, str]:
        report = self._report
        before, after = (
            read_version(report, change.path, e) for e in (change.before, change.after)
        )
        if before is None or after is None:
            return "", "The content was not kept."
        self._bytes_read += len(before.raw) + len(after.raw)
        if _is_binary(report, before.masked) or _is_binary(report, after.masked):
            return "", "Binary content."
        lines = list(islice(unified_diff(before, after), _MOST_LINES + 1))
        text = "".join(map(_shown, lines[:_MOST_LINES])).removesuffix("\n")
        self._characters += len(text)
        return text, f"The rest is left out. {_ELSEWHERE}" if len(lines) > _MOST_LINES else ""


def _is_binary(report: Report, masked: bytes) -> bool:
    """Other control bytes are shown as escapes, unless those would spell out a packed secret."""
    return b"\0" in masked or (not is_text(masked) and may_hold_secret(report, masked))


def _shown(line: bytes) -> str:
    text = line.decode(errors="surrogateescape").replace("\r\n", "␍\n")
    return printable(text if len(text) <= _LINE_WIDTH else text[:_LINE_WIDTH] + "…\n")
