"""Works out the wanted state of a SQLite database, which with its side files is one thing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from replay.undo import sqlite
from replay.undo.files import FilePlanner, with_content
from replay.undo.plan import CHANGED_SINCE, Obstacle, UndoItem
from replay.undo.selection import CONTENT, Aspect, SelectedChanges, changes, essence, spans
from replay.undo.sources import RecoverySource, RecoverySources
from replay.undo.sqlite import DatabaseImage
from snapshot.content import file_entry
from snapshot.entry import Entry
from snapshot.formats.reader import SQLITE_SIGNATURE
from snapshot.reading import MAX_STORED_BYTES

_HOLDING_ROWS = ("", "-wal", "-journal")
SIDE_FILES = ("-wal", "-journal", "-shm")
Look = Callable[[str], Entry | None]


class DatabaseVersion(NamedTuple):
    entry: Entry | None
    image: DatabaseImage | None
    """None if it is absent, or is no database that SQLite can read."""
    files: tuple[object, ...] = ()
    """Stands for the rows where they cannot be read."""

    @property
    def meaning(self) -> object:
        return self.image.parts if self.image else self.files


def read_version(key: str, look: Look, sources: RecoverySources) -> DatabaseVersion:
    entries = {suffix: entry for suffix in _HOLDING_ROWS if (entry := look(key + suffix))}
    if any(entry.size > MAX_STORED_BYTES for entry in entries.values()):
        raise Obstacle("it is too large to keep a copy of")
    files = {name: data for name, one in entries.items() if (data := sources.read(one)) is not None}
    is_whole = len(files) == len(entries) and files.get("", b"").startswith(SQLITE_SIGNATURE)
    image = sqlite.image_of(files) if is_whole else None
    essences = tuple(map(essence, entries.values())) if "" in entries else ()
    return DatabaseVersion(entries.get(""), image, essences)


@dataclass
class DatabasePlanner:
    files: FilePlanner
    look: Look

    def __post_init__(self) -> None:
        self._sources = self.files.sources
        self._history = self._sources.evidence.history

    def database_of(self, key: str) -> str | None:
        """The database that a path is, or is a side file of."""
        main = next((key.removesuffix(one) for one in SIDE_FILES if key.endswith(one)), key)
        files = (entry for _, entry in self._history.versions(main) if entry and entry.size)
        if (first := next(files, None)) is None or first.type != "file":
            return None
        data = self._sources.read(first)
        # A log must never be put back by itself, even if the database's content was not kept.
        is_database = key != main if data is None else data.startswith(SQLITE_SIGNATURE)
        return main if is_database else None

    def decide(self, key: str, selected: SelectedChanges) -> Iterator[UndoItem]:
        chosen = selected.chosen.get(key, {})
        members = [key + suffix for suffix in _HOLDING_ROWS]
        moments = {m for one in members for m in selected.chosen.get(one, {}).get(CONTENT, ())}
        changed = {moment for one in members for moment in changes(self._history, one)}
        if not moments & changed or self._is_a_plain_file(key, moments):
            yield from filter(None, [self.files.decide(key, chosen, self.look(key))])
            return
        now = read_version(key, self.look, self._sources)
        state, source = now, RecoverySource(None)
        series = spans(changed, moments)
        if now.meaning != self._recorded(key, series[-1].before).meaning:
            for span in series:
                before, after = (self._recorded(key, moment) for moment in span)
                if before.meaning not in (after.meaning, state.meaning):
                    state, source = self._step_back(key, span.before, before, after, state)
        yield from self._items(key, chosen, now, state, source)

    def _is_a_plain_file(self, key: str, moments: set[int]) -> bool:
        """With no side file, no reader and no later work, it can go back byte for byte."""
        sides = [key + suffix for suffix in SIDE_FILES]
        if any(self.look(side) or not self._history.never_held(side) for side in sides):
            return False
        series = spans(changes(self._history, key), moments)
        ends = [essence(self._history.entry(key, moment)) for moment in series[0]]
        is_alone = len(series) == 1 and not self.files.target.is_open(key)
        return is_alone and essence(self.look(key)) in ends

    def _recorded(self, key: str, moment: int) -> DatabaseVersion:
        return read_version(key, self._history.at(moment).get, self._sources)

    def _step_back(
        self,
        key: str,
        moment: int,
        before: DatabaseVersion,
        after: DatabaseVersion,
        state: DatabaseVersion,
    ) -> tuple[DatabaseVersion, RecoverySource]:
        source, *sides = (self._sources.version(key + one, moment) for one in _HOLDING_ROWS)
        found = dict(zip(_HOLDING_ROWS, (source, *sides), strict=True))
        if before.image is None:  # Its content may be had from git.
            before = read_version("", lambda suffix: found[suffix].entry, self._sources)
        if state.meaning == after.meaning:
            return before._replace(entry=source.entry), source
        if not (before.image and after.image and state.image):
            raise Obstacle(CHANGED_SINCE)
        image = sqlite.merged(before.image, after.image, state.image)
        merged = RecoverySource(None, "merged", "the recording, with the later rows kept")
        return state._replace(image=image), source if source.quality == "partial" else merged

    def _items(
        self,
        key: str,
        chosen: dict[Aspect, set[int]],
        now: DatabaseVersion,
        goal: DatabaseVersion,
        source: RecoverySource,
    ) -> Iterator[UndoItem]:
        item = UndoItem(key, "reset access", now.entry, now.entry)
        if goal.meaning != now.meaning:
            wanted = self._in_one_file(goal, now.entry)
            item = UndoItem(key, "restore" if wanted else "remove", now.entry, wanted, *source[1:])
            if now.image and goal.image:
                item = replace(item, now=self._in_one_file(now, now.entry), method="sqlite")
            else:  # SQLite would apply a stale log to the new file.
                sides = ((key + suffix, self.look(key + suffix)) for suffix in SIDE_FILES)
                yield from (UndoItem(side, "remove", entry) for side, entry in sides if entry)
        yield from filter(None, [self.files.finish(item, chosen, [])])

    def _in_one_file(self, version: DatabaseVersion, now: Entry | None) -> Entry | None:
        if version.image is None or version.entry is None:
            return version.entry
        access = now if now and now.type == "file" else version.entry
        return with_content(access, file_entry(version.image.data, self._sources.scratch))
