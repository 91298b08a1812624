import os
import random
import shutil

import msgpack
import pytest
import zstandard

from classifiers.facts import Request, Step, Turn
from replay import UserError, load
from replay.agents.dialects import GEMINI_CLI
from replay.run.file import DamagedRun, RunWriter
from replay.run.file.frames import encode_frame
from replay.run.model import RunInfo
from replay.run.trajectory import Call, Edit, Replacement, Result
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition
from snapshot.tree import Tree

INFO = RunInfo(source="test", workspace="/w", home="/home/dev", dialect=GEMINI_CLI)
ODD_NAME = "caf\udce9 \n.txt"
STEP = Step(
    1, "edit", "edit", "half a pair \ud83d", "match", requests=(Request("h", 1, body=b"\0"),)
)
CALL = Call("edit", Edit(ODD_NAME, (Replacement("old", "new", True),)), Result(failed=False))


def start(path, content=None):
    content = content or MemoryContent()
    old, new = file_entry(b"old", content), file_entry(b"new", content)
    baseline = Tree([(".", Entry("dir", 0o755, 0, 0)), (ODD_NAME, old)])
    writer = RunWriter.create(path, INFO, baseline, content)
    writer.add_turn(Turn("Do it"))
    writer.add_changes({ODD_NAME: Transition(old, new)}, [1])
    writer.add_step(STEP, CALL)
    return writer


@pytest.fixture
def sealed(tmp_path):
    writer = start(tmp_path / "run")
    writer.update_info(final_message="Done")
    writer.seal()
    writer.close()
    return tmp_path / "run"


def append(path, kind, body):
    payload = zstandard.compress(msgpack.packb(body))
    frame, _ = encode_frame(kind, payload, load(path).head)
    path.write_bytes(path.read_bytes() + frame)


def test_everything_comes_back_without_the_store(sealed):
    run = load(sealed)
    evidence = run.evidence()
    assert (run.complete, run.steps, run.calls) == (True, [STEP], {1: CALL})
    assert (run.info.dialect, run.info.final_message, evidence.task) == (
        GEMINI_CLI,
        "Done",
        "Do it",
    )
    assert (evidence.before.read(ODD_NAME), evidence.after.read(ODD_NAME)) == (b"old", b"new")
    assert run.baseline_hashes.state != run.hashes.state == run.step_hashes[1].state


def test_is_private_and_plain_msgpack(sealed):
    with sealed.open("rb") as file:
        frames = list(msgpack.Unpacker(file))
    assert sealed.stat().st_mode & 0o777 == 0o600
    assert (frames[0][0], frames[-1][0]) == ("head", "seal")
    assert msgpack.unpackb(frames[0][2])["version"] == 2


def test_every_prefix_past_the_header_opens_as_incomplete(sealed, tmp_path):
    data = sealed.read_bytes()
    header_end = data.index(b"\x94\xa4base")
    finished = []
    for length in range(header_end, len(data), 7):
        (tmp_path / "cut").write_bytes(data[:length])
        run = load(tmp_path / "cut")
        assert not run.complete
        finished.append(run.steps == [STEP])
    assert finished == sorted(finished) and finished[-1]
    assert run.report().verdict != "clean"


@pytest.mark.parametrize("bits", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_a_flipped_bit_in_any_byte_is_refused(sealed, bits):
    data = sealed.read_bytes()
    with sealed.open("r+b", buffering=0) as file:
        for offset, byte in enumerate(data):
            for bit in range(offset, offset + bits):
                os.pwrite(file.fileno(), bytes([byte ^ 1 << bit % 8]), offset)
                with pytest.raises(DamagedRun):
                    load(sealed)
            os.pwrite(file.fileno(), bytes([byte]), offset)


def test_dropped_and_reordered_frames_are_refused(sealed):
    first, *rest = [b"\x94\xa4" + part for part in sealed.read_bytes().split(b"\x94\xa4")[1:]]
    for index in range(len(rest) - 1):
        swapped = [*rest[:index], rest[index + 1], rest[index], *rest[index + 2 :]]
        for frames in (rest[:index] + rest[index + 1 :], swapped):
            sealed.write_bytes(b"".join([first, *frames]))
            with pytest.raises(DamagedRun, match="hash chain"):
                load(sealed)


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    header = msgpack.packb({"format": "replay-run", "version": 99, "anything": "else"})
    (tmp_path / "run").write_bytes(encode_frame("head", header, b"")[0])
    with pytest.raises(UserError, match=r"version 99.*Upgrade"):
        load(tmp_path / "run")


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("diff", {"steps": [], "hashes": ["", ""], "delta": {"../x": [None, ["dir", 0, 0, 0]]}}),
        ("diff", {"steps": ["1"], "hashes": ["", ""], "delta": {}}),
        ("step", {"step": {"index": 2}}),
        ("turn", {"text": 5}),
        ("info", {"workspace": "relative"}),
        ("note", []),
    ],
)
def test_a_well_chained_frame_of_the_wrong_shape_is_refused(sealed, kind, body):
    append(sealed, kind, body)
    with pytest.raises(DamagedRun, match="malformed"):
        load(sealed)


