"""Follows the state of some folders and files as they change."""

import errno
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from snapshot import paths
from snapshot.content import ContentSink
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.feed import Feed
from snapshot.folders import Folders
from snapshot.inotify_feed import InotifyFeed
from snapshot.mirror import Mirror
from snapshot.read_ahead import ReadAhead
from snapshot.reading import UNSETTLED, settled_stamp, stamp_fields
from snapshot.scan import root_path
from snapshot.stat_cache import StatCache
from snapshot.store import Store
from snapshot.tree import Tree

_ROOT_POLL_SECONDS = 0.25
_READS_WORTH_CACHING = 100
_READS_WORTH_CACHING_AGAIN = 10

_Identity = tuple[int, int] | int | None
"""Device and inode, or the number of the error that hides them."""


def best_feed() -> Feed:
    with suppress(OSError, ImportError):
        if sys.platform == "linux":
            return InotifyFeed()
        from snapshot.watchdog_feed import WatchdogFeed

        return WatchdogFeed()
    return Feed()


@dataclass
class _Root:
    """No watch reports all that can happen to a root's own name, so it is polled."""

    key: str
    path: str
    identity: _Identity = None
    """As of the last capture."""
    stamp: int = UNSETTLED
    """Likewise."""
    seen: object = None

    def look(self) -> os.stat_result | int:
        """Its status now, or the number of the error."""
        try:
            status = os.lstat(self.path)
        except OSError as error:
            self.seen = error.errno
            return error.errno or errno.EIO
        self.seen = stamp_fields(status)
        return status

    def is_still_absent(self) -> bool:
        """Most watched places do not exist, and this tells so without the cost of an exception."""
        was_absent = self.identity == self.seen == errno.ENOENT
        return was_absent and not os.access(self.path, os.F_OK, follow_symlinks=False)

    def has_stirred(self) -> bool:
        """Since the last look."""
        before = self.seen
        if not self.is_still_absent():
            self.look()
        return self.seen != before


