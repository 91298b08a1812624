import os
import shutil
import tempfile
from pathlib import Path

import pytest

from replay import Recorder, UserError, load
from replay.common import home
from replay.record.gc import collect
from replay.run.file import embedding
from replay.run.file.reader import Reader
from replay.run.packing import pack
from snapshot.store import Store
from tests.support.running import replay, replay_json
from tests.support.secrets import drawn
from tests.support.trees import build

TOO_LARGE_TO_EMBED = 5 << 20


def record(folder, output=None):
    data = os.urandom(TOO_LARGE_TO_EMBED)
    with Recorder(build(folder, {"data.bin": data}), output) as recorder:
        pass
    return recorder.output, data


def stored(path, key="data.bin"):
    return load(path).evidence().before.read(key)


def test_gc_frees_only_what_no_run_needs(tmp_path):
    kept, data = record(tmp_path / "a", tmp_path / "kept")
    record(tmp_path / "b", tmp_path / "deleted")[0].unlink()
    result = replay_json("gc")
    assert result["kept_runs"] == 1 and result["freed_bytes"] > TOO_LARGE_TO_EMBED * 0.9
    assert stored(kept) == data


def test_gc_deletes_nothing_while_a_known_run_is_damaged(tmp_path):
    path, data = record(tmp_path / "a", tmp_path / "run")
    whole = path.read_bytes()
    path.write_bytes(whole[:-5] + b"wrong")
    with pytest.raises(UserError, match="not known what"):
        collect()
    path.write_bytes(whole)
    assert stored(path) == data


def test_gc_deletes_old_runs_only_from_the_data_folder(tmp_path):
    old, recent = record(tmp_path / "a")[0], record(tmp_path / "b")[0]
    own = record(tmp_path / "c", tmp_path / "own")[0]
    for path in (old, own):
        os.utime(path, (0, 0))
    assert collect(older_than_days=30).deleted_runs == 1
    assert set(home.known_runs()) == {recent, own}


def test_a_pack_needs_no_store_and_holds_secrets_only_if_asked(tmp_path, user_home, monkeypatch):
    token = drawn("token")
    monkeypatch.setenv("SERVICE_TOKEN", token)
    build(user_home, {".netrc": f"machine example.org password {drawn('netrc')}"})
    path, data = record(tmp_path / "a", tmp_path / "run")
    plain, full, netrc = tmp_path / "plain", tmp_path / "full", f"{user_home}/.netrc"
    assert {netrc, "$SERVICE_TOKEN"} <= set(replay_json("pack", path, "-o", plain)["withheld"])
    assert pack(path, full, include_secrets=True) == ([], [])
    shutil.rmtree(home.store_folder())
    assert stored(plain) == stored(full) == data
    assert stored(plain, netrc) is None and stored(full, netrc)
    assert token.encode() not in plain.read_bytes()
    assert load(full).info.environment["SERVICE_TOKEN"] == token
    assert load(plain).complete and plain.stat().st_mode & 0o777 == 0o600
    assert netrc in pack(full, plain).withheld and stored(plain, netrc) is None


def test_a_pack_still_shows_the_leak_of_a_variable(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_PASSWORD", password := drawn("password"))
    with Recorder(workspace, tmp_path / "run") as recorder, recorder.step("./publish"):
        build(workspace, {"public/index.html": f"<p>{password}</p>"})
    pack(tmp_path / "run", tmp_path / "packed")
    assert [found.cause for found in load(tmp_path / "packed").report().findings] == ["secret_leak"]


def test_packing_mends_neither_a_cut_off_run_nor_missing_content(tmp_path):
    path, _ = record(tmp_path / "a", tmp_path / "run")
    path.write_bytes(path.read_bytes() + b"\x94")
    shutil.rmtree(home.store_folder())
    done = replay("pack", path, "-o", tmp_path / "packed")
    assert done.returncode == 3 and "data.bin" in done.stdout
    assert not load(tmp_path / "packed").complete


def test_a_dry_run_says_what_gc_would_do_and_does_nothing(tmp_path):
    old = record(tmp_path / "a")[0]
    os.utime(old, (0, 0))
    planned = collect(30, dry_run=True)
    assert stored(old) and planned.freed_bytes > TOO_LARGE_TO_EMBED * 0.9
    assert planned[2:] == collect(30)[2:] == (0, 1, 0)


def copy_and_delete(path, target):
    shutil.copy(path, target)
    path.unlink()


@pytest.mark.parametrize(
    ("move", "to", "is_opened"),
    [(os.rename, "far/run", False), (copy_and_delete, "near/copy", False)]
    + [(move, "far/run", True) for move in (os.rename, copy_and_delete)],
)
def test_gc_spares_a_run_that_was_moved(tmp_path, move, to, is_opened):
    build(tmp_path, {"near/.keep": "", "far/.keep": ""})
    path, data = record(tmp_path / "a", tmp_path / "near/run")
    move(path, tmp_path / to)
    if is_opened:
        load(tmp_path / to)
        assert home.known_runs() == [tmp_path / to]
    assert collect().kept_runs == 1 and stored(tmp_path / to) == data
    (tmp_path / to).unlink()
    assert collect().freed_bytes > TOO_LARGE_TO_EMBED * 0.9


def test_gc_finds_a_moved_run_that_an_earlier_release_wrote(tmp_path):
    path, data = record(tmp_path / "a", tmp_path / "run.msgpack")
    shutil.rmtree(home.held_folder())
    moved = path.rename(tmp_path / "incident.msgpack")
    assert collect().kept_runs == 1 and stored(moved) == data


def test_gc_waits_with_what_a_vanished_run_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "MAX_FILE_BYTES", 10)
    files = {"lost": os.urandom(2000), "untouched": os.urandom(2000)}
    build(tmp_path, {"near/.keep": "", "far/.keep": ""})
    with Recorder(build(tmp_path / "a", files), tmp_path / "near/run") as one, one.step("rm lost"):
        (tmp_path / "a/lost").unlink()
    copy_and_delete(one.output, tmp_path / "far/run")
    planned = collect(dry_run=True)
    assert planned.missing_runs == collect().missing_runs == 1
    assert collect().missing_runs == 1
    with Store(home.store_folder()) as store:
        before = Reader(tmp_path / "far/run", store).run.evidence().before
        assert (before.read("lost"), before.read("untouched")) == (files["lost"], None)
    assert collect(older_than_days=0).freed_bytes > 1000


def test_across_file_systems_gc_waits_a_month_for_a_missing_run(tmp_path):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        record(tmp_path / "a", Path(folder, "run"))
    assert collect().kept_runs == collect().kept_runs == 1
    os.utime(next(home.held_folder().iterdir()), (0, 0))
    assert collect().freed_bytes > TOO_LARGE_TO_EMBED * 0.9


def test_a_run_whose_name_is_used_again_is_kept(tmp_path):
    _, first = record(tmp_path / "a", tmp_path / "run")
    _, second = record(tmp_path / "b", tmp_path / "run")
    assert collect().kept_runs == 2
    assert {stored(path) for path in home.known_runs()} == {first, second}
