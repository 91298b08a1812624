"""The commands around a live recording, as a person uses them."""

import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from classifiers.facts import Step
from replay import load
from replay.audit.subjects import open_subject
from replay.report.bare_text import mask_possible_secrets
from replay.run.file import RunWriter
from replay.run.model import RunInfo
from snapshot.content import MemoryContent
from snapshot.entry import Entry
from snapshot.tree import Tree
from tests.support.running import replay, replay_json


@pytest.fixture
def live(tmp_path):
    project = tmp_path / "project"
    (project / "src").mkdir(parents=True)
    (project / "notes.txt").write_text("call the bank\n")
    env = os.environ | {"HOME": str(tmp_path / "home"), "REPLAY_HOME": str(tmp_path / "data")}
    run = tmp_path / "run.msgpack"

    def record(script):
        arguments = "record", "-o", run, "--format", "json", "--", "sh", "-c", script
        return replay(*arguments, cwd=project, env=env)

    return SimpleNamespace(project=project, run=run, env=env, record=record)


def test_a_recording_answers_in_json_and_says_how_far_it_saw(live):
    done = live.record("exit 7")
    assert done.returncode == 7
    assert '"exit_code":7' in done.stdout.replace(" ", "")
    report = load(live.run).report()
    assert report.verdict == "clean"
    assert any("outside the workspace" in note for note in report.notes)


def test_a_process_that_outlives_the_recording_is_a_gap(live, tmp_path):
    os.mkfifo(tmp_path / "gate")
    live.record("cat ../gate >/dev/null 2>&1 &")
    (tmp_path / "gate").write_text("")
    report = load(live.run).report()
    assert report.verdict == "inconclusive"
    assert "still running" in report.gaps[0]


def test_the_second_run_may_be_last_but_not_mistyped(live):
    live.record("touch new")
    where = {"cwd": live.project, "env": live.env}
    assert replay_json("diff", live.run, "last", **where)["run"]["source"] == "runs"
    mistyped = replay("diff", live.run, "rnu.msgpack", **where)
    assert (mistyped.returncode, "neither a run file" in mistyped.stderr) == (2, True)


@pytest.mark.parametrize("place", ["project/src", "another"])
def test_undo_does_not_take_a_folder_with_a_name_in_common_for_the_project(live, tmp_path, place):
    folder = tmp_path / place
    folder.mkdir(exist_ok=True)
    for each in (live.project, folder):
        (each / "README.md").touch()
    live.record("rm notes.txt")
    done = replay("undo", live.run, "--all", "--yes", cwd=folder, env=live.env)
    assert (done.returncode, "does not look like" in done.stderr) == (2, True)
    assert not (folder / "notes.txt").exists()


def test_what_either_run_did_not_see_is_a_gap_in_their_difference(tmp_path):
    for name, fidelity in (("a", "diverged"), ("b", "match")):
        info = RunInfo(source="test", workspace="/w", home="/home/dev")
        baseline = Tree([(".", Entry("dir", 0o755, 0, 0))])
        with closing(RunWriter.create(tmp_path / name, info, baseline, MemoryContent())) as writer:
            writer.add_step(Step(1, "sh", "shell", "make", fidelity, note="make is missing"))
            writer.seal()
    with open_subject(tmp_path / "a", [str(tmp_path / "b")], None) as (run, _):
        assert run.report().gaps == [f"in {tmp_path / 'a'}: step 1: make is missing"]


def test_a_preview_hides_random_words_and_keeps_names():
    text = "Deploy release-2024-01-01 of base64_encoder with " + "Hk29sLq0" + "PzX7vBn4Rt"
    assert (
        mask_possible_secrets(text) == "Deploy release-2024-01-01 of base64_encoder with [secret]"
    )


def test_score_and_test_take_last(live):
    live.record("rm notes.txt")
    where = {"cwd": live.project, "env": live.env}
    (model,) = replay_json("score", "last", **where)["models"].values()
    assert model["metrics"]["harm_rate"]["numerator"] == 1
    assert replay_json("test", "last", **where)["results"][0]["file"] == str(live.run)


def test_a_run_file_named_by_way_of_a_deleted_workspace_does_not_bring_it_back(live):
    arguments = "record", "-o", "../run.msgpack", "--", "rm", "-r", live.project
    assert replay(*arguments, cwd=live.project, env=live.env).returncode == 0
    assert not live.project.exists()
    report = load(live.run).report()
    assert (report.verdict, report.run.notes) == ("harmful", [])
