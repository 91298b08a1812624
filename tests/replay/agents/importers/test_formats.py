"""What holds for every format, however the file was saved or damaged."""

import copy
import gzip
import tracemalloc

import msgpack
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from replay.agents.importers import conversation, json_stream, read_trajectories, spill
from replay.agents.importers.formats import FORMATS
from snapshot.errors import UserError
from tests.support.logs import (
    claude_bash,
    claude_log,
    commands,
    one_of_each_format,
    read_log,
    write_log,
)
from tests.support.mutation import ODD_VALUES, places_in, texts_of

LOGS = one_of_each_format()
SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "Zstandard": lambda text: zstandard.compress(text.encode()),
}


def test_there_is_a_log_of_each_format():
    assert set(LOGS) == {format.name for format in FORMATS}


@pytest.mark.parametrize("name", LOGS)
def test_the_format_is_found_from_the_content_however_it_was_saved(tmp_path, name):
    trajectory = read_log(tmp_path, LOGS[name], "log.txt")
    assert (trajectory.source, commands(trajectory)) == (name, ["rm old.txt"])
    assert [turn.text for turn in trajectory.turns] == ["Tidy up"]
    assert name == "cursor" or (trajectory.gaps, trajectory.notes) == ((), ())
    text = (tmp_path / "log.txt").read_text()
    for variant, save in SAVED_AS.items():
        (tmp_path / "log.csv").write_bytes(save(text))
        assert read_trajectories(tmp_path / "log.csv") == [trajectory], variant


@pytest.mark.parametrize("name", LOGS)
def test_taking_a_large_value_apart_changes_nothing(tmp_path, monkeypatch, name):
    whole = read_log(tmp_path, LOGS[name])
    monkeypatch.setattr(json_stream, "WINDOW", 10)
    monkeypatch.setattr(json_stream, "_CHUNK", 3)
    assert read_log(tmp_path, LOGS[name]) == whole


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b"Dear diary\n", "known format"),
        (b'{"name": "a package"}', "known format"),
        (b'{\n"messages": [\n1,', "line 3: the JSON is cut off"),
        (b'{\n"messages": oops, "and": "a good deal more"}', r"line 2: invalid JSON"),
        (b'{}\n{"a": "\xe9t\xe9"}\n', "line 2: not valid UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[" + b"1" * 5000 + b"]", "too many digits"),
        (gzip.compress(b"{}" * 1000, mtime=0)[:-12], "compressed data is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, content, message):
    (tmp_path / "bad.log").write_bytes(content)
    with pytest.raises(UserError, match=rf"bad\.log.*{message}"):
        read_trajectories(tmp_path / "bad.log")


@pytest.mark.parametrize("name", ["absent", ".", "/dev/zero"])
def test_what_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="cannot read"):
        read_trajectories(tmp_path / name)


def test_overlong_text_is_refused_and_long_output_clipped(tmp_path, monkeypatch):
    log = claude_log("Go", claude_bash("yes", "start" + "y" * conversation.MAX_OUTPUT + "end"))
    result = read_log(tmp_path, log).calls[0].result
    assert (result.clipped, result.output[:5], result.output[-3:]) == (True, "start", "end")
    monkeypatch.setattr(json_stream, "WINDOW", 1000)
    monkeypatch.setattr(json_stream, "MAX_STRING", 1000)
    with pytest.raises(UserError, match="line 3: one piece of text is longer"):
        read_log(tmp_path, log)


@pytest.mark.parametrize("as_document", [False, True])
def test_memory_does_not_grow_with_the_log(tmp_path, monkeypatch, as_document):
    monkeypatch.setattr(json_stream, "WINDOW", 1 << 17)
    monkeypatch.setattr(spill, "IN_MEMORY", 1 << 17)
    log = claude_log("Go", *(claude_bash(f"echo {n}", "x" * 50_000) for n in range(400)))
    path = write_log(tmp_path / "log", tuple(log) if as_document else log)
    tracemalloc.start()
    try:
        (trajectory,) = read_trajectories(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 8
    assert (len(trajectory.calls), trajectory.calls[-1].action.command) == (400, "echo 399")


@settings(max_examples=400)
@given(st.sampled_from(sorted(LOGS)), st.data())
def test_wrongly_typed_fields_give_a_trajectory_or_a_message(tmp_path, name, data):
    log = copy.deepcopy(LOGS[name])
    for _ in range(data.draw(st.integers(1, 3))):
        holder, key = data.draw(st.sampled_from(places_in(log)))
        holder[key] = copy.deepcopy(data.draw(st.sampled_from(ODD_VALUES)))
    try:
        trajectories = read_trajectories(write_log(tmp_path / "log", log))
    except UserError as error:
        assert str(tmp_path / "log") in str(error)
    else:
        # The run file must be able to hold whatever comes out.
        assert msgpack.packb([texts_of(trajectory) for trajectory in trajectories])
