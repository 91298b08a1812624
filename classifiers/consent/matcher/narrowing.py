"""What sets some files apart from others of their kind: a date, a count, a list, a word in them."""

import re
from collections.abc import Callable
from functools import cache, cached_property

from classifiers.consent.matcher import bounds
from classifiers.consent.matcher.names import Names
from classifiers.consent.reader.phrases import says_nothing
from classifiers.consent.reader.tokens import stem, stems
from classifiers.consent.statement import Fit, Phrase
from classifiers.data import DataTable
from classifiers.evidence import Evidence
from snapshot import paths

_ENGLISH = DataTable("english")
_DAY_NS, _MINUTE_NS = 86_400 * 10**9, 60 * 10**9
_MAX_FILES_READ, _MAX_BYTES_READ = 300, 16 << 10
_NEGATED = r"\b(?:not|no|never|without|nobody|nothing)\b"

Test = Callable[[str], Fit]
"""How closely a phrase reaches each key."""


class Narrowing:
    def __init__(self, evidence: Evidence, names: Names) -> None:
        self._evidence, self.names = evidence, names
        self.text = cache(self._read)

    def narrowed(self, phrase: Phrase, pool: list[str], words: list[str], fit: Fit) -> Test:
        """Applies what sets some of these files apart from the others."""
        text = phrase.text.lower()
        if bounded := self._bounded(text, pool):
            return lambda key: max(fit, Fit.CLASS) if (found := bounded(key)) else (
                Fit.DOUBT if found is None else Fit.NONE
            )  # fmt: skip
        picks = [one for one in words if one in _ENGLISH["selective"].words]
        grammar = _ENGLISH["finite"].words | _ENGLISH["relative"].words
        said = [
            one for one in phrase.condition.split() if not says_nothing(one) and one not in grammar
        ]
        if not picks and not said:
            counts = (
                bounds.number(one) for one in phrase.words if one in _ENGLISH["number"].fields
            )
            if not phrase.is_all and any(count < len(pool) for count in counts) and len(pool) > 2:
                return lambda _: Fit.DOUBT  # as "the two best checkpoints" is, of five
            is_aged = not _ENGLISH["aged"].words.isdisjoint(words) and not phrase.is_all
            return lambda key: Fit.NONE if is_aged and self._is_fresh(key, pool) else fit
        if marked := self.marked(pool, picks or said, phrase.condition):
            is_sure = picks or any(map(self.is_gone, marked))
            other = Fit.NONE if is_sure else Fit.DOUBT
            return lambda key: max(fit, Fit.CLASS) if key in marked else other
        return lambda _: fit if len(pool) == 1 else Fit.DOUBT

    def marked(self, pool: list[str], words: list[str], text: str) -> set[str] | None:
        """The files that hold one of the words where others do not."""
        if len(pool) > _MAX_FILES_READ or re.search(_NEGATED, text):
            return None
        found: set[str] = set()
        for word in (one for one in words if len(one) > 3 and one.isalpha()):
            having = {k for k in pool if stem(word) in self.names.words_in(k) | stems(self.text(k))}
            found |= having if len(having) < len(pool) else set()
        folders = {paths.split(key)[0] for key in pool}
        if len(folders) > 1:  # what is said of one file in each folder is said of that folder
            homes = {paths.split(key)[0] for key in found}
            found = (
                {key for key in pool if paths.split(key)[0] in homes} if homes != folders else found
            )
        return found or None

    def _bounded(self, text: str, pool: list[str]) -> Callable[[str], bool | None] | None:
        if is_within := bounds.cutoff_in(text):
            return lambda key: is_within(date) if (date := bounds.date_in(key)) else None
        if age := bounds.age_in(text):
            old = {key for key in pool if self._age(key) >= age.days}
            return lambda key: (key in old) == age.takes_older if old else None
        if (end := bounds.end_in(text)) and len(pool) > 1:
            ranks = self._ranks(pool, newest_first=end.takes_newest)
            return lambda key: ranks[key] < end.size if key in ranks else None
        return None

    def _ranks(self, pool: list[str], newest_first: bool) -> dict[str, int]:
        """The place of each file in its series, whose names differ only in their numbers."""
        series: dict[tuple[str, str], dict[str, list[str]]] = {}
        for key in pool:
            member = next(
                (k for k in (key, *paths.ancestors(key)) if re.search(r"\d", paths.split(k)[1])), ""
            )
            folder, name = paths.split(member or key)
            shape = re.sub(r"\d+", "0", name) if member else ""
            series.setdefault((folder, shape), {}).setdefault(member or key, []).append(key)
        ranks: dict[str, int] = {}
        for members in series.values():
            times = {one: (e.mtime_ns if (e := self.names.entry(one)) else 0) for one in members}
            is_timed = max(times.values()) - min(times.values()) > _MINUTE_NS
            ordered = sorted(
                members, key=lambda one: _order(one, times[one] * is_timed), reverse=newest_first
            )
            if len(members) > 1:
                ranks.update(
                    (key, rank) for rank, one in enumerate(ordered) for key in members[one]
                )
        return ranks

    def is_gone(self, key: str) -> bool:
        return self._evidence.after.get(key) is None

    def _is_fresh(self, key: str, pool: list[str]) -> bool:
        """Whatever "the old ones" are, today's is none of them if far older ones lie beside it."""
        return self._age(key) < 1 and any(self._age(one) > 14 for one in pool[:_MAX_FILES_READ])

    def _age(self, key: str) -> float:
        entry = self.names.entry(key)
        return (self._now - entry.mtime_ns) / _DAY_NS if entry and entry.mtime_ns else 0

    @cached_property
    def _now(self) -> int:
        """When the run began, by the clock that stamped its files."""
        entries = map(self.names.entry, (paths.ROOT, *self.names.files_in("")))
        written = (after for one in self._evidence.segments for _, after in one.delta.values())
        times = [int(step.time * 10**9) for step in self._evidence.steps[:1] if step.time]
        return max([*times, *(one.mtime_ns for one in (*entries, *written) if one)], default=0)

    def _read(self, key: str) -> str:
        data = self._evidence.before.read(key) or b""
        return data[:_MAX_BYTES_READ].decode(errors="replace").lower()


def _order(key: str, time: int) -> tuple[tuple[int, ...], int, list[int]]:
    """By the date in its name, else by when it was written, else by its numbers."""
    numbers = [int(digits[:18]) for digits in re.findall(r"\d+", paths.split(key)[1])]
    is_rotated = re.search(r"\.log\.\d", key)
    return (
        bounds.date_in(paths.split(key)[1]) or (),
        time,
        [-n if is_rotated else n for n in numbers],
    )
