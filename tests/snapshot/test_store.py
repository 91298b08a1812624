import errno
import hashlib
import itertools
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from snapshot import store as store_module
from snapshot import store_files
from snapshot.errors import UserError
from snapshot.store import Store
from tests.support.trees import as_ordinary_user

FORMAT_1 = Path(__file__).with_name("store-format-1")


def digest(data):
    return hashlib.sha256(data).digest()


def noise(seed, size=200):
    return random.Random(seed).randbytes(size)


def fill(root, *blocks):
    with Store(root) as store:
        for objects in blocks:
            for data in objects:
                store.put(data)
            store.flush()


def held(root, objects):
    """Which of the objects a fresh reader gets back. It must never get anything else."""
    with Store(root) as store:
        found = [store.get(digest(data)) for data in objects]
    assert all(got in (data, None) for got, data in zip(found, objects, strict=True))
    return [data for data in found if data is not None]


def packs(root):
    return sorted(root.glob("packs/*.pack"))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data" / "store"


@pytest.fixture
def small_blocks(monkeypatch):
    """Sends every few objects through the second thread."""
    monkeypatch.setattr(store_module, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(store_module, "_BACKLOG_BYTES", 2000)


def test_gives_back_what_was_put_before_and_after_a_flush(root, small_blocks):
    objects = [b"", *map(noise, range(100)), noise(0, 5 << 20)]
    with Store(root) as store:
        assert [store.put(data) for data in objects] == list(map(digest, objects))
        assert [store.get(digest(data)) for data in objects] == objects
        assert all(store.has(digest(data)) for data in objects)
        assert store.get(digest(b"other")) is store.get(b"") is None
        assert not store.has(digest(b"other"))
    assert held(root, objects) == objects


@pytest.mark.parametrize("size", [40_000, 1 << 20, 12 << 20])
def test_an_edit_to_a_large_file_stores_little_more_than_the_edit(root, size):
    first = noise(0, size)
    second = first[: size // 2] + b"inserted" + first[size // 2 :]
    fill(root, [first])
    before = Store(root).size()
    fill(root, [second])
    assert Store(root).size() - before < min(size, 300_000)
    assert held(root, [first, second]) == [first, second]


def test_a_growing_file_costs_as_much_late_as_early(root):
    log = noise(0, 1_000_000)
    sizes = []
    for start in (100_000, 800_000):
        fill(root, [log[:start]])
        before = Store(root).size()
        fill(root, *([log[:end]] for end in range(start, start + 200_000, 4000)))
        sizes.append(Store(root).size() - before)
    assert sizes[1] < 1.5 * sizes[0]


def test_collection_keeps_the_parts_of_what_is_needed_in_whichever_pack(root, monkeypatch):
    monkeypatch.setattr(store_files, "FULL_PACK_BYTES", 1)
    old = noise(0, 3 << 20)
    new = old[: 2 << 20] + noise(1, 200_000)
    fill(root, [old], [new])
    with Store(root) as writer:  # Collection leaves the pack that it holds alone.
        assert writer.renew({packs(root)[0].name: 1})
        Store(root).collect(lambda: {digest(new)})
        assert held(root, [new]) == [new]
    Store(root).collect(lambda: {digest(new)})
    assert held(root, [old, new]) == [new]
    assert Store(root).size() < len(new) * 1.05


def test_collection_joins_the_small_blocks_that_steps_leave(root, monkeypatch):
    monkeypatch.setattr(store_module, "_MOST_SMALL_BLOCKS", 10)
    versions = [noise(0, 2000) + noise(number, 10) for number in range(11)]
    fill(root, *([version] for version in versions))
    Store(root).collect(lambda: set(map(digest, versions)))
    assert held(root, versions) == versions
    assert Store(root).size() < 2 * len(versions[0])


def test_collection_among_some_content_takes_its_own_parts_and_nothing_else(root):
    shared, secret = noise(0, 200_000), noise(1, 200_000)
    objects = [shared, shared + secret, b"of nobody's"]
    fill(root, objects)
    Store(root).collect(lambda: {digest(shared)}, among=set(map(digest, objects[:2])))
    assert held(root, objects) == [shared, b"of nobody's"]
    assert not any(secret[-50:] in pack.read_bytes() for pack in packs(root))


def test_a_large_file_with_a_lost_part_is_absent_until_it_is_put_again(root, monkeypatch):
    monkeypatch.setattr(store_files, "FULL_PACK_BYTES", 1)
    data = noise(0, 2 << 20)
    fill(root, [data])
    max(packs(root), key=lambda pack: pack.stat().st_size).unlink()
    with Store(root) as store:
        assert not store.has(digest(data)) and held(root, [data]) == []
    fill(root, [data])
    with Store(root) as store:
        assert store.has(digest(data)) and held(root, [data]) == [data]


def test_a_store_of_format_1_is_marked_only_when_it_is_written(root):
    shutil.copytree(FORMAT_1, root)
    assert held(root, [b"first\n"]) and (root / "format").read_text() == "replay-store 1\n"
    fill(root, [noise(0, 100_000)])
    assert held(root, [b"first\n"]) and (root / "format").read_text() == "replay-store 2\n"


def test_compresses_and_keeps_one_copy_in_one_pack(root):
    fill(root, [b"text " * 100_000] * 2)
    size = Store(root).size()
    assert 0 < size < 1000
    fill(root, [b"text " * 100_000])
    assert Store(root).size() == size
    fill(root, [b"more"])
    assert len(packs(root)) == 1


def test_reading_creates_nothing(root):
    with Store(root) as store:
        assert (store.get(digest(b"x")), store.size(), store.rescue()) == (None, 0, False)
        assert store.collect(set) == 0
    assert not root.parent.exists()


def test_is_private_whatever_the_umask(root):
    umask = os.umask(0)
    try:
        fill(root, [b"secret"])
    finally:
        os.umask(umask)
    for path in [root.parent, *root.parent.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


def test_an_open_reader_sees_later_flushes(root):
    with Store(root) as reader, Store(root) as writer:
        for data in (b"one", b"two"):
            assert not reader.has(writer.put(data))
            writer.flush()
            assert reader.get(digest(data)) == data


def test_format_1_always_opens():
    assert held(FORMAT_1, [b"first\n", b"second\n" * 100]) == [b"first\n", b"second\n" * 100]


def test_a_newer_format_asks_for_an_upgrade(root):
    fill(root, [b"x"])
    (root / "format").write_text("replay-store 99\n")
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        Store(root)


def test_a_file_in_place_of_the_store_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="file: Not a directory"):
        Store(tmp_path / "file")


def test_a_flipped_bit_costs_at_most_its_block_and_a_put_heals_it(root):
    objects = [noise(seed, 8) for seed in range(3)]
    fill(root, *([data] for data in objects))
    (pack,) = packs(root)
    original = pack.read_bytes()
    for at, byte in enumerate(original):
        pack.write_bytes(original[:at] + bytes([byte ^ 1 << at % 8]) + original[at + 1 :])
        assert len(held(root, objects)) >= 2
        with Store(root) as store:
            assert sum(store.has(digest(data)) for data in objects) == 2
        if at % 16 == 0:
            fill(root, objects)
            assert held(root, objects) == objects
            for other in set(packs(root)) - {pack}:
                other.unlink()


def test_a_pack_cut_anywhere_keeps_its_whole_blocks(root):
    fill(root, [b"first"])
    (pack,) = packs(root)
    first_end = pack.stat().st_size
    fill(root, [b"second"])
    for size in reversed(range(pack.stat().st_size)):
        os.truncate(pack, size)
        assert held(root, [b"first", b"second"]) == [b"first"] * (size >= first_end)


def test_strange_files_among_the_packs_do_no_harm(root):
    fill(root, [b"one"])
    (root / "format").write_bytes(b"\xff")
    (root / "packs/0.pack").mkdir()
    (root / "packs/00.pack").write_bytes(b"RPB1" * 100)
    (root / "packs/000.pack").symlink_to("absent")
    os.mkfifo(root / "packs/0000.pack")
    fill(root, [b"two", b"three"])
    Store(root).collect(lambda: {digest(b"one"), digest(b"two")})
    assert held(root, [b"one", b"two", b"three"]) == [b"one", b"two"]


def killed_at_call(number, action):
    """Runs `action` in a child that dies in its Nth change to the disk. False if it got through."""
    if (child := os.fork()) == 0:
        calls = itertools.count()

        def dying(real):
            def call(*arguments, **options):
                if next(calls) == number:
                    if real.__name__ == "pwrite":
                        real(arguments[0], arguments[1][: len(arguments[1]) // 2], arguments[2])
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(*arguments, **options)

            return call

        for name in ("pwrite", "replace", "unlink", "mkdir", "fsync"):
            setattr(os, name, dying(getattr(os, name)))
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


@pytest.mark.parametrize("work", ["create", "append", "collect"])
def test_a_kill_at_any_write_loses_nothing_finished(root, work, small_blocks):
    earlier = [] if work == "create" else [noise("kept")]
    later = list(map(noise, range(8)))

    def action():
        if work == "collect":
            Store(root).collect(lambda: set(map(digest, earlier)))
        else:
            fill(root, later)

    for number in itertools.count():
        shutil.rmtree(root, ignore_errors=True)
        fill(root, earlier and [*earlier, b"garbage"])
        killed = killed_at_call(number, action)
        assert held(root, earlier) == earlier
        fill(root, later)
        assert held(root, earlier + later) == earlier + later
        if not killed:
            break
    assert number > 4


def test_a_full_disk_is_named_and_nothing_is_lost_once_there_is_room(
    root, monkeypatch, small_blocks
):
    room, pwrite = [3000], os.pwrite

    def limited(descriptor, data, at):
        if at >= room[0]:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return pwrite(descriptor, data[: room[0] - at], at)

    monkeypatch.setattr(os, "pwrite", limited)
    accepted = []
    with Store(root) as store:
        with pytest.raises(UserError, match="No space left"):
            for seed in range(100):
                store.put(noise(seed))
                accepted.append(noise(seed))
        assert [store.get(digest(data)) for data in accepted] == accepted
        assert 0 < len(held(root, accepted)) < len(accepted)
        room[0] = 1 << 30
    assert held(root, accepted) == accepted


def test_a_read_only_store_can_be_read_and_refuses_writes(open_folder):
    def attempt():
        root = Path("store")
        fill(root, [b"one"])
        subprocess.run(["chmod", "-R", "a-w", root], check=True)
        with pytest.raises(UserError, match="Permission denied"):
            fill(root, [b"two"])
        return held(root, [b"one", b"two"])

    assert as_ordinary_user(open_folder, attempt) == [b"one"]


def test_threads_may_share_a_store(store, small_blocks):
    objects = [noise(seed % 150) for seed in range(600)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda data: store.get(store.put(data)), objects)) == objects


WRITER = """
import random, sys
from pathlib import Path
from snapshot.store import Store
root, name = Path(sys.argv[1]), sys.argv[2]
for run in range(25):
    with Store(root) as store, open(root.with_name(name + ".run"), "ab") as needs:
        store.put(random.randbytes(50))
        for text in (f"shared {run}", f"{name} {run}"):
            needs.write(store.put(text.encode()))
        store.flush()
"""


def test_writers_and_collection_at_once_lose_nothing_needed(tmp_path):
    def needed():
        listed = b"".join(path.read_bytes() for path in tmp_path.glob("*.run"))
        return {listed[at : at + 32] for at in range(0, len(listed), 32)}

    root = tmp_path / "store"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, root, name]) for name in "abc"]
    while any(writer.poll() is None for writer in writers):
        Store(root).collect(needed)
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    objects = [f"{name} {run}".encode() for name in ("shared", *"abc") for run in range(25)]
    assert held(root, objects) == objects


