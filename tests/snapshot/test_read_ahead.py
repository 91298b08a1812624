import itertools
import os

import psutil

from snapshot import read_ahead
from snapshot.content import MemoryContent
from snapshot.scan import scan
from snapshot.tracker import Tracker
from tests.support.trees import build


def test_it_goes_on_from_where_the_scan_is_and_names_only_plain_files(tmp_path):
    build(tmp_path, dict.fromkeys(["top", "a/done", "b/one", "b/c/two", "hr/pay", "z/last"], ""))
    os.mkfifo(tmp_path / "b/pipe")
    (tmp_path / "b/link").symlink_to(tmp_path / "a")
    entries = read_ahead._entries(str(tmp_path), "b/one", {"hr"})
    assert [name for _, name in entries if name] == ["one", "two", "last"]


def test_a_cold_scan_gives_the_same_tree_and_leaves_no_process(tmp_path, monkeypatch):
    root = build(tmp_path / "work", {f"d{n % 9}/f{n}": str(n) for n in range(400)})
    monkeypatch.setattr(read_ahead, "_fetched_bytes", itertools.count(step=1 << 20).__next__)
    earlier, helpers = set(psutil.Process().children()), set()

    class Watching(MemoryContent):
        def put(self, data):
            if data == b"8":
                helpers.update(set(psutil.Process().children()) - earlier)
            return super().put(data)

    monkeypatch.setattr("snapshot.mirror.STRIDE", 16)
    with Tracker({".": root}, Watching()) as tracker:
        assert tracker.start() == scan(root, None).tree
    assert [helper.is_running() for helper in helpers] == [False]
