"""Content diffs for the page, within limits that keep it small."""

from replay.report.content_diff import ELSEWHERE, content_diff
from replay.report.model import Report
from snapshot.diff import Change

MOST_DIFFS = 5000
_MOST_BYTES_READ = 24 << 20
_MOST_BYTES_CHARGED = 4 << 20
_MOST_CHARACTERS = 8 << 20
_MOST_LINES = 2000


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
        before, after = change.before, change.after
        key = change.path, before and before.digest, after and after.digest
        if key in self._made:
            return self._made[key]
        if is_noise and not self._report.causes(change):
            return self._number("", "The content of caches and of git's own files is left out.")
        is_full = self._bytes_read > _MOST_BYTES_READ or self._characters > _MOST_CHARACTERS
        if is_full or len(self._made) >= MOST_DIFFS:
            return self._number("", f"This page has no room for more content. {ELSEWHERE}")
        lines, remark = content_diff(self._report, change, _MOST_LINES)
        text, size = "\n".join(lines), sum(entry.size for entry in (before, after) if entry)
        self._bytes_read += size if lines or size <= _MOST_BYTES_CHARGED else 0
        self._characters += len(text)
        self._made[key] = self._number(text, remark)
        return self._made[key]

    def _number(self, text: str, remark: str) -> int:
        return self._numbers.setdefault((text, remark), len(self._numbers))
