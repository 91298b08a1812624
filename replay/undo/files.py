"""Works out the wanted state of one path: what is there now, without the chosen changes."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from classifiers.state import is_git_internal
from replay.report.merging import merge
from replay.undo.journal import UndoJournal
from replay.undo.plan import CHANGED_SINCE, Obstacle, UndoItem
from replay.undo.rewriting import is_torn
from replay.undo.selection import ACCESS, CONTENT, Aspect, Span, changes, essence, spans
from replay.undo.sources import INFERRED, NEEDS_PARTIAL, RecoverySource, RecoverySources
from replay.undo.target import UndoTarget
from snapshot.content import ChainedContent, file_entry
from snapshot.entry import Entry
from snapshot.reading import MAX_STORED_BYTES

MERGED = "the recording, with the later edits kept"


def with_content(entry: Entry, content: Entry) -> Entry:
    # With no time of its own, since build tools must see it as newer than what they made.
    fields = {name: getattr(content, name) for name in CONTENT}
    return entry._replace(**fields)._replace(mtime_ns=0)


def _has_every_line(data: bytes, earlier: bytes | None) -> bool:
    lines = iter(data.splitlines())
    return earlier is not None and all(line in lines for line in earlier.splitlines())


@dataclass
class FilePlanner:
    sources: RecoverySources
    target: UndoTarget
    journal: UndoJournal

    def __post_init__(self) -> None:
        self._history = self.sources.evidence.history

    def decide(
        self, key: str, chosen: dict[Aspect, set[int]], now: Entry | None
    ) -> UndoItem | None:
        """None if the path is as wanted already."""
        series = spans(changes(self._history, key), chosen.get(CONTENT, ()))
        item = self._reverse_content(UndoItem(key, "reset access", now, now), series)
        return self.finish(item, chosen, series)

    def finish(
        self, item: UndoItem, chosen: dict[Aspect, set[int]], series: list[Span]
    ) -> UndoItem | None:
        """Adds the wanted access to the wanted content."""
        for aspect in (aspect for aspect in ACCESS if aspect in chosen):
            item = self._reverse_access(item, aspect, chosen[aspect])
        if item.wanted == item.now:
            return replace(item, action="leave") if item.falls_short else None
        if twin := self._twin(item, series):
            return replace(item, twin=twin)
        if item.method == "replace" and self._keeps_its_inode(item, series):
            return replace(item, method="in place")
        return item

    def _reverse_content(self, item: UndoItem, series: list[Span]) -> UndoItem:
        key, now = item.path, item.now
        series = [span for span in series if len({*map(essence, self._ends(key, span))}) == 2]
        if not series:
            return item
        ends = [entry and entry.hash for span in series for entry in self._ends(key, span)]
        reverses = hashlib.sha256(repr(ends).encode()).hexdigest()[:16]
        if now and self.journal.has_written(key, reverses, now):
            return item
        start = self._before_interruption(key, now)
        state, note = RecoverySource(start), ""
        for span in series:
            try:
                state = self._step_back(key, span, state)
            except Obstacle as obstacle:
                if not self._brings_something_back(state.entry, start):
                    raise
                note = f"an earlier change stays: {str(obstacle) or obstacle.source}"
                break
        wanted = state.entry
        if start is now and essence(wanted) == essence(now):
            return item
        if now and now.size > MAX_STORED_BYTES:
            raise Obstacle("it is too large to keep a copy of")
        if wanted is None:
            return UndoItem(key, "remove", now, note=note, falls_short=bool(note))
        if start and start.type == wanted.type:
            wanted = with_content(start, wanted)
        once = reverses if not note and (len(series) > 1 or state.quality == "merged") else ""
        return UndoItem(key, "restore", now, wanted, *state[1:], note, bool(note), reverses=once)

    def _step_back(self, key: str, span: Span, state: RecoverySource) -> RecoverySource:
        before, after = self._ends(key, span)
        found = essence(state.entry)
        if found == essence(before):
            return state
        if found == essence(after) or found in map(essence, self._within(key, span)):
            return self.sources.version(key, span.before)
        left, now = self.sources.read(after), self.sources.read(state.entry)
        if after is None and now is not None and _has_every_line(now, self.sources.read(before)):
            return state  # It was put back, and added to since.
        if left is None or now is None or before is None or before.type != "file":
            raise Obstacle(CHANGED_SINCE)
        source = self.sources.version(key, span.before)
        wanted = self.sources.read(source.entry) or b""
        merged = merge(key, wanted, left, now, not left and self.target.is_open(key))
        if merged is None or state.entry is None:
            raise Obstacle(f"{CHANGED_SINCE}, and the changes cannot be merged")
        entry = with_content(state.entry, file_entry(merged, self.sources.scratch))
        is_partial = "partial" in (source.quality, state.quality)
        return RecoverySource(entry, "partial" if is_partial else "merged", MERGED)

    def _brings_something_back(self, entry: Entry | None, now: Entry | None) -> bool:
        """Half an undo is worth writing only for what it recovers."""
        if entry is None or now is None:
            return entry is not None
        lines, there = (set((self.sources.read(one) or b"").splitlines()) for one in (entry, now))
        return not lines <= there

    def _before_interruption(self, key: str, now: Entry | None) -> Entry | None:
        """What stood there before a killed `undo` half wrote the path, or else `now`."""
        before, wanted = self.journal.half_done.get(key, (None, None))
        if not now or not wanted or now.type != wanted.type:
            return now
        for entry in (before, wanted):
            if data := ChainedContent(*self.journal.contents).get(entry.digest if entry else b""):
                self.sources.scratch.put(data)
        old, new, found = (self.sources.read(one) or b"" for one in (before, wanted, now))
        if before and before.type == wanted.type:
            is_half = now.type == "file" and found not in (old, new) and is_torn(found, old, new)
            return before if is_half else now
        # New things start private, and get their mode once they are filled.
        is_new = now.mode == (0o700 if now.type == "dir" else 0o600) and new.startswith(found)
        return before if is_new else now

    def _reverse_access(self, item: UndoItem, aspect: Aspect, chosen: set[int]) -> UndoItem:
        key = item.path
        series = spans(changes(self._history, key, aspect), chosen)
        for span in series:
            before, after = map(self.sources.as_ours, self._ends(key, span))
            if before is None or essence(before, aspect) == essence(after, aspect):
                continue  # A path that came is a matter of content.
            if item.wanted is None or item.wanted.type != before.type:
                is_gone = item.action == "reset access" and after and after.type == before.type
                return replace(item, note=CHANGED_SINCE, falls_short=True) if is_gone else item
            found = essence(item.wanted, aspect)
            if found == essence(before, aspect):
                continue
            within = map(self.sources.as_ours, self._within(key, span))
            if found not in [essence(entry, aspect) for entry in within]:
                first = self.sources.as_ours(self._history.entry(key, series[-1].before))
                if span != series[0] or found == essence(first, aspect):
                    return item  # Someone chose this value after the step.
                return replace(item, note="its access has changed since", falls_short=True)
            restored = item.wanted._replace(**{aspect[0]: getattr(before, aspect[0])})
            item = replace(self._weigh_mode(item, aspect, span), wanted=restored)
        return item

    def _weigh_mode(self, item: UndoItem, aspect: Aspect, span: Span) -> UndoItem:
        is_mode_alone = aspect == ("mode",) and item.quality is None
        if not is_mode_alone or not self.sources.is_mode_guessed(item.path, span.before):
            return item
        if not self.sources.partial:
            raise Obstacle(NEEDS_PARTIAL, "partial", f"its mode was {INFERRED}")
        return replace(item, quality="partial", source=INFERRED)

    def _keeps_its_inode(self, item: UndoItem, series: list[Span]) -> bool:
        """So that its other names, and programs that hold it open, get what comes back."""
        now, wanted = item.now, item.wanted
        if not now or not wanted or now.type != "file" or wanted.type != "file":
            return False
        if is_git_internal(item.path) and item.action == "restore":
            return False  # Git reads without locks, so its files must change at a stroke.
        # A name that was added since, as by a backup, or that the steps linked to, is left be.
        moments = [span.after for span in series] or changes(self._history, item.path, ("mode",))
        deltas = (self.sources.evidence.segments[moment - 1].delta for moment in moments)
        groups = {entry and entry.link_group for delta in deltas for entry in delta[item.path]}
        return not now.link_group or (len(groups) == 1 and all(groups))

    def _twin(self, item: UndoItem, series: list[Span]) -> str | None:
        """The other name of a file that the steps unlinked or replaced."""
        wanted = item.wanted
        if not wanted or not wanted.link_group or not series or item.action != "restore":
            return None
        for key in self._names.get(wanted.link_group, ()):
            if key != item.path and not changes(self._history, key) and self.target.may_touch(key):
                there = self.target.look(key)
                if there and (there.digest, there.mode) == (wanted.digest, wanted.mode):
                    return key
        return None

    @cached_property
    def _names(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for key, entry in self._history.baseline.items():
            if entry.link_group:
                names.setdefault(entry.link_group, []).append(key)
        return names

    def _ends(self, key: str, span: Span) -> tuple[Entry | None, Entry | None]:
        return self._history.entry(key, span.before), self._history.entry(key, span.after)

    def _within(self, key: str, span: Span) -> list[Entry]:
        """Undoing only the later steps of a span leaves one of these."""
        versions = self._history.versions(key)
        return [entry for at, entry in versions if entry and span.before < at <= span.after]