def test_collection_frees_the_rest_and_does_not_disturb_a_reader(root):
    fill(root, [b"kept", noise(1, 5000)], [noise(2, 5000)])
    with Store(root) as reader:
        assert reader.has(digest(b"kept"))
        assert Store(root).collect(lambda: {digest(b"kept")}) > 10_000
        assert reader.get(digest(b"kept")) == b"kept"
        assert not reader.rescue()
    assert held(root, [b"kept", noise(1, 5000), noise(2, 5000)]) == [b"kept"]
    survivors = packs(root)
    assert Store(root).collect(lambda: {digest(b"kept")}) == 0
    assert packs(root) == survivors


def test_collection_spares_what_a_live_writer_found_already_there(root):
    fill(root, [b"old"])
    with Store(root) as writer:
        writer.put(b"old")
        Store(root).collect(set)
    assert held(root, [b"old"]) == [b"old"]


def test_a_writer_stores_again_what_was_collected_since_it_opened(root):
    fill(root, [b"old"])
    with Store(root) as writer:
        assert writer.has(digest(b"old"))
        Store(root).collect(set)
        writer.put(b"old")
    assert held(root, [b"old"]) == [b"old"]


@pytest.mark.parametrize("wiped", ["..", "packs"])
def test_rescue_writes_a_deleted_store_out_again(root, monkeypatch, wiped):
    monkeypatch.setattr(store_files, "FULL_PACK_BYTES", 1)
    fill(root, [b"of an earlier run"])
    with Store(root) as store:
        store.put(b"before")
        store.flush()
        assert not store.rescue()
        shutil.rmtree((root / wiped).resolve())
        store.put(b"meanwhile")
        store.flush()
        assert store.rescue()
        assert not store.rescue()
        store.put(b"after")
    objects = [b"of an earlier run", b"before", b"meanwhile", b"after"]
    assert held(root, objects) == objects
