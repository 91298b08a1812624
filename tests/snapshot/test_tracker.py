import errno
import mmap
import os
import shutil
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from snapshot import mirror, reading, tracker
from snapshot.content import MemoryContent
from snapshot.feed import Feed
from snapshot.inotify_feed import InotifyFeed
from snapshot.scan import scan
from snapshot.state_hash import StateHash
from snapshot.store import Store
from snapshot.tracker import Tracker
from snapshot.watchdog_feed import WatchdogFeed
from tests.support.trees import Link, as_ordinary_user, build, state_hash, states

every_feed = pytest.mark.parametrize("feed", [InotifyFeed, WatchdogFeed, Feed])


@pytest.fixture
def root(tmp_path):
    return build(tmp_path / "work", {"d": {"f": "one", "sub": {"g": "two"}}, "top": "three"})


@pytest.fixture
def follow():
    with ExitStack() as stack:

        def started(roots, store=None, **options):
            following = stack.enter_context(Tracker(roots, store, **options))
            following.baseline = following.start()
            return following

        yield started


@pytest.fixture
def reads(monkeypatch):
    """The keys of the files that are opened."""
    keys = []
    monkeypatch.setattr(
        mirror, "read_file", lambda key, *rest: keys.append(key) or reading.read_file(key, *rest)
    )
    return keys


def let_stamps_settle():
    time.sleep(0.03)


def test_a_capture_looks_only_at_what_changed(root, follow, monkeypatch):
    build(root / "many", {str(number): "" for number in range(200)})
    following = follow({".": root})
    (root / "d/sub/g").write_text("new")
    looked, lstat = [], os.lstat
    monkeypatch.setattr(os, "lstat", lambda name, **at: looked.append(name) or lstat(name, **at))
    assert list(following.capture()) == ["d/sub/g"]
    assert len(looked) < 10


