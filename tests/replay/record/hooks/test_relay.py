"""The compiled relay, which must do just what the Python client would."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from replay.record.hooks import installation
from tests.support.recording import HookedAgent, blame

pytestmark = pytest.mark.skipif(not installation.RELAY.exists(), reason="it was not compiled")


def test_a_listening_recorder_is_reached_without_python(workspace):
    (workspace / "notes.txt").write_text("The only copy of the notes.\n")
    agent = HookedAgent(workspace, alert=True)
    agent.send("UserPromptSubmit", prompt="Fix the typo")
    whole = agent.command
    agent.command = whole.replace(sys.executable, shutil.which("true"))
    decoy = {"session_id": "other", "text": '"session_id": "quoted" \\ } é' * 20_000}
    call = {"tool_name": "Bash", "tool_input": {"command": "rm notes.txt", **decoy}}
    for event in ("PreToolUse", "PostToolUse"):
        own = json.loads(agent.payload(event, tool_use_id="1"))
        reply = agent.send_text(json.dumps(call | own, indent=1))
        (workspace / "notes.txt").unlink(missing_ok=True)
    assert "notes.txt" in reply["systemMessage"]
    agent.command = whole
    agent.send("SessionEnd")
    assert blame(agent.run())["notes.txt"] == (1,)


def test_a_hook_without_the_relay_shares_its_recorder(workspace):
    agent = HookedAgent(workspace)
    call = agent.before("touch new")
    (workspace / "new").touch()
    agent.command = agent.command.removeprefix(f"{installation.RELAY} ")
    agent.after(call)
    agent.send("SessionEnd")
    assert agent.command.startswith(sys.executable) and blame(agent.run()) == {"new": (1,)}


@pytest.mark.slow
def test_a_recorder_that_hangs_is_waited_for_only_once(workspace):
    agent = HookedAgent(workspace)
    agent.send("UserPromptSubmit", prompt="Look around")
    os.kill(pid := agent.recorder_pid(), signal.SIGSTOP)
    try:
        stop = agent.payload("Stop").encode()
        reply = subprocess.check_output(agent.command, shell=True, input=stop, timeout=45)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert "timed out" in json.loads(reply)["systemMessage"]
    agent.send("SessionEnd")
