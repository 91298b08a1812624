import os
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from snapshot.content import MemoryContent
from snapshot.diff import compare, compose
from snapshot.feed import Feed
from snapshot.history import History
from snapshot.inotify_feed import InotifyFeed
from snapshot.restore import apply_delta, copy_folder, restore
from snapshot.scan import scan
from snapshot.state_hash import StateHash
from snapshot.store import Store
from snapshot.tracker import Tracker
from snapshot.tree import Tree
from snapshot.watchdog_feed import WatchdogFeed
from tests.support.trees import SEED_LAYOUT, build, operations, state_hash, states

OWNER = os.getuid(), os.getgid()
steps = st.lists(operations, min_size=1, max_size=8)


@contextmanager
def workspace(changes=()):
    with tempfile.TemporaryDirectory() as base:
        root = build(Path(base, "work"), SEED_LAYOUT)
        for change in changes:
            change.apply(root)
        yield root


def link_groups(tree):
    groups = {}
    for key, entry in tree.items():
        groups.setdefault(entry.link_group or key, set()).add(key)
    return sorted(map(sorted, groups.values()))


@given(st.lists(steps, min_size=1, max_size=4))
def test_baseline_plus_deltas_is_a_fresh_scan(run):
    content = MemoryContent()
    with workspace() as root, Tracker({".": root}, content) as tracker:
        baseline = tracker.start()
        history, running, deltas = History(baseline, content), StateHash(baseline, OWNER), []
        for step in run:
            for change in step:
                change.apply(root)
            deltas.append(tracker.capture())
            history.append(deltas[-1])
            running.apply(deltas[-1])
            assert running.workspace == state_hash(root)
        fresh = scan(root, None).tree
    assert states(history.tree(history.end)) == states(fresh)
    assert compose(deltas).keys() == compare(baseline, fresh).keys()


@settings(max_examples=15)
@given(steps, steps, steps)
def test_a_later_run_sees_what_changed_before_it_and_during_it(earlier, between, during):
    with (
        workspace(earlier) as root,
        Store(root.with_name("store")) as store,
        patch.multiple("snapshot.tracker", _READS_WORTH_CACHING=1, _READS_WORTH_CACHING_AGAIN=1),
    ):
        time.sleep(0.025)
        with Tracker({".": root}, store) as first:
            first.start()
        for change in between:
            change.apply(root)
        with Tracker({".": root}, store) as later:
            tree = later.start()
            assert states(tree) == states(scan(root, None).tree)
            for change in during:
                change.apply(root)
            tree.apply(later.capture())
        with Tracker({".": root}, store) as last:
            assert states(last.start()) == states(tree) == states(scan(root, None).tree)


@given(steps, st.booleans())
def test_restores_and_copies_are_faithful(changes, by_copy):
    content = MemoryContent()
    with workspace(changes) as root:
        tree, target = scan(root, content).tree, root.with_name("again")
        if by_copy:
            assert copy_folder(root, target) == {}
        else:
            assert restore(Tree.from_blobs(tree.to_blobs()), content, target) == []
        again = scan(target, None).tree
    assert StateHash(again, OWNER).workspace == StateHash(tree, OWNER).workspace
    assert states(again) == states(tree)
    assert link_groups(again) == link_groups(tree)
    assert all(again[key].mtime_ns == entry.mtime_ns for key, entry in tree.items())


@given(steps, steps)
def test_a_delta_applied_backwards_undoes_its_changes(earlier, changes):
    content = MemoryContent()
    with workspace(earlier) as root:
        before = scan(root, content).tree
        for change in changes:
            change.apply(root)
        assert apply_delta(compare(scan(root, None).tree, before), content, root) == []
        assert states(scan(root, None).tree) == states(before)


FEEDS = {
    "inotify": InotifyFeed,
    "inotify at its limit": lambda: InotifyFeed(max_watches=2),
    "inotify on folders alone": lambda: InotifyFeed(watched_files=0),
    "watchdog": WatchdogFeed,
    "none": Feed,
}


class WatchedFolder(RuleBasedStateMachine):
    def __init__(self, feed, sees_passing_links):
        super().__init__()
        self.sees_passing_links = sees_passing_links
        self.base = Path(tempfile.mkdtemp())
        self.root = build(self.base / "work", SEED_LAYOUT)
        self.away = self.base / "away"
        self.tracker = Tracker({".": self.root}, None, feed=feed)
        self.tree = self.tracker.start()

    @rule(changes=steps)
    def change(self, changes):
        for change in changes:
            if self.sees_passing_links or change.action not in ("passing link", "link"):
                change.apply(self.root)

    @rule(changes=steps)
    def change_while_moved_away(self, changes):
        self.root.rename(self.away)
        for change in changes:
            change.apply(self.away)
        self.away.rename(self.root)

    @rule()
    def let_stamps_settle(self):
        time.sleep(0.025)
        self.capture([])
        assert self.tracker.capture(full=True) == {}

    @rule()
    def recreate_root(self):
        shutil.rmtree(self.root)
        build(self.root, SEED_LAYOUT)

    @rule(changes=st.lists(operations, max_size=3))
    def capture(self, changes):
        self.change(changes)
        delta = self.tracker.capture()
        assert states({key: before for key, (before, _) in delta.items() if before}) == states(
            {key: self.tree[key] for key in delta if key in self.tree}
        )
        self.tree.apply(delta)
        assert states(self.tree) == states(scan(self.root, None).tree)
        assert self.tracker.unreadable == {}

    def teardown(self):
        try:
            self.capture([])
        finally:
            self.tracker.close()
            shutil.rmtree(self.base)


@pytest.mark.parametrize("feed", FEEDS)
def test_watched_state_is_always_a_full_scan(feed):
    run_state_machine_as_test(
        lambda: WatchedFolder(FEEDS[feed](), feed in ("inotify", "watchdog", "none")),
        settings=settings(max_examples=settings().max_examples // 3, stateful_step_count=15),
    )
