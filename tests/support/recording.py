"""Drives the installed hooks as an agent would."""

import json
import subprocess
from pathlib import Path

from replay import load
from replay.agents.hook_contracts import AGENTS
from replay.common import home
from replay.hooks.client import Address
from replay.record.hooks.installation import hook_command
from tests.support.namespace import eventually


def blame(run):
    """Each changed path, with the steps that it is put down to."""
    return {change.path: change.steps for change in run.evidence().changes}


def wait_for_recorders_to_leave():
    eventually(lambda: not any(home.live_folder().glob("*.lock")))


class HookedAgent:
    """Sends each event through the very command that `hooks install` writes."""

    def __init__(self, workspace, name="claude-code", session="one", **options):
        self.workspace, self.session = workspace, session
        self.command = hook_command(AGENTS[name], **options)
        self.address = Address.of_conversation(str(home.data_folder()), name, session)
        self._calls = 0

    def payload(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.workspace), "hook_event_name": event}
        return json.dumps(payload | fields)

    def send(self, event, **fields):
        return self.send_text(self.payload(event, **fields))

    def send_text(self, text):
        done = subprocess.run(self.command, shell=True, input=text, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def before(self, command):
        self._calls += 1
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = f"call-{self._calls}"
        self.send("PreToolUse", **call)
        return call

    def after(self, call):
        return self.send("PostToolUse", **call, tool_response={"stdout": ""})

    def run(self):
        return load(Path(self.address.run))

    def recorder_pid(self):
        return int(Path(self.address.lock).read_text())
