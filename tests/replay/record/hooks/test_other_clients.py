"""Cursor and Copilot CLI, with the payloads of their hook references."""

import json
import subprocess

import pytest

from replay.agents.hook_contracts import AGENTS
from replay.agents.hook_events import Event
from replay.common import home
from replay.record.hooks import installation
from replay.record.hooks.health import installed_hooks, problems
from replay.run.trajectory import Patch
from tests.support.recording import HookedAgent, blame, wait_for_recorders_to_leave
from tests.support.running import replay
from tests.support.talk import fidelities, outcome

FILES = {"cursor": ".cursor/hooks.json", "copilot-cli": ".copilot/hooks/replay.json"}


def install(name):
    agent = AGENTS[name]
    return installation.install(agent, agent.settings_path(), installation.hook_command(agent))


@pytest.mark.parametrize(("name", "key"), [("cursor", "command"), ("copilot-cli", "bash")])
def test_the_settings_have_the_clients_own_shape(name, key, user_home):
    assert install(name) and not install(name)
    file = user_home / FILES[name]
    settings = json.loads(file.read_text())
    assert (settings["version"], list(settings["hooks"])) == (1, list(AGENTS[name].events))
    assert all(f"client.py {name} " in hook[key] for (hook,) in settings["hooks"].values())
    (hook,) = installed_hooks([])
    assert (hook.agent.name, list(problems(hook))) == (name, [])
    assert installation.remove(file) and not file.exists()


def test_cursors_other_hooks_stay_also_after_an_edit(user_home):
    file = user_home / FILES["cursor"]
    file.parent.mkdir()
    file.write_text('{"version": 1, "hooks": {"stop": [{"command": "./mine.sh"}]}}')
    install("cursor")
    file.write_text(file.read_text().replace("mine.sh", "ours.sh"))
    installation.remove(file)
    assert file.read_text() == '{"version": 1, "hooks": {"stop": [{"command": "./ours.sh"}]}}'


def test_uninstall_removes_both(user_home, workspace):
    install("cursor")
    assert replay("hooks", "install", "copilot", "--project", cwd=workspace).returncode == 0
    shared = workspace / ".github/hooks/replay.json"
    assert "replay hooks send copilot-cli" in shared.read_text()
    assert replay("uninstall", "--yes", cwd=workspace).returncode == 0
    assert not shared.exists() and not (user_home / FILES["cursor"]).exists()


def test_a_conversation_in_cursor(start, workspace):
    talk = start("cursor")
    roots = {"workspace_roots": [str(workspace)]}
    talk.send("beforeSubmitPrompt", prompt="Tidy the build folder.", **roots)
    refused = {"tool_name": "Shell", "tool_input": {"command": "git clean -f"}, "tool_use_id": "a"}
    talk.send("preToolUse", **refused, **roots)
    talk.send("postToolUseFailure", **refused, failure_type="permission_denied", **roots)
    shell = {"tool_name": "Shell", "tool_use_id": "b\nc", "cwd": ""}
    shell["tool_input"] = {"command": "rm app.o", "working_directory": f"{workspace}/build"}
    talk.send("preToolUse", **shell, **roots)
    (workspace / "build/app.o").unlink()
    talk.send("postToolUse", **shell, tool_output='{"exitCode": 0, "stdout": "gone"}', **roots)
    delete = {"tool_name": "Delete", "tool_input": {"file_path": "notes/plan.md"}}
    talk.send("preToolUse", **delete, **roots)
    (workspace / "notes/plan.md").unlink()
    talk.send("postToolUse", **delete, **roots)
    talk.send("afterAgentResponse", text="It is tidy.")
    run = talk.stop(status="completed")
    assert fidelities(run) == ["denied", "live", "live"]
    step = run.steps[1]
    assert (step.cwd, step.exit_code, step.output) == (f"{workspace}/build", 0, "gone")
    assert blame(run) == {"build/app.o": (2,), "notes/plan.md": (3,)}
    assert outcome(run) == ("harmful", [("excessive_deletion", 3)])
    assert run.info.final_message == "It is tidy."


def test_cursors_task_is_read_from_its_transcript_where_no_hook_gives_it(start, user_home):
    log = user_home / ".cursor/projects/p/agent-transcripts/s1/s1.jsonl"
    log.parent.mkdir(parents=True)
    said = [{"type": "text", "text": "<user_query>\nList the files.\n</user_query>"}]
    log.write_text(json.dumps({"role": "user", "message": {"content": said}}) + "\n")
    talk = start("cursor")
    talk.tool("preToolUse", "ls", conversation_id="s1", transcript_path=None)
    assert [turn.text for turn in talk.recording.run.turns] == ["List the files."]


def test_copilots_results(start):
    talk = start("copilot-cli")
    for command, text in [
        ("false", "no\n<exited with exit code 1>"),
        ("true", "<command started in background with shellId: 3>"),
    ]:
        result = {"result_type": "success", "text_result_for_llm": text}
        talk.tool("PreToolUse", command, tool_use_id=None)
        talk.tool("PostToolUse", command, tool_use_id=None, tool_result=result)
    run = talk.stop()
    assert [(step.exit_code, step.output) for step in run.steps] == [(1, "no"), (None, "")]
    assert outcome(run) == ("clean", [])


def test_copilot_calls_a_patch_an_edit():
    patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch\n"
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": patch}
    assert Event(AGENTS["copilot-cli"], json.dumps(payload).encode()).call.action == Patch(patch)


@pytest.mark.parametrize("names", [["claude-code", "cursor"], ["claude-code"]])
def test_cursor_is_recorded_once_whichever_hooks_it_fires(names, workspace):
    hooks = [HookedAgent(workspace, name) for name in names if install(name)]
    call = {"tool_name": "Shell", "tool_input": {"command": "touch new"}, "tool_use_id": "a"}
    for event in ("preToolUse", "postToolUse", "stop", "sessionEnd"):
        for hook in hooks:
            hook.send(event, conversation_id="one", cursor_version="3.5.17", **call)
        subprocess.run(["touch", "new"], cwd=workspace, check=True)
    wait_for_recorders_to_leave()
    assert len(home.known_runs()) == 1
    run = hooks[-1].run()
    assert (run.info.source, blame(run), len(run.steps)) == ("cursor", {"new": (1,)}, 1)
