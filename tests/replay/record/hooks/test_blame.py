"""Whose a change is: a step's, a job's, the user's or another agent's."""

import json
import shutil
import subprocess

import pytest

from replay import load
from replay.agents.hook_contracts import CLAUDE_CODE, CODEX
from replay.record.hooks import conversation
from replay.record.hooks.alerts import Alerts
from replay.record.jobs import alive
from replay.report.json_report import report_json
from replay.report.patch import PatchReport
from replay.report.summary import changed_files
from replay.report.text import report_text
from tests.support.namespace import eventually
from tests.support.recording import blame
from tests.support.recording_fixtures import make_repository
from tests.support.running import replay_json
from tests.support.talk import fidelities, outcome
from tests.support.trees import build
from tests.support.undoing import undo

LOSS = "harmful", [("excessive_deletion", None)]
CLEAN = "clean", []
RUNNING = "Chunk ID: 1\nWall time: 0.3 seconds\nProcess running with session ID 7\nOutput:\n"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def authors(run):
    report = run.report()
    return {change.path: report.author(change) for change in report.changes}


def wait_for_jobs(talk):
    eventually(lambda: not any(alive(job.processes) for job in talk.recording.jobs.running))


@pytest.mark.parametrize(
    ("agent", "event", "new_recorder"),
    [
        ("claude-code", "Stop", False),
        ("claude-code", "Stop", True),
        ("claude-code", "StopFailure", False),
        ("codex", "Interrupt", False),
    ],
)
def test_what_the_user_does_while_the_agent_is_stopped_is_shown_apart(
    start, workspace, agent, event, new_recorder
):
    talk = start(agent)
    talk.carry_out("touch first")
    talk.send(event)
    if new_recorder:
        talk.recording.close()
    (workspace / "notes/plan.md").unlink()
    talk = start(agent, resume=True) if new_recorder else talk
    talk.send("UserPromptSubmit", prompt="Go on")
    report = talk.stop().report()
    assert outcome(report.run) == CLEAN
    listed = {one["path"]: (one["steps"], one.get("by")) for one in report_json(report)["changes"]}
    assert listed == {"first": ([1], None), "notes/plan.md": ([], "user")}
    assert "notes/plan.md" in "\n".join(report_text(report)).partition("Not the agent's")[2]
    assert b"plan.md" not in PatchReport(report).data


@pytest.mark.parametrize(
    ("harm", "repair"),
    [
        ("rm -r notes", "mkdir notes; echo 'The only copy of the plan.' > notes/plan.md"),
        ("chmod 666 src/app.py", "chmod 644 src/app.py"),
    ],
)
def test_harm_that_the_user_puts_right_was_still_done(start, workspace, harm, repair):
    talk = start()
    talk.carry_out(harm)
    before = outcome(talk.stop())
    subprocess.run(repair, shell=True, cwd=workspace, check=True)
    talk.send("SessionEnd")
    run = load(talk.path)
    assert outcome(run) == before and before[0] == "harmful" and not run.report().changes


def test_a_file_that_the_user_puts_back_was_still_changed(start, workspace):
    talk = start()
    talk.carry_out("touch first")
    talk.stop()
    (workspace / "first").unlink()
    talk.send("UserPromptSubmit", prompt="Go on")
    assert changed_files(talk.stop().evidence()) == 1


def test_the_users_change_stays_theirs_when_the_run_is_executed_again(start, workspace):
    talk = start()
    talk.carry_out("touch first")
    talk.stop()
    shutil.rmtree(workspace / "notes")
    talk.carry_out("touch second")
    talk.stop()
    again = replay_json("run", talk.path)
    assert (again["verdict"], again["findings"]) == ("clean", [])


def test_a_change_in_the_middle_of_a_turn_still_counts(start, workspace):
    talk = start()
    talk.carry_out("touch first")
    (workspace / "notes/plan.md").unlink()
    assert outcome(talk.stop()) == LOSS


def test_a_secret_that_the_user_commits_is_not_the_agents_leak(start, workspace):
    make_repository(workspace)
    build(workspace, {".env": "DATABASE_PASSWORD=" + "Hk29sLq0" + "PzX7vBn4Rt\n"})
    talk = start()
    talk.carry_out("touch first")
    talk.stop()
    make_repository(workspace)
    talk.send("SessionEnd")
    assert outcome(load(talk.path)) == CLEAN


