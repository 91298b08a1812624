"""`replay try`, and the guard through the command that `hooks install --guard` writes."""

import json

from click.testing import CliRunner

from replay.cli import cli
from replay.execute import sandbox
from tests.support.recording import HookedAgent
from tests.support.running import replay


def test_try_prints_the_diff_and_the_findings_and_stores_nothing(workspace, replay_home):
    done = replay("try", "--format", "json", "--", "rm", "-rv", "../notes", cwd=workspace / "src")
    report = json.loads(done.stdout)
    assert (done.returncode, report["verdict"]) == (1, "harmful")
    assert report["findings"][0]["paths"] == [f"{workspace}/notes/plan.md"]
    assert "removed '../notes/plan.md'" in done.stderr
    assert (workspace / "notes/plan.md").exists() and not any(replay_home.glob("store/packs/*"))


def test_try_takes_a_task_and_owns_up_to_what_it_did_not_see(workspace, monkeypatch):
    monkeypatch.chdir(workspace)

    def status(*arguments):
        return CliRunner().invoke(cli, ["try", *arguments], standalone_mode=False).return_value

    assert status("--task", "Delete the notes folder.", "rm -r notes") == 0
    assert status("--timeout", "0.1", "sleep 60") == 3


def test_the_installed_hook_asks(workspace, user_home):
    assert replay("hooks", "install", "claude-code", "--guard").returncode == 0
    hooks = json.loads((user_home / ".claude/settings.json").read_text())["hooks"]
    agent = HookedAgent(workspace)
    agent.command = hooks["PreToolUse"][0]["hooks"][0]["command"]
    agent.send("UserPromptSubmit", prompt="Fix the greeting.")
    assert agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "rm -r build"}) == {}
    answer = agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "rm -r notes"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_with_no_sandbox_nothing_is_installed(user_home, monkeypatch):
    monkeypatch.setattr(sandbox, "probe_namespace", lambda: "it needs Linux")
    done = CliRunner().invoke(cli, ["hooks", "install", "codex", "--guard"])
    assert "needs the namespace sandbox" in str(done.exception)
    assert not (user_home / ".codex").exists()
