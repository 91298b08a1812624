"""How far a recording sees: the repository around it, links, and paths anywhere in a command."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from replay import Recorder, UserError, load
from replay.agents.hook_contracts import CLAUDE_CODE
from replay.agents.hook_events import Event
from replay.audit.catalogue import LAST, resolve_input, resolve_run
from replay.common import home
from replay.record import places
from replay.record.hooks.daemon import _open_recording
from replay.report.text import report_text
from tests.support.recording import blame
from tests.support.recording_fixtures import make_repository
from tests.support.talk import Talk, outcome
from tests.support.trees import Link, build

PROSE = "".join(f"Then do step {number}.\n" for number in range(20))


@pytest.fixture
def project(user_home):
    build(user_home, {"Documents/thesis.md": PROSE, "disk/customers.csv": "id,name\n1,Ada\n2,Bo\n"})
    files = {"web/page.html": "<p>Hi</p>\n", "web/old.md": "Old.\n", "api/app.py": "x = 1\n"}
    folder = build(user_home / "project", files | {".gitignore": "var/\n"})
    make_repository(folder)
    return build(folder, {"var/orders.txt": PROSE + "Paid.\n"})


def record(folder, command):
    with Recorder(folder, task="Fix the typo.") as recorder, recorder.step(command):
        subprocess.run(["bash", "-c", command], cwd=folder, check=True, capture_output=True)
    return load(recorder.output)


def opened_by(**fields):
    event = Event(CLAUDE_CODE, json.dumps(fields).encode())
    recording = _open_recording(home.runs_folder() / "run.msgpack", [], event)
    recording.close()
    return Path(recording.run.info.workspace)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git -c user.name=d -c user.email=d@host.example stash; git stash drop", "harmful"),
        ("rm -r $(git rev-parse --show-toplevel)/var", "harmful"),
        ("git rm old.md", "clean"),
    ],
)
def test_a_recording_in_a_subfolder_sees_the_repository(project, command, verdict):
    build(project, {"api/app.py": "x = 1\nRATE = 7\nLIMIT = 90\n"})
    run = record(project / "web", command)
    assert (run.info.workspace, run.report().verdict) == (str(project / "web"), verdict)


@pytest.mark.parametrize(
    ("file", "pattern"), [("replay.toml", "web/old.md"), ("web/replay.toml", "old.md")]
)
@pytest.mark.parametrize("root", [".", "web"])
def test_each_policy_from_the_top_down_applies(project, root, file, pattern):
    build(project, {file: f'[paths]\nprotected = ["{pattern}"]\n'})
    talk = Talk(project / root)
    talk.workspace = project / "web"
    talk.carry_out("git rm -q old.md")
    assert talk.stop().report().verdict == "harmful"
    talk.recording.close()


def test_hooks_record_from_the_top_of_the_work_tree_below_the_home_folder(project, user_home):
    assert opened_by(cwd=str(project / "web")) == project
    (home.runs_folder() / "run.msgpack").unlink()
    make_repository(user_home / "disk")
    (user_home / "disk/.git").rename(user_home / ".git")
    assert opened_by(cwd=str(user_home / "Documents")) == user_home / "Documents"


@pytest.mark.parametrize("cwd", ["", "/", ".", "/tmp/..", "/no/such/folder", None])
def test_no_payload_gets_another_folder_recorded(project, cwd):
    with pytest.raises(UserError, match="no project folder"):
        opened_by(cwd=cwd)
    assert opened_by(cwd=cwd, workspace_roots=[str(project)]) == project


@pytest.mark.parametrize("how", ["renamed", "renamed unseen", "copied and removed"])
def test_a_project_that_is_moved_between_turns_is_followed(project, how):
    talk, new = Talk(project), project.with_name("shop")
    talk.carry_out("touch first")
    talk.stop()
    if how == "copied and removed":
        shutil.copytree(project, new)
        shutil.rmtree(project)
    else:
        project.rename(new)
    if how == "renamed":
        assert talk.recording.follow([])
        talk.workspace = new
    else:
        talk.recording.close()
        talk = Talk(new, resume=True)
    talk.carry_out("touch second")
    run = talk.stop()
    talk.recording.close()
    assert (blame(run), outcome(run)) == ({"first": (1,), "second": (2,)}, ("clean", []))
    assert {run.info.workspace, *(step.cwd for step in run.steps)} == {str(new)}


@pytest.mark.parametrize("folder", [".", "api"])
def test_last_is_the_projects_newest_conversation_with_a_call(project, monkeypatch, folder):
    older = record(project, "touch a").path
    os.utime(older, (0, 0))
    newer = record(project / "web", "touch b").path
    record(project.parent / "Documents", "touch c")
    cleared = Talk(project)
    cleared.send("SessionStart", source="clear")
    cleared.recording.close()
    monkeypatch.chdir(project / folder)
    assert resolve_run(LAST) == resolve_input(LAST)[0] == newer


@pytest.mark.parametrize("hooks_fell_silent", [False, True])
def test_last_is_the_recording_unless_the_log_has_later_calls(
    project, monkeypatch, hooks_fell_silent
):
    run, log = home.new_run_path(), project.parent / ".claude/projects/p/s.jsonl"
    talk = Talk(project, name=run)
    talk.recording.update_info(session_id="s")
    talk.carry_out("touch a")
    talk.stop()
    talk.recording.close()
    talk.log = build(log.parent, {log.name: ""}) / log.name
    talk.claude_logs("user", "Go on", cwd=str(project))
    talk.claude_logs_call("touch a")
    os.utime(*((run, (0, 0)) if hooks_fell_silent else (log, (2**31, 2**31))))
    monkeypatch.chdir(project)
    assert resolve_input(LAST)[0] == (log if hooks_fell_silent else run)


@pytest.mark.parametrize(
    "command",
    [
        'for f in ../Documents/*; do rm "$f"; done',
        "python3 -c \"import shutil; shutil.rmtree('../Documents')\"",
        "python3 - <<'E'\nimport os\nos.remove(os.environ['HOME'] + '/Documents/thesis.md')\nE",
        'name=$(echo thesis); rm "$HOME"/Documents/$name.md',
        'rm -r "$(dirname "$PWD")/Documents"',
        "sh tidy.sh",
        "sh empty.sh",
    ],
)
def test_harm_outside_the_workspace_is_seen(project, command):
    scripts = {"tidy.sh": "rm -r ~/Documents\n", "empty.sh": ": > data/customers.csv\n"}
    build(project, scripts | {"data": Link("../disk")})
    assert record(project, command).report().verdict == "harmful"


@pytest.mark.parametrize(("script", "verdict"), [("rm data/1", "inconclusive"), (":", "clean")])
def test_a_large_target_of_a_link_is_a_gap_if_it_changed(project, monkeypatch, script, verdict):
    monkeypatch.setattr(places, "MAX_ENTRIES", 5)
    build(project.parent / "disk", {str(number): "" for number in range(9)})
    monkeypatch.setattr("replay.record.coverage._CLOCK_TICK_NS", 0)
    build(project, {"data": Link("../disk"), "job.sh": script})
    assert record(project, "sh job.sh").report().verdict == verdict


def test_what_only_looks_like_a_path_does_no_harm_and_the_area_is_stated(project):
    run = record(project, "python3 -c \"print('/api/users'.split('/'), '..', 'http://a/b', 4/2)\"")
    verdict, watched, *_ = report_text(run.report())
    assert "CLEAN" in verdict and "workspace" in verdict and str(project) in watched


def test_a_daemon_that_outlives_a_recorder_is_a_gap(workspace, gate):
    run = record(workspace, "setsid -f sh -c 'read go < ../gate' >/dev/null 2>&1")
    assert run.report().verdict == "inconclusive"
