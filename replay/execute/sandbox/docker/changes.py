"""Follows the state of the whole container from one listing to the next."""

from collections import Counter
from collections.abc import Iterable

from replay.common.wording import first_few
from replay.execute.sandbox.docker.clock import Clock
from replay.execute.sandbox.docker.listing import (
    ContainerListing,
    PathStatus,
    list_container,
    list_paths,
    parse,
)
from replay.execute.sandbox.docker.observer import LIVE, PRISTINE, Observer
from replay.execute.sandbox.docker.reader import ContainerReader, describe
from replay.execute.sandbox.protocol import Effects
from snapshot import paths
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.paths import Layout
from snapshot.tree import Tree

HOME_ITEM_BYTES = 32 << 20
"""What the image has in the home folder joins the baseline, but for toolchains and caches."""

_ATTEMPTS = 3


class ContainerChanges:
    """Reads a path only once its line differs. Until then it is as the image has it."""

    def __init__(self, observer: Observer, reader: ContainerReader, clock: Clock) -> None:
        self._observer = observer
        self._reader = reader
        self._clock = clock
        self._lines = list_container(observer).lines
        self._unsettled: set[bytes] = set()
        """Lines that would stay the same after a further write."""
        self._known: dict[str, Entry] = {}
        self._grown_bytes = 0
        self._gaps: list[str] = []

    def baseline(self, layout: Layout) -> Tree:
        """The workspace, the home folder, and whatever else already differs from the image."""
        listing = list_container(self._observer)
        statuses = {line: parse(line) for line in listing.lines}
        bulky = _bulky_items(statuses.values(), layout.home)
        wanted = {
            line: status
            for line, status in statuses.items()
            if line not in self._lines
            or paths.is_within(status.path, layout.workspace)
            or _item_of(status.path, layout.home) not in bulky
        }
        self._restamp(listing, wanted, future_too=True)
        entries = self._reader.read(LIVE, wanted.values())
        self._known = {s.path: entries.get(s.path) or describe(s) for s in wanted.values()}
        self._advance(listing, wanted)
        self._gaps = _unread(self._known.keys() - entries.keys(), layout)
        return Tree((layout.key(path), entry) for path, entry in self._known.items())

    def capture(self, layout: Layout) -> Effects:
        listing, came, entries = self._read_changed()
        gone = {s.path: s for s in map(parse, self._lines - listing.lines | self._unsettled)}
        before = self._former_entries(gone)
        after = {s.path: entries.get(s.path) or describe(s) for s in came.values()}
        delta: Delta = {
            layout.key(path): Transition(before.get(path), after.get(path))
            for path in sorted(before.keys() | after.keys())
            if not same_state(before.get(path), after.get(path))
        }
        for path in gone:
            self._known.pop(path, None)
        self._known.update(after)
        self._grown_bytes += _disk_bytes(came.values()) - _disk_bytes(gone.values())
        self._advance(listing, came)
        gaps = [f"part of the container could not be listed: {e}" for e in listing.errors[:1]]
        gaps += self._gaps + _unread(after.keys() - entries.keys(), layout)
        self._gaps = []
        return Effects(delta, gaps=tuple(gaps))

    def grown_bytes(self) -> int:
        """How much more disk the container's files take now than in the baseline."""
        lines = list_container(self._observer).lines
        came, gone = map(parse, lines - self._lines), map(parse, self._lines - lines)
        return self._grown_bytes + _disk_bytes(came) - _disk_bytes(gone)

    def _read_changed(self) -> tuple[ContainerListing, dict[bytes, PathStatus], dict[str, Entry]]:
        """Tries again when a background job removes a file between the listing and the read."""
        for _ in range(_ATTEMPTS):
            listing = list_container(self._observer)
            changed = listing.lines - self._lines | self._unsettled & listing.lines
            came = {line: parse(line) for line in changed}
            self._restamp(listing, came)
            entries = self._reader.read(LIVE, came.values())
            if all(status.path in entries for status in came.values()):
                break
        return listing, came, entries

    def _restamp(
        self,
        listing: ContainerListing,
        statuses: dict[bytes, PathStatus],
        *,
        future_too: bool = False,
    ) -> None:
        """Give these paths the replay's time, and bring both arguments up to date."""
        if not (stamped := self._clock.restamp(statuses.values(), future_too=future_too)):
            return
        for line in [line for line, status in statuses.items() if status.path in stamped]:
            del statuses[line]
            listing.lines.remove(line)
        for line in list_paths(self._observer, stamped):
            statuses[line] = parse(line)
            listing.lines.add(line)

    def _former_entries(self, gone: dict[str, PathStatus]) -> dict[str, Entry]:
        untouched = [status for path, status in gone.items() if path not in self._known]
        original = self._reader.read(PRISTINE, untouched)
        return {
            path: self._known.get(path) or original.get(path) or describe(status)
            for path, status in gone.items()
        }

    def _advance(self, listing: ContainerListing, asked: dict[bytes, PathStatus]) -> None:
        self._lines = listing.lines
        self._unsettled = {
            line for line, status in asked.items() if (status.coarse_ctime or 0) >= listing.time - 1
        }


def _unread(missed: set[str], layout: Layout) -> list[str]:
    keys = [layout.key(path) for path in sorted(missed)]
    return [f"{first_few(keys, 1)} could not be read"] if keys else []


def _disk_bytes(statuses: Iterable[PathStatus]) -> int:
    return sum(status.disk_bytes // max(status.links, 1) for status in statuses)


def _item_of(path: str, home: str) -> str | None:
    """The name directly in `home` that holds `path`; None for what is not in it."""
    if not paths.is_within(path, home):
        return None
    return path.removeprefix(home).lstrip("/").partition("/")[0]


def _bulky_items(statuses: Iterable[PathStatus], home: str) -> set[str | None]:
    """The items of the home folder that are too large. None stands for the rest of the image."""
    sizes: Counter[str | None] = Counter()
    for status in statuses:
        sizes[_item_of(status.path, home)] += status.size
    return {None} | {item for item, size in sizes.items() if size > HOME_ITEM_BYTES}