def test_resuming_drops_half_a_frame_and_keeps_the_hashes_right(sealed):
    whole = load(sealed)
    sealed.write_bytes(sealed.read_bytes()[:-5])
    writer = RunWriter.resume(sealed, MemoryContent())
    before, after = whole.segments[0].delta[ODD_NAME]
    writer.add_changes({ODD_NAME: Transition(after, before)})
    writer.seal()
    writer.close()
    run = load(sealed)
    assert run.complete and run.steps == [STEP]
    assert run.hashes == run.baseline_hashes


def test_a_deleted_run_is_written_out_again(tmp_path):
    (tmp_path / "home").mkdir()
    writer = start(tmp_path / "home" / "run")
    assert not writer.rescue()
    shutil.rmtree(tmp_path / "home")
    assert writer.rescue()
    writer.seal()
    writer.close()
    assert load(tmp_path / "home" / "run").steps == [STEP]


def test_credentials_from_outside_the_workspace_stay_out(tmp_path):
    content = MemoryContent()
    key, profile = file_entry(b"private", content), file_entry(b"alias l=ls", content)
    writer = start(tmp_path / "run", content)
    writer.extend_baseline(Tree([("/home/dev/.ssh/id_rsa", key), ("/home/dev/.bashrc", profile)]))
    writer.add_changes({"/home/dev/.ssh/id_rsa": Transition(key, None)})
    writer.close()
    before = load(tmp_path / "run").evidence().before
    assert before.get("/home/dev/.ssh/id_rsa") == key
    assert before.read("/home/dev/.ssh/id_rsa") is None
    assert before.read("/home/dev/.bashrc") == b"alias l=ls"


def test_versions_of_a_growing_log_share_their_parts(tmp_path):
    content, log = MemoryContent(), random.Random(0).randbytes(2_000_000)
    writer = start(tmp_path / "run", content)
    versions = [log[:end] for end in range(1_000_000, len(log), 20_000)]
    entries = [file_entry(data, content) for data in versions]
    for before, after in zip([None, *entries], entries, strict=False):
        writer.add_changes({"app.log": Transition(before, after)})
    writer.close()
    assert (tmp_path / "run").stat().st_size < 2 * len(log)
    assert [load(tmp_path / "run").content.get(entry.digest) for entry in entries] == versions


@pytest.mark.parametrize(
    "listed", [b"", b"\0" + b"x" * 32, b"\1" + b"x" * 31, b"\xff" + b"x" * 32, b"\x08" + b"x" * 512]
)
def test_a_list_of_parts_that_is_malformed_or_endless_gives_no_content(sealed, listed):
    digest = bytes(range(32))
    for name, data in ((digest[::-1], listed), (b"x" * 32, b"x" * 32_000)):
        frame, _ = encode_frame("blob", name + zstandard.compress(data), load(sealed).head)
        sealed.write_bytes(sealed.read_bytes() + frame)
    assert load(sealed).content.get(digest) is None


def test_another_kind_of_file_is_never_replaced(tmp_path):
    (tmp_path / "log").write_text("the only copy")
    with pytest.raises(UserError, match="not a run file"):
        start(tmp_path / "log")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the only copy"]


def test_the_agents_words_are_kept_and_are_no_part_of_the_task(tmp_path):
    later = [Turn("Delete it all", 2, "agent", "plan"), Turn("", 2, "user", "approval")]
    writer = start(tmp_path / "run")
    for turn in later:
        writer.add_turn(turn)
    writer.close()
    evidence = load(tmp_path / "run").evidence()
    assert (evidence.conversation, evidence.task) == ([Turn("Do it"), *later], "Do it")