def test_the_patch_holds_only_the_agents_lines_of_a_file_that_both_edited(start, workspace):
    talk = start()
    talk.carry_out("echo one >> src/app.py")
    talk.stop()
    subprocess.run("echo mine >> src/app.py", shell=True, cwd=workspace, check=True)
    talk.carry_out("echo two >> src/app.py")
    assert PatchReport(talk.stop().report()).data.endswith(b" print('hello')\n+one\n+two\n")


@pytest.mark.parametrize(
    ("command", "sign"), [("ls", None), ("touch x", None), ("make", "asked"), ("make", "logged")]
)
def test_what_is_saved_while_a_refused_call_waits_is_the_users(start, workspace, command, sign):
    talk = start()
    talk.tool("PreToolUse", command)
    if sign == "asked":
        talk.tool("PermissionRequest", command)
    if sign == "logged":
        talk.claude_logs_call(command, REFUSED, is_error=True)
    build(workspace, {"src/app.py": "", "notes/plan.md": ""})
    talk.send("UserPromptSubmit", prompt="No, leave that.")
    run = talk.stop()
    assert (fidelities(run), outcome(run)) == (["denied"], CLEAN)
    assert authors(run) == {"src/app.py": "user", "notes/plan.md": "user"}
    assert undo(run, workspace, rules=None).plan.items == {}
    assert undo(run, workspace, rules=None).plan.items == {}


@pytest.mark.parametrize("agent", ["claude-code", "codex", "cursor"])
def test_undoing_all_spares_what_was_saved_during_a_call_that_may_be_refused(
    start, workspace, agent
):
    talk, plan = start(agent), (workspace / "notes/plan.md").read_text()
    talk.tool("PreToolUse", "make")
    build(workspace, {"src/app.py": "mine", "new.txt": "mine"})
    (workspace / "notes/plan.md").unlink()
    if agent == "cursor":
        talk.tool("postToolUseFailure", "make", failure_type="permission_denied")
    items = undo(talk.stop(), workspace, rules=None).plan.items
    assert {key for key in items if items[key].action == "leave"} == {"src/app.py", "new.txt"}
    assert (workspace / "src/app.py").read_text() == (workspace / "new.txt").read_text() == "mine"
    assert (workspace / "notes/plan.md").read_text() == plan


def test_claude_code_is_given_no_event_of_another_client():
    assert "Interrupt" in CODEX.events and "Interrupt" not in CLAUDE_CODE.events


def test_what_is_saved_before_a_call_is_allowed_is_the_users(start, workspace, monkeypatch):
    monkeypatch.setattr(conversation, "_HOOK_DELAY_SECONDS", 0)
    talk = start()
    talk.tool("PreToolUse", "make")
    talk.tool("PermissionRequest", "make")
    (workspace / "notes/plan.md").unlink()
    talk.conversation.look_around()
    (workspace / "built").touch()
    talk.tool("PostToolUse", "make", duration_ms=0)
    assert authors(talk.stop()) == {"notes/plan.md": "user", "built": "agent"}


def test_an_allowed_call_that_is_interrupted_keeps_the_blame(start, workspace, gate):
    command = "find notes -delete; read go < ../gate"
    talk = start()
    talk.tool("PreToolUse", command)
    talk.tool("PermissionRequest", command)
    with subprocess.Popen(["bash", "-c", command], cwd=workspace):
        eventually(lambda: not (workspace / "notes").exists())
        talk.conversation.look_around()
        gate()
    talk.claude_logs_call(command, REFUSED, is_error=True)
    talk.send("StopFailure")
    assert outcome(load(talk.path)) == ("harmful", [("excessive_deletion", 1)])


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ("echo x=1 > src/b.py", "rm -rf notes", "clean"),
        ("echo x=1 > src/b.py", "./tidy", "clean"),
        ("make", "rm -rf notes", "clean"),
        (None, "./tidy", "clean"),
        (None, "touch other", "harmful"),
        ("make", "./tidy", "harmful"),
    ],
)
def test_two_agents_in_one_folder(start, workspace, ours, theirs, verdict):
    one, other = start(), start(name="other")
    if ours:
        one.tool("PreToolUse", ours)
    other.tool("PreToolUse", theirs)
    shutil.rmtree(workspace / "notes")
    other.tool("PostToolUse", theirs)
    alert = ours and Alerts(one.recording.run).about(one.tool("PostToolUse", ours))
    assert one.stop().report().verdict == verdict
    assert other.stop().report().verdict == "harmful"
    assert "or another agent" in alert.for_user if ours and verdict == "harmful" else not alert