class Tracker:
    """Roots may be files, may be absent, and may overlap; each path is recorded under one key.

    The store's own folder is never tracked. Use a Tracker from one thread at a time.
    """

    def __init__(
        self,
        roots: Mapping[str, Path],
        store: ContentSink | None,
        *,
        exclude: Collection[str] = (),
        feed: Feed | None = None,
        sink_for: Callable[[str], ContentSink] | None = None,
    ) -> None:
        """`sink_for` stands between each file and the store, so no earlier snapshot serves."""
        self._first_roots = dict(roots)
        self._store = store if isinstance(store, Store) else None
        self._store_place = [os.path.realpath(self._store.root)] if self._store else []
        self._cache: StatCache | None = None
        self._excluded = set(exclude)
        self._feed = feed or best_feed()
        self._mirror = Mirror(store, exclude, self._feed)
        self._mirror.sink_for = sink_for or self._mirror.sink_for
        self._may_cache = sink_for is None
        self._roots: dict[str, _Root] = {}
        self._delta: Delta = {}
        self._written: set[str] = set()
        self._interrupted = False
        self.touched: list[str] = []
        """The existing keys that the last capture found changed, if only in their mtime."""

    @property
    def unreadable(self) -> dict[str, str]:
        """Why each of these keys could not be read in full at the last capture."""
        return self._mirror.unreadable

    @property
    def oversized(self) -> Collection[str]:
        """The files that are hashed, but too large for the store."""
        return self._mirror.oversized

    def covers(self, key: str) -> bool:
        """Whether a change to `key` would be seen."""
        for above in paths.lineage(key):
            entry = self._mirror.tree.get(above)
            if above in self._excluded or (above != key and entry and entry.type == "symlink"):
                return False
            if above in self._roots:
                return True
        return False

    def start(self) -> Tree:
        """The first snapshot."""
        for key in sorted(self._first_roots, key=lambda key: (key != paths.ROOT, len(key))):
            if root := self._admit(key, self._first_roots[key]):
                self._mirror.compacts = key == paths.ROOT
                if key == paths.ROOT and self._store and self._may_cache:
                    self._read_with_cache(root, StatCache(self._store, root.path))
                else:
                    self._read_all(root)
        self._mirror.compacts = False
        self._feed.found_hidden_link()  # Every name has just been seen.
        return self._mirror.tree.copy()

    def add_root(self, key: str, path: Path) -> Tree:
        """Track one more place, and return its entries now, less any that were tracked already."""
        found: Delta = {}
        if root := self._admit(key, path):
            self._mirror.delta = found
            self._read(root)
            self._mirror.touched -= found.keys()
        return Tree((key, after) for key, (_, after) in found.items() if after)

    def capture(self, *, full: bool = False) -> Delta:
        """What changed since the last capture. With `full`, the feed's word is not taken for it.

        If this raises, as it does when the store's disk is full, the next call makes up for it.
        """
        self._mirror.delta = self._delta
        full = full or self._interrupted
        self._interrupted = True
        changes = self._feed.drain()
        # Only the first write through a memory map moves a file's times.
        for key in [*changes.keys, *(self._written if full else ())]:
            self._mirror.distrust(key)
        full = full or not changes.complete
        if not full:
            self._refresh(changes.keys, everything=False)
        if full or self._feed.found_hidden_link():
            self._refresh({}, everything=True)
            self._feed.found_hidden_link()
        delta, self._delta, self._interrupted = self._delta, {}, False
        self._written.update(delta)
        self.touched, self._mirror.touched = sorted(self._mirror.touched), set()
        return delta

    def wait(self, seconds: float) -> bool:
        """Wait for activity, and say whether there may have been any since the last call.

        Where paths are polled, that is always so: only a capture tells what really changed.
        """
        deadline = time.monotonic() + seconds
        while True:
            left = max(deadline - time.monotonic(), 0)
            active = self._feed.wait(min(left, _ROOT_POLL_SECONDS))
            stirred = [root for root in self._roots.values() if root.has_stirred()]
            if stirred or active:
                return True
            if left <= _ROOT_POLL_SECONDS:
                return False

    def close(self) -> None:
        """Call it before the store is closed."""
        with closing(self._feed), suppress(UserError):
            self._update_cache()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _update_cache(self) -> None:
        """So that the next run need not start by reading what this one has changed."""
        cache, self._cache = self._cache, None
        is_apart = all(key[0] == "/" and key != "/" for key in self._roots.keys() - {paths.ROOT})
        is_behind = self._mirror.reads >= _READS_WORTH_CACHING_AGAIN
        if cache and is_apart and is_behind and not self._interrupted:
            for key in self._feed.drain().keys:
                self._mirror.distrust(key)
            cache.save(self._mirror)

    def _admit(self, key: str, path: Path) -> _Root | None:
        """Make it a root, unless it is tracked or excluded as it is."""
        if key in self._excluded or self.covers(key):
            return None
        root = _Root(key, root_path(path, key))
        apart = self._store_place.copy()
        if paths.is_outside(key) and paths.ROOT in self._roots:
            apart.append(self._roots[paths.ROOT].path)
        above, name = os.path.split(root.path)
        real = os.path.normpath(os.path.join(os.path.realpath(above), name))
        if key != paths.ROOT and any(paths.is_within(real, place) for place in apart):
            return None
        for place in apart:
            if place != real and paths.is_within(place, real):
                self._excluded.add(paths.join(key, os.path.relpath(place, real)))
        self._roots[key] = root
        self._mirror.boundaries |= {key, *self._excluded}
        return root

    def _read(self, root: _Root) -> None:
        self._refresh_root(root, {}, everything=True)

    def _read_all(self, root: _Root) -> None:
        with closing(ReadAhead(root.path, self._excluded)) as read_ahead:
            self._mirror.read_ahead = read_ahead if root.key == paths.ROOT else None
            self._read(root)
            self._mirror.read_ahead = None

    def _read_with_cache(self, root: _Root, cache: StatCache) -> None:
        mirror = self._mirror
        if cached := cache.load(mirror):
            for key in self._excluded:
                mirror.remove(key)
            self._read(root)
        else:
            self._read_all(root)
        if cached and (hidden := dict.fromkeys(mirror.unreadable, True)):
            for key in hidden:  # What an earlier run saw there says nothing about today.
                mirror.remove(key)
            self._refresh_root(root, hidden, everything=False)
        if not cached and mirror.reads >= _READS_WORTH_CACHING:
            cache.save(mirror)
            cached = True
        self._cache = cache if cached else None

    def _refresh(self, changed: Mapping[str, bool], *, everything: bool) -> None:
        polled = dict.fromkeys([*self._feed.unwatched(), *self._mirror.unreadable], True)
        self._mirror.unreadable = {}
        by_root: dict[str, dict[str, bool]] = defaultdict(dict)
        named = {} if everything else {**changed, **polled}
        for key, deep in named.items():
            if key not in self._excluded:
                owner = next(above for above in paths.lineage(key) if above in self._roots)
                by_root[owner][key] = deep
                if key != owner:  # A name that comes or goes moves its folder's mtime.
                    by_root[owner].setdefault(paths.split(key)[0], False)
        for key, root in self._roots.items():
            if everything or key in by_root or not root.is_still_absent():
                self._refresh_root(root, by_root[key], everything=everything)

    def _refresh_root(self, root: _Root, keys: dict[str, bool], *, everything: bool) -> None:
        status = root.look()
        identity: _Identity
        if isinstance(status, int):
            identity, stamp = status, status
        else:
            identity, stamp = (status.st_dev, status.st_ino), settled_stamp(status, time.time_ns())
        replaced = identity != root.identity
        unchanged = stamp == root.stamp and stamp != UNSETTLED
        root.identity, root.stamp = identity, stamp
        if replaced:
            self._feed.watch_root(root.key, root.path)
        elif unchanged and not (keys or everything):
            return
        with Folders(root.path, root.key) as folders:
            deep = keys.pop(root.key, False) or replaced or everything
            if self._mirror.refresh(folders, root.key, deep=deep):
                return
            walked: set[str] = set()
            for key in sorted(keys):
                parent = self._mirror.tree.get(paths.split(key)[0])
                if (
                    not parent
                    or parent.type != "dir"
                    or not walked.isdisjoint(paths.ancestors(key))
                ):
                    continue
                if self._mirror.refresh(folders, key, deep=keys[key]):
                    walked.add(key)
