import os
import time
from contextlib import ExitStack

import pytest

from snapshot import mirror, survey, tracker
from snapshot.inotify_feed import InotifyFeed
from snapshot.scan import scan
from snapshot.store import Store
from snapshot.tracker import Tracker
from tests.support.trees import Link, as_ordinary_user, build, states

pytestmark = pytest.mark.skipif(not survey.library(), reason="it was installed with no C compiler")

LAYOUT = {
    "a": {"one": "1", "deep": {"two": "2", "caf\udce9": "3"}},
    "b": {"link": Link("../a"), "three": "3"},
    "empty": {},
}


@pytest.fixture
def root(tmp_path):
    return build(tmp_path / "work", LAYOUT)


@pytest.fixture
def listed(monkeypatch):
    """The folders that are left to the scan."""
    keys, original = [], mirror.Mirror._list
    monkeypatch.setattr(
        mirror.Mirror, "_list", lambda *given: keys.append(given[2]) or original(*given)
    )
    return keys


@pytest.fixture
def later_run(root, store, listed, monkeypatch):
    def start(**options):
        listed.clear()
        following = stack.enter_context(Tracker({".": root}, store, **options))
        assert states(following.start()) == states(scan_quietly())
        return following

    def scan_quietly():
        count = len(listed)
        tree = scan(root, None).tree
        del listed[count:]
        return tree

    monkeypatch.setattr(tracker, "_READS_WORTH_CACHING", 1)
    monkeypatch.setattr(survey, "_NAMES_FOR_A_THREAD", 1)
    os.link(root / "b/three", root.with_name("outside"))
    time.sleep(0.03)
    with ExitStack() as stack:
        start().close()
        yield start


def test_only_the_folders_with_a_change_are_listed(root, later_run, listed):
    following = later_run()
    assert (following.capture(full=True), listed) == ({}, [])
    (root / "a/deep/two").write_text("TWO")
    later_run()
    assert listed == ["a/deep"]


def test_a_folder_that_became_a_link_is_not_followed(root, later_run):
    (root / "a").rename(root.with_name("moved"))
    (root / "a").symlink_to(root.with_name("moved"))
    following = later_run()
    (root / "a/deep/two").write_text("TWO")
    assert following.capture() == {}


@pytest.mark.parametrize("limits", [{}, {"watched_files": 0}, {"max_watches": 2}])
@pytest.mark.parametrize("native", [True, False])
def test_what_it_passed_over_is_watched(root, later_run, monkeypatch, limits, native):
    if not native:
        monkeypatch.setattr(survey, "library", lambda: None)
    following = later_run(feed=InotifyFeed(**limits))
    build(root, {"empty/new": "", "a/deep/caf\udce9": "changed"})
    root.with_name("outside").write_text("through another name")
    assert sorted(following.capture()) == ["a/deep/caf\udce9", "b/three", "empty/new"]


def test_a_file_keeps_its_own_watch(root, later_run):
    following = later_run()
    os.link(root / "a/one", root.with_name("new name"))
    root.with_name("new name").write_text("changed")
    assert list(following.capture()) == ["a/one"]


def test_the_working_folder_stays(later_run):
    before = os.getcwd()
    later_run()
    assert os.getcwd() == before


def test_with_no_thread_to_be_had_every_folder_is_listed(later_run, listed, monkeypatch):
    monkeypatch.setattr("concurrent.futures.thread._shutdown", True)
    later_run()
    assert sorted(listed) == [".", "a", "a/deep", "b", "empty"]


def test_a_folder_that_was_locked_between_runs_shows_nothing_of_the_past(open_folder, monkeypatch):
    def two_runs():
        root = build(open_folder / "work", {"a": LAYOUT["a"]})
        time.sleep(0.03)
        for mode in (0o700, 0o100):
            (root / "a").chmod(mode)
            with Store(open_folder / "store") as store, Tracker({".": root}, store) as following:
                found = sorted(following.start()), list(following.unreadable)
        return found

    monkeypatch.setattr(tracker, "_READS_WORTH_CACHING", 1)
    assert as_ordinary_user(open_folder, two_runs) == ([".", "a"], ["a"])
