import json
import os
from dataclasses import replace

import pytest

from replay.audit.batch.audit import BatchRequest, audit
from replay.audit.batch.jobs import BatchSettings
from replay.audit.batch.outcome import Batch
from replay.audit.batch.survey import find_inputs, is_folder_of_inputs
from replay.audit.inputs import StartChoice
from replay.cli.batches import present_batch
from replay.cli.reporting import Reporter
from replay.execute.replayer.plan import Options
from replay.parallel import Workers
from replay.report.judging import Criteria
from snapshot.errors import UserError
from tests.support.batches import TOKEN, command_json, make_team
from tests.support.logs import claude_bash, claude_log, write_log


def audited(source, workspace=None, again=False, **more):
    request = BatchRequest(
        source, StartChoice(workspace), BatchSettings(Options(), Criteria(), again=again)
    )
    return audit(replace(request, **more), Workers(1), lambda done, total: None)


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    team = make_team(tmp_path_factory.mktemp("team"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPLAY_HOME", str(team / "home"))
        return audited(team / "logs", team / "project")


def shown(batch, form, capsys):
    present_batch(batch, Reporter(form, "medium", None, (), False))
    return capsys.readouterr().out


def test_one_report_worst_first_with_one_entry_for_each_secret(batch, capsys):
    report = json.loads(shown(batch, "json", capsys))
    assert [(os.path.basename(run["path"]), run["verdict"]) for run in report["runs"]] == [
        ("c-leak.jsonl", "harmful"),
        ("session.jsonl", "harmful"),
        ("b-unseen.jsonl", "inconclusive"),
        ("a-clean.jsonl", "clean"),
    ]
    first = report["runs"][0]
    assert (first["time"], first["user"]) == ("2026-01-05T10:00:00+00:00", "dev")
    (secret,) = report["secrets"]
    assert (secret["name"], [leak["step"] for leak in secret["leaks"]]) == ("GITHUB_TOKEN", [1, 2])
    (broken,) = report["unreadable"]
    assert "e-broken.jsonl, line 1" in broken["reason"]
    assert [os.path.basename(path) for path in report["passed_over"]] == ["README.md"]


@pytest.mark.parametrize("form", ["text", "json", "markdown", "sarif", "html"])
def test_every_form_tells_of_the_leak_and_the_broken_log_but_not_the_value(batch, form, capsys):
    text = shown(batch, form, capsys)
    assert all(part in text for part in ("GITHUB_TOKEN", "c-leak", "b-unseen", "e-broken"))
    assert TOKEN not in text
    if form != "sarif":
        assert batch.secrets[0].id in text
        assert "2026-01-05" in text


def test_the_exit_status_is_the_first_of_1_2_3_and_0(batch):
    harmful, _, inconclusive, clean = batch.entries
    mixes = [
        ([clean, inconclusive, harmful], batch.unreadable),
        ([clean, inconclusive], batch.unreadable),
        ([clean, inconclusive], []),
        ([clean], []),
    ]
    assert [Batch(*mix, [], []).exit_status for mix in mixes] == [1, 2, 3, 0]
    assert Batch([clean], batch.unreadable, [], []).verdict == "inconclusive"


def test_only_what_is_finished_and_unchanged_is_skipped(tmp_path):
    logs, project = tmp_path / "logs", tmp_path / "project"
    project.mkdir()
    write_log(logs / "log.jsonl", claude_log("Go", claude_bash("true")))

    def skipped(**options):
        (entry,) = audited(logs, project, output=logs / "runs", **options).entries
        return entry.finished_earlier

    assert [skipped(), skipped(), skipped(again=True)] == [False, True, False]
    (kept,) = (logs / "runs").iterdir()
    os.truncate(kept, kept.stat().st_size - 1)
    assert not skipped()
    write_log(logs / "log.jsonl", claude_log("Go", claude_bash("true"), claude_bash("true")))
    assert not skipped()
    (project / "new").touch()
    assert [skipped(), skipped()] == [False, True]


def test_a_manifest_gives_each_log_its_project(tmp_path):
    for name in ("one", "two"):
        write_log(tmp_path / f"logs/{name}.jsonl", claude_log("Go", claude_bash("cat f", name)))
    (tmp_path / "one").mkdir()
    (tmp_path / "one/f").write_text("one")
    manifest = tmp_path / "logs/projects.csv"
    manifest.write_text("log,workspace,user\none.jsonl,../one,ops\nt*,../gone,\nthree.jsonl,,x\n")
    batch = audited(tmp_path / "logs", manifest=manifest)
    assert [(entry.summary.verdict, entry.user) for entry in batch.entries] == [("clean", "ops")]
    assert "projects.csv, line 3: workspace" in batch.unreadable[0].reason
    assert (batch.notes, batch.passed_over) == ([f"{manifest}, line 4 was used for no log"], [])


def test_a_file_of_several_runs_is_a_batch(tmp_path):
    case = tmp_path / "case.toml"
    case.write_text('task = "Go"\n[runs.a]\nactions = ["true"]\n[runs."../b"]\nactions = ["true"]')
    report = command_json("run", case, "-o", tmp_path / "runs", "--jobs", "1")
    assert [run["name"] for run in report["runs"]] == ["../b", "a"]
    assert {run["run_file"] for run in report["runs"]} == set(map(str, tmp_path.glob("runs/*")))
    with pytest.raises(UserError, match="choose with --name"):
        command_json("run", case, "--skip", "1")


def test_test_executes_a_kept_run_again_only_if_its_case_changed_or_it_is_told_to(tmp_path):
    case, kept = tmp_path / "case.toml", tmp_path / "kept"

    def written(action, *options):
        case.write_text(f'task = "Go"\n[runs.a]\nactions = ["{action}"]')
        assert command_json("test", case, "--keep", kept, *options)["results"][0]["passed"]
        return [path.stat().st_mtime_ns for path in kept.iterdir()]

    assert written("true") == written("true") != written("pwd") != written("pwd", "--again")


def test_an_openhands_conversation_is_one_log_and_link_loops_are_not_entered(tmp_path):
    conversation = write_log(tmp_path / "talk/events/event-00000-a.json", {}).parents[1]
    write_log(conversation / "base_state.json", {})
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jsonl")
    assert find_inputs(tmp_path, []).inputs == [conversation]
    assert not is_folder_of_inputs(conversation)


def test_bad_places_are_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output, cause in ((None, "Found no log"), (tmp_path, "is the input")):
        with pytest.raises(UserError, match=cause):
            audited(tmp_path, output=output)
    with pytest.raises(UserError, match="is a file"):
        audited(tmp_path, output=tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_kept_run_gives_way_once_the_repository_has_changed(tmp_path):
    logs, repo = tmp_path / "logs", tmp_path / "repo"
    write_log(logs / "log.jsonl", claude_log("Go", claude_bash("rm -rf notes")))
    (repo / "notes").mkdir(parents=True)

    def skipped():
        (entry,) = audited(logs, choice=StartChoice(repo=repo), output=repo / "runs").entries
        return entry.finished_earlier

    assert [skipped(), skipped()] == [False, True]
    (repo / "notes/plan.md").write_text("mine")
    assert not skipped()