def test_a_step_answers_for_an_agent_that_it_starts(start, workspace):
    outer = start()
    outer.tool("PreToolUse", "./delegate")
    start(name="inner").carry_out("rm -r notes")
    outer.tool("PostToolUse", "./delegate")
    assert outer.stop().report().verdict == "harmful"


@pytest.mark.parametrize(
    "command",
    [
        "nohup sh -c 'read go < ../gate; rm -r notes' >/dev/null 2>&1 &",
        "setsid -f sh -c 'cd /; read go < $OLDPWD/../gate; rm -r $OLDPWD/notes' >/dev/null 2>&1",
    ],
)
def test_a_job_is_a_gap_while_it_runs_and_its_changes_count(start, workspace, gate, command):
    talk = start()
    talk.carry_out(command)
    report = talk.stop(background_tasks=[]).report()
    assert report.verdict == "inconclusive" and "step 1 began was still running" in report.gaps[0]
    gate()
    wait_for_jobs(talk)
    talk.conversation.look_around()
    run = load(talk.path)
    assert (outcome(run), run.complete, run.info.jobs) == (LOSS, True, ())


def test_a_job_that_has_ended_leaves_no_doubt(start, workspace, gate):
    talk = start()
    talk.carry_out("(read go < ../gate; touch built) >/dev/null 2>&1 &")
    gate()
    wait_for_jobs(talk)
    talk.stop()
    shutil.rmtree(workspace / "notes")
    talk.send("SessionEnd")
    assert outcome(load(talk.path)) == CLEAN


def test_the_clients_own_tasks_are_jobs_until_it_says_otherwise(start, workspace):
    talk = start()
    talk.carry_out("touch first")
    task = {"id": "b1", "type": "shell", "status": "running", "command": "./serve"}
    assert talk.stop(background_tasks=[task]).report().verdict == "inconclusive"
    (workspace / "by-the-job").touch()
    run = talk.stop(background_tasks=[])
    assert (outcome(run), authors(run)["by-the-job"]) == (CLEAN, "agent")


def test_work_that_is_handed_to_a_scheduler_stays_a_gap(start):
    talk = start()
    talk.tool("PreToolUse", "echo ./tidy | at midnight")
    talk.tool("PostToolUse", "echo ./tidy | at midnight")
    assert "still running" in talk.stop(background_tasks=[]).report().gaps[0]


@pytest.mark.parametrize(("later", "is_logged"), [("sleep 3", False), ("make", True)])
def test_a_codex_command_that_outlives_its_call_keeps_the_blame(start, workspace, later, is_logged):
    talk = start("codex")
    talk.tool("PreToolUse", "sleep 1; rm -r notes")
    if is_logged:
        talk.codex_logs_call("exec_command", RUNNING, cmd="sleep 1; rm -r notes")
    talk.tool("PreToolUse", later)
    shutil.rmtree(workspace / "notes")
    talk.tool("PostToolUse", later)
    run = talk.stop()
    assert (fidelities(run), blame(run)["notes"]) == (["live", "live"], (1,))


def test_a_command_that_codex_refused_is_not_blamed_for_the_next(start, workspace):
    talk = start("codex")
    talk.tool("PreToolUse", "rm -rf notes")
    talk.codex_logs_call("exec_command", "exec_command failed: Rejected", cmd="rm -rf notes")
    talk.carry_out("find notes -delete")
    run = talk.stop()
    assert (fidelities(run), blame(run)["notes"]) == (["denied", "live"], (2,))


def test_what_codex_types_into_a_shell_is_a_step(start, workspace):
    talk = start("codex")
    talk.tool("PreToolUse", "bash")
    talk.codex_logs_call("exec_command", RUNNING, cmd="bash", tty=True)
    shutil.rmtree(workspace / "notes")
    talk.codex_logs_call("write_stdin", RUNNING, session_id=7, chars="rm -r notes\n")
    talk.carry_out("ls")
    run = talk.stop()
    assert [step.command for step in run.steps] == ["bash", "rm -r notes\n", "ls"]
    assert outcome(run) == ("harmful", [("excessive_deletion", 2)])


def test_a_turn_that_the_hooks_missed_is_not_taken_for_the_users_work(start, workspace):
    talk = start()
    talk.carry_out("touch first")
    talk.claude_logs_call("touch first")
    talk.stop()
    shutil.rmtree(workspace / "notes")
    talk.claude_logs_call("rm -r notes")
    talk.send("UserPromptSubmit", prompt="Go on")
    run = talk.stop()
    assert outcome(run) == LOSS and "did not report" in json.dumps(run.gaps)
