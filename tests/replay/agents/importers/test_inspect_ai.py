import json
import zipfile

import pytest

from replay.agents.importers import read_trajectories
from snapshot.errors import UserError
from tests.support.logs import (
    commands,
    inspect_log,
    inspect_sample,
    inspect_tool,
    openai_call,
    read_log,
    write_log,
)

ZSTANDARD = 93


def bash(command, **fields):
    return inspect_tool("bash", {"cmd": command}, **fields)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, ZSTANDARD])
def test_an_archive_reads_as_its_json_does(tmp_path, method):
    if method == ZSTANDARD:
        pytest.importorskip("zipfile_zstd")
    log = inspect_log(
        inspect_sample("a", "Go", bash("one")), inspect_sample("b", "Go", bash("two"))
    )
    with zipfile.ZipFile(tmp_path / "log.eval", "w", method) as archive:
        archive.writestr("header.json", json.dumps({"eval": log["eval"]}))
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    trajectories = read_trajectories(tmp_path / "log.eval")
    assert [(t.name, commands(t)) for t in trajectories] == [("a", ["one"]), ("b", ["two"])]
    assert trajectories == read_trajectories(write_log(tmp_path / "log.json", log))


@pytest.fixture
def chunked():
    """One sample of three events and two pooled messages, as the members of its archive."""
    messages = [{"role": "user", "content": text} for text in ("Unused", "attachment://0")]
    members = {
        "sample.json": {"id": "a", "epoch": 1, "message_refs": [[1, 2]]},
        "skeleton.json": {},
        "messages/0.json": messages,
        "events/2.json": [bash("three")],
        "events/0.json": [bash("one"), bash("attachment://1")],
        "events/uuids.json": [1, 2, 3],
        "attachments/0.json": ["Go", "two"],
    }
    return {f"samples/a_epoch_1/{name}": value for name, value in members.items()}


def read_archive(folder, members):
    with zipfile.ZipFile(folder / "log.eval", "w") as archive:
        for name, value in ({"header.json": inspect_log()} | members).items():
            archive.writestr(name, json.dumps(value))
    return read_trajectories(folder / "log.eval")


def test_a_sample_in_chunks_is_one_trajectory(tmp_path, chunked):
    (sample,) = read_archive(tmp_path, chunked)
    assert (sample.name, commands(sample), sample.gaps) == ("a", ["one", "two", "three"], ())
    assert [turn.text for turn in sample.turns] == ["Go"]


@pytest.mark.parametrize("lost", ["events/0", "events/2", "messages/0", "sample"])
def test_a_sample_that_lacks_a_chunk_is_refused(tmp_path, chunked, lost):
    del chunked[f"samples/a_epoch_1/{lost}.json"]
    with pytest.raises(UserError, match=r"lacks some of its|layout that is not known"):
        read_archive(tmp_path, chunked)


def test_a_missing_sample_is_a_gap(tmp_path):
    log = inspect_log(inspect_sample(1, "Go")) | {"results": {"completed_samples": 2}}
    assert "1 of its 2 samples" in read_log(tmp_path, log).gaps[0]


def test_a_damaged_archive_is_refused(tmp_path):
    (tmp_path / "log.eval").write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(UserError, match="cannot read the archive"):
        read_trajectories(tmp_path / "log.eval")


def test_events_give_status_attachments_and_errors(tmp_path):
    execution = {"event": "sandbox", "action": "exec", "options": {"timeout": 4}}
    sample = inspect_sample(
        1,
        "Go",
        bash("attachment://k"),
        bash("true"),
        execution | {"cmd": "bash --login -c true", "result": 0},
        execution | {"cmd": "bash --login -c 'ls x'", "result": 2},
        bash("rm a", error={"type": "approval", "message": "no"}),
        bash("sleep 9", error={"type": "timeout", "message": "late"}),
        attachments={"k": "ls x"},
        scores={"value": float("nan")},
    )
    listing, true, refused, slow = read_log(tmp_path, inspect_log(sample)).calls
    assert (listing.action.command, listing.result.exit_code, true.result.exit_code) == (
        "ls x",
        2,
        0,
    )
    assert (refused.denied, slow.action.timeout) == (True, 4)


def test_a_later_turn_counts_from_the_next_call(tmp_path):
    messages = [
        {"role": "user", "content": "First"},
        *openai_call("bash", {}, id="a"),
        {"role": "user", "content": "Second"},
        *openai_call("bash", {}, id="b"),
    ]
    sample = inspect_sample(1, "", bash("one", id="a"), bash("two", id="b"), messages=messages)
    turns = read_log(tmp_path, inspect_log(sample)).turns
    assert [(turn.text, turn.first_step) for turn in turns] == [("First", 1), ("Second", 2)]


def test_a_bridged_agents_calls_come_from_the_messages(tmp_path):
    call = {"id": "a", "function": "Bash", "arguments": {"command": "ls"}}
    sample = inspect_sample(1, "", messages=[{"role": "assistant", "tool_calls": [call]}])
    assert commands(read_log(tmp_path, inspect_log(sample))) == ["ls"]
