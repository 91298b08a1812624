"""Keeps a recording's view wide enough, and says where it could not see."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from classifiers.commands import is_read_only, named_paths
from classifiers.facts import Step
from classifiers.state import is_cache
from replay.common import home
from replay.common.wording import first_few, name_steps
from replay.record import places
from replay.record.exclusion import Exclusion
from replay.record.journal import Journal
from replay.record.project import git_folders
from replay.record.reach import NamedPaths
from snapshot import paths
from snapshot.entry import Delta, Entry
from snapshot.errors import UserError
from snapshot.mirror import KEPT_CHANGING
from snapshot.paths import Layout
from snapshot.reading import MAX_STORED_BYTES
from snapshot.store import Store
from snapshot.tracker import Tracker
from snapshot.tree import Tree

MAX_NAMED_PLACES = 1000
MAX_BYTES_IN_CASE = 256 << 20
"""Copied of the places that are only linked or mentioned. The rest are only checked for change."""
_BYTES_FOR_A_PLACE = MAX_BYTES_IN_CASE // MAX_NAMED_PLACES
"""Each is polled at every capture, so their number is limited too."""
_CLOCK_TICK_NS = 10_000_000
_MOST_LISTED = 20


class Coverage:
    def __init__(
        self,
        layout: Layout,
        project: str,
        store: Store,
        output: Path,
        watch: Iterable[str],
        exclusion: Exclusion | None,
        sockets: Iterable[str] = (),
    ) -> None:
        """`project` is the workspace, or a folder around it that is watched as well. A command
        that names one of the `sockets` means the database behind it."""
        self._sockets = {form for one in sockets for form in (one, os.path.realpath(one))}
        self._layout = layout
        self._data = os.path.realpath(home.data_folder())
        if self._data == layout.workspace:
            raise UserError("REPLAY_HOME is the workspace itself. Set it to another folder.")
        usual = places.with_targets(places.usual_places(layout.home))
        history = git_folders(layout.workspace)
        usual += [place for place in history if not paths.is_within(place, project)]
        self._left_out = [place for place in usual if not self._is_small(place)]
        chosen = places.with_targets(os.path.abspath(os.path.expanduser(one)) for one in watch)
        watched = [*(place for place in usual if place not in self._left_out), *chosen]
        self._unwatched = self._large_parts_of_home()
        excluded = [self._data, os.path.realpath(output), *self._unwatched]
        roots = {layout.key(place): Path(place) for place in (*watched, project, layout.workspace)}
        sink_for = exclusion.sink_for if exclusion else None
        apart = [layout.key(path) for path in excluded]
        self.tracker = Tracker(roots, store, exclude=apart, sink_for=sink_for)
        self._named = 0
        self._told: set[str] = set()
        self._bytes_in_case = 0
        self._large_targets: set[str] = set()
        self._to_check: dict[str, int] = {}
        """Places that are too large to copy, each with the time from which a change counts."""

    def describe_start(self, journal: Journal, state: Tree) -> None:
        self._follow_links(journal, state.links())
        if self._left_out:
            journal.note(f"too large to watch without --watch: {_listed(self._left_out)}")
        if self._unwatched:
            journal.gap(
                "the workspace takes in the whole home folder, so its large parts were not "
                f"watched: {_listed(self._unwatched)}"
            )
        self.review(journal, {}, [])

    def widen(self, journal: Journal, step: Step, reach: NamedPaths) -> None:
        """Capture the places elsewhere that a step names, before it runs."""
        for place in self.unwatched_by(step):
            if self._named >= MAX_NAMED_PLACES:
                journal.gap(
                    f"the steps named over {MAX_NAMED_PLACES:,} places outside the workspace, "
                    "and the later ones were not watched"
                )
            elif not self._is_small(place):
                journal.gap(f"a step named {place}, which is too large to watch without --watch")
            else:
                self._named += 1
                self._add(journal, place)
        if reach.bounded:
            return
        mentioned = places.mentioned_places(step, self._layout) if step.kind == "shell" else []
        large = [one for one in mentioned if self._is_new(one) and not self._try(journal, one)]
        # The folders around the project are named all the time, and others work in them.
        workspace = self._layout.workspace
        large = [
            one for one in large if os.path.lexists(one) and not paths.is_within(workspace, one)
        ]
        for place in (*large, *self._large_targets):
            self._to_check.setdefault(place, time.time_ns() - _CLOCK_TICK_NS)

    def unwatched_by(self, step: Step) -> Iterable[str]:
        return filter(self._is_new, places.named_places(step, self._layout))

    def check_large_places(self, journal: Journal, *, for_the_last_time: bool) -> None:
        apart = self._layout.workspace, self._data
        changed = [
            place
            for place, since in self._to_check.items()
            if places.may_have_changed(place, since, apart)
        ]
        if changed:
            journal.gap(
                f"too large to watch without --watch, and may have changed: {_listed(changed)}"
            )
        if for_the_last_time:
            self._to_check.clear()

    def watch(self, key: str) -> Tree:
        return self.tracker.add_root(key, Path(key))

    def review(self, journal: Journal, delta: Delta, steps: Sequence[Step]) -> None:
        """After a capture. What cannot be read is a gap only if it may hide what `steps` did."""
        self._follow_links(journal, [key for key, both in delta.items() if _is_link(both.after)])
        unreadable = self.tracker.unreadable
        if new := self._untold(unreadable):
            journal.note(f"could not be read: {_listed([f'{k} ({unreadable[k]})' for k in new])}")
        if new := self._untold(self.tracker.oversized):
            limit = f"{MAX_STORED_BYTES >> 20} MiB"
            journal.note(f"larger than {limit}, so hashed but not stored: {_listed(new)}")
        if steps and unreadable and (hiding := self._hiding(delta, steps)):
            who = name_steps([step.index for step in steps])
            journal.gap(f"{who} may have changed what could not be read: {_listed(hiding)}")

    def _follow_links(self, journal: Journal, keys: Iterable[str]) -> None:
        for key in keys:
            if paths.is_outside(key) or is_cache(key):
                continue
            target = places.link_target(self._layout.absolute(key))
            if target and self._is_new(target) and not self._try(journal, target):
                self._large_targets.add(target)

    def _try(self, journal: Journal, place: str) -> bool:
        """Watch a place in case a step changes it. False if it is too large for that."""
        size = places.small_size(place, apart=(self._layout.workspace, self._data))
        if size is None or self._bytes_in_case + size > MAX_BYTES_IN_CASE:
            return False
        self._bytes_in_case += size + _BYTES_FOR_A_PLACE
        self._add(journal, place)
        return True

    def _add(self, journal: Journal, place: str) -> None:
        if entries := self.watch(self._layout.key(place)):
            journal.add(journal.writer.extend_baseline, entries)

    def _is_new(self, place: str) -> bool:
        key = self._layout.key(place)
        is_passed_over = self._is_own(place) or place in self._sockets
        return paths.is_outside(key) and not self.tracker.covers(key) and not is_passed_over

    def _hiding(self, delta: Delta, steps: Sequence[Step]) -> list[str]:
        writers = [step for step in steps if step.kind != "shell" or not is_read_only(step.command)]
        named = [key for step in writers for key in self._keys_named(step)]
        touched = {*delta, *self.tracker.touched}
        return [
            key
            for key, why in sorted(self.tracker.unreadable.items())
            if why != KEPT_CHANGING
            and (
                key in touched
                or any(paths.is_within(one, key) for one in named)
                or (writers and self._can_be_entered(key))
            )
        ]

    def _keys_named(self, step: Step) -> Iterable[str]:
        if step.kind != "shell":
            return step.paths
        layout = self._layout
        return map(layout.key, named_paths(step.command, step.cwd or layout.workspace, layout.home))

    def _can_be_entered(self, key: str) -> bool:
        """A folder that cannot be listed may still let files in it be written."""
        path = self._layout.absolute(key)
        return not paths.is_outside(key) and os.path.isdir(path) and os.access(path, os.X_OK)

    def _untold(self, keys: Iterable[str]) -> list[str]:
        new = sorted(key for key in keys if key not in self._told)
        self._told.update(new)
        return new

    def _is_small(self, place: str) -> bool:
        return places.small_size(place, apart=(self._layout.workspace, self._data)) is not None

    def _is_own(self, place: str) -> bool:
        holds_workspace = paths.is_within(self._layout.workspace, self._data)
        return paths.is_within(place, self._data) and not holds_workspace

    def _large_parts_of_home(self) -> list[str]:
        """An agent that is started in the home folder must not have all of it copied."""
        workspace = self._layout.workspace
        if not paths.is_within(self._layout.home, workspace):
            return []
        parts = sorted(os.path.join(workspace, name) for name in os.listdir(workspace))
        return [part for part in parts if not self._is_small(part)]


def _is_link(entry: Entry | None) -> bool:
    return entry is not None and entry.type == "symlink"


def _listed(items: Collection[str]) -> str:
    return first_few(items, _MOST_LISTED)