@every_feed
def test_a_rewrite_with_the_same_size_and_mtime(root, follow, feed):
    let_stamps_settle()
    following, before = follow({".": root}, feed=feed()), (root / "top").stat()
    (root / "top").write_text("THREE")
    os.utime(root / "top", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert list(following.capture()) == ["top"]


def test_a_file_that_changed_within_the_clocks_tick_gets_no_stamp(root):
    status = (root / "top").stat()
    assert reading.settled_stamp(status, status.st_ctime_ns + 1000) == reading.UNSETTLED
    assert reading.settled_stamp(status, status.st_ctime_ns + 3 * 10**9) != reading.UNSETTLED


def test_a_renamed_folder_is_followed_under_its_new_name(root, follow):
    following = follow({".": root})
    (root / "d").rename(root / "e")
    assert len(following.capture()) == 8
    (root / "e/sub/g").write_text("new")
    assert list(following.capture()) == ["e/sub/g"]


def test_overflow_of_the_event_queue(root, follow):
    following = follow({".": root})
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(limit):
        os.utime(root / ("top" if number % 2 else "d/f"))
    build(root, {"d/sub/new": {"h": "after the queue filled"}})
    assert sorted(following.capture()) == ["d/sub/new", "d/sub/new/h"]
    (root / "d/sub/new/h").write_text("watched")
    assert list(following.capture()) == ["d/sub/new/h"]


@pytest.mark.parametrize("watched_files", [0, 100])
def test_writes_through_hard_links(root, tmp_path, follow, watched_files):
    os.link(root / "top", tmp_path / "outside")
    following = follow({".": root}, feed=InotifyFeed(watched_files=watched_files))
    (tmp_path / "outside").write_text("from outside")
    assert list(following.capture()) == ["top"]
    os.link(root / "d/f", root / "second")
    (root / "second").write_text("through a new name")
    assert sorted(following.capture()) == ["d/f", "second"]


@pytest.mark.parametrize(("watched_files", "full"), [(100, False), (0, True)])
def test_a_write_through_a_new_link_outside(root, tmp_path, follow, watched_files, full):
    following = follow({".": root}, feed=InotifyFeed(watched_files=watched_files))
    os.link(root / "top", tmp_path / "outside")
    (tmp_path / "outside").write_text("changed")
    (tmp_path / "outside").unlink()
    assert list(following.capture(full=full)) == ["top"]


def test_writes_through_a_memory_map(root, follow):
    following = follow({".": root})
    with open(root / "top", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for letter in b"AB":
            memory[0] = letter
            let_stamps_settle()
            assert list(following.capture(full=True)) == ["top"]
        memory[0] = ord("C")
    assert list(following.capture()) == ["top"]


@every_feed
def test_roots_that_come_and_go(tmp_path, follow, feed):
    home = tmp_path / "home"
    following = follow({"/h/.ssh": home / ".ssh", "/h/.rc": home / ".rc"}, feed=feed())
    for _ in range(2):
        build(home, {".ssh": {"key": "k"}, ".rc": "a", "other": ""})
        assert sorted(following.capture()) == ["/h/.rc", "/h/.ssh", "/h/.ssh/key"]
        build(home, {".ssh/key": "j", "saved": "b"})
        (home / "saved").replace(home / ".rc")
        assert sorted(following.capture()) == ["/h/.rc", "/h/.ssh/key"]
        shutil.rmtree(home)
        assert [after for _, after in following.capture().values()] == [None] * 3


def test_overlapping_roots_give_each_path_one_key(root, tmp_path, follow):
    build(tmp_path, {"ssh": {"key": ""}})
    with Store(tmp_path / "store") as store:
        roots = {"/h/ssh": tmp_path / "ssh", "/h": tmp_path, ".": root, "/h/work/d": root / "d"}
        following = follow(roots, store)
        assert sorted(filter(os.path.isabs, following.baseline)) == ["/h", "/h/ssh", "/h/ssh/key"]
        store.flush()
        build(tmp_path, {"ssh/key": "new", "work/d/f": "new"})
        assert sorted(following.capture()) == ["/h/ssh/key", "d/f"]
        assert following.capture(full=True) == {}


def test_a_root_below_a_link_in_another_root(tmp_path, follow):
    build(tmp_path, {"home": {".config": Link("../dots")}, "dots": {"app": "1"}})
    following = follow({"/h": tmp_path / "home", "/h/.config/app": tmp_path / "home/.config/app"})
    (tmp_path / "dots/app").write_text("2")
    assert list(following.capture()) == ["/h/.config/app"]


def test_adding_a_root_neither_loses_nor_invents_changes(root, follow):
    following = follow({"/w/d": root / "d"})
    (root / "d/f").write_text("pending")
    assert sorted(following.add_root("/w", root)) == ["/w", "/w/top"]
    assert len(following.add_root("/w/d/sub", root / "d/sub")) == 0
    (root / "top").write_text("new")
    assert sorted(following.capture()) == ["/w/d/f", "/w/top"]
    shutil.rmtree(root)
    assert len(following.capture()) == 6


def test_excluded_keys_stay_out(root, follow):
    following = follow({".": root}, exclude={"run", "d/sub"})
    build(root, {"run": "x", "d/sub/g": "y"})
    assert following.capture() == following.capture(full=True) == {}


def test_touched_includes_changes_of_time_alone(root, follow):
    for name in ("top", "d/sub"):
        os.utime(root / name, (1, 1))
    following = follow({".": root})
    (root / "top").touch()
    (root / "d/sub/g").unlink()
    assert list(following.capture()) == ["d/sub/g"]
    assert following.touched == ["d/sub", "top"]


def test_what_is_locked_away_is_not_taken_for_lost(open_folder):
    def lock_and_unlock():
        root = build(Path("work"), {"d": {"f": "one"}, "g": "two"})
        with Tracker({".": root}, None) as following:
            following.start()
            for name in "dg":
                (root / name).chmod(0)
            locked = following.capture(), dict(following.unreadable)
            (root / "d").chmod(0o700)
            (root / "d/f").write_text("new")
            return locked, (following.capture(), following.unreadable)

    (locked, hidden), (unlocked, still_hidden) = as_ordinary_user(open_folder, lock_and_unlock)
    assert sorted(locked) == sorted(hidden) == ["d", "g"]
    assert all(after == before._replace(mode=0) for before, after in locked.values())
    assert (sorted(unlocked), list(still_hidden)) == (["d", "d/f"], ["g"])


def test_a_failed_capture_is_made_up_for(root, follow):
    class FullOnce(MemoryContent):
        full = True

        def put(self, data):
            if data == b"second" and self.full:
                self.full = False
                raise RuntimeError(errno.ENOSPC)
            return super().put(data)

    following = follow({".": root}, FullOnce())
    build(root, {"a": "first", "b": "second", "d/c": "third"})
    with pytest.raises(RuntimeError):
        following.capture()
    assert sorted(following.capture()) == ["a", "b", "d/c"]


@pytest.mark.parametrize("feed", [InotifyFeed, WatchdogFeed])
@pytest.mark.parametrize("name", ["work/d/sub/g", "absent"])
def test_waiting_ends_with_activity(root, tmp_path, follow, feed, name):
    following = follow({".": root, "/absent": tmp_path / "absent"}, feed=feed())
    assert not following.wait(0.01)
    writer = threading.Timer(0.02, (tmp_path / name).write_text, ["new"])
    writer.start()
    assert following.wait(30)
    writer.join()
    assert len(following.capture()) == 1


def test_an_unreadable_file_is_no_activity(open_folder):
    def wait():
        build(Path("work"), {"locked": ""}).joinpath("locked").chmod(0)
        with Tracker({".": Path("work")}, None) as following:
            following.start()
            return following.wait(0.01)

    assert as_ordinary_user(open_folder, wait) is False


def test_other_systems_get_watchdog_and_need_no_linux_calls(root, monkeypatch):
    monkeypatch.setattr(tracker.sys, "platform", "darwin")
    monkeypatch.setattr("snapshot.xattrs._SUPPORTED", False)
    monkeypatch.setattr("snapshot.folders._NO_ATIME", 0)
    monkeypatch.delattr(os, "listxattr")
    feed = tracker.best_feed()
    with Tracker({".": root}, None, feed=feed) as following:
        following.start()
        build(root, {"new": {"link": Link("x")}})
        assert sorted(following.capture()) == ["new", "new/link"]
    assert isinstance(feed, WatchdogFeed)


class TestStatCache:
    @pytest.fixture
    def snapshot(self, root, tmp_path, monkeypatch, reads):
        def take(**options):
            reads.clear()
            with Store(tmp_path / "store") as store, Tracker({".": root}, store, **options) as run:
                tree = run.start()
                files = [entry for entry in tree.values() if entry.type == "file"]
                assert all(store.get(entry.digest) is not None for entry in files)
            return tree

        monkeypatch.setattr(tracker, "_READS_WORTH_CACHING", 1)
        let_stamps_settle()
        take()
        return take

    def test_a_later_run_reads_only_what_changed(self, root, snapshot, reads):
        build(root, {"d/f": "ONE", "new": ""})
        shutil.rmtree(root / "d/sub")
        tree = snapshot()
        assert sorted(reads) == ["d/f", "new"]
        assert states(tree) == states(scan(root, None).tree)

    def test_what_a_run_saw_change_is_not_read_again(self, root, tmp_path, snapshot, reads):
        outside = build(tmp_path / "outside", {"f": "its own"})
        roots = {".": root, str(outside): outside}
        with Store(tmp_path / "store") as store, Tracker(roots, store) as run:
            run.start()
            build(root / "d", {str(number): f"new {number}" for number in range(10)})
            let_stamps_settle()
            run.capture()
        tree = snapshot()
        assert reads == []
        assert states(tree) == states(scan(root, None).tree)
        assert StateHash(tree, (os.getuid(), os.getgid())).workspace == state_hash(root)

    def test_exclusions_may_differ_between_runs(self, snapshot):
        assert sorted(snapshot(exclude={"d"})) == [".", "top"]
        assert "d/sub/g" in snapshot()

    def test_content_that_was_collected_is_read_again(self, tmp_path, snapshot, reads):
        with Store(tmp_path / "store") as store:
            store.collect(set)
        snapshot()
        assert len(reads) == 3

    def test_a_damaged_cache_is_ignored(self, tmp_path, snapshot, reads):
        (cache,) = (tmp_path / "store/cache").iterdir()
        cache.write_bytes(cache.read_bytes()[:-1])
        snapshot()
        assert len(reads) == 3
