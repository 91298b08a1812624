"""Follows the files of a sandbox from outside, in its state folder."""

import os
import re
import sys
import time
from pathlib import Path

from replay.execute.sandbox.clock_shim import TICK_NS
from replay.execute.sandbox.namespace.disk import Disk
from replay.execute.sandbox.namespace.overlay import Overlay
from replay.execute.sandbox.namespace.times import restamp
from replay.execute.sandbox.namespace.walk import walk
from snapshot import paths
from snapshot.content import ContentSink
from snapshot.entry import Delta, Transition, same_state
from snapshot.feed import Feed
from snapshot.paths import Layout
from snapshot.tracker import Tracker
from snapshot.tree import Tree


class Changes:
    """Paths are absolute here. Create it before the first command runs."""

    def __init__(self, disk: Disk, store: ContentSink) -> None:
        self._disk = disk
        self._private = Tracker({"/": Path(disk.root)}, store)
        self._upper = Tracker({"/": Path(disk.upper)}, store, feed=upper_feed(os.uname().release))
        self._overlay = Overlay(disk, store, self._upper.start())
        self._captured_at = time.time_ns()

    @property
    def unreadable(self) -> dict[str, str]:
        return self._private.unreadable | self._upper.unreadable | self._overlay.unreadable

    @property
    def replaced(self) -> list[str]:
        return self._overlay.replaced

    def baseline(self, clock_ns: int | None) -> Tree:
        if clock_ns is not None:
            # Next to files from the clock's future, `make` would take any edit for an old one.
            later = [path for path, found in walk(self._disk.root) if found.st_mtime_ns >= clock_ns]
            restamp(self._disk.root, later, range(clock_ns, sys.maxsize), clock_ns)
        tree = self._private.start()
        for place in self._disk.places:
            for path in paths.lineage(place):
                if not self._is_private(path):
                    tree.set(path, None)
        window = self._window()
        tree.apply(
            self._overlay.translate(_settle(self._upper, self._disk.upper, window, clock_ns))
        )
        return tree

    def capture(self, clock_ns: int | None) -> Delta:
        window = self._window()
        private = _settle(self._private, self._disk.root, window, clock_ns)
        upper = _settle(self._upper, self._disk.upper, window, clock_ns)
        own = {path: change for path, change in private.items() if self._is_private(path)}
        return own | self._overlay.translate(upper)

    def _is_private(self, path: str) -> bool:
        return self._disk.kind_of(path) == "private"

    def _window(self) -> range:
        """The real times that the kernel may have given to files since the last capture."""
        start, self._captured_at = self._captured_at, time.time_ns()
        return range(start - TICK_NS, self._captured_at + TICK_NS)


def upper_feed(release: str) -> Feed | None:
    """Before Linux 6.5, a write through an overlay gives no event in its upper layer, which
    therefore has to be scanned. None stands for the usual feed."""
    version = tuple(map(int, re.findall(r"\d+", release)[:2]))
    return Feed() if version < (6, 5) else None


def _settle(tracker: Tracker, root: str, window: range, clock_ns: int | None) -> Delta:
    delta = tracker.capture()
    if clock_ns is None or not (stamps := restamp(root, tracker.touched, window, clock_ns)):
        return delta
    # The tracker takes in the new times. It finds a change only if a background job is at work.
    for path, (before, after) in tracker.capture().items():
        before = delta.pop(path).before if path in delta else before
        if not same_state(before, after):
            delta[path] = Transition(before, after)
    for path in stamps.keys() & delta.keys():
        before, after = delta[path]
        delta[path] = Transition(before, after and after._replace(mtime_ns=stamps[path]))
    return delta


def key_of(path: str, layout: Layout) -> str:
    """`Layout.key` for a path in normal form, at a fraction of the cost."""
    if path == layout.workspace:
        return paths.ROOT
    return path.removeprefix(paths.join(layout.workspace, ""))


def keyed_blobs(tree: Tree, layout: Layout) -> dict[str, bytes]:
    """The blobs of `tree`, with keys in place of its absolute paths."""
    workspace = tree.get(layout.workspace)
    tree.set(layout.workspace, None)
    tree.set(paths.ROOT, workspace)
    return {key_of(folder, layout): blob for folder, blob in tree.to_blobs().items()}
