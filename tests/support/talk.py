"""Hands hook events to a conversation in this process, and writes the client's log beside them."""

import json
import subprocess
from datetime import UTC, datetime

from replay import load
from replay.agents.hook_contracts import AGENTS
from replay.agents.hook_events import Event
from replay.record.hooks.conversation import LiveConversation
from replay.record.hooks.guarding import Guarding
from replay.record.identity import describe_run
from replay.record.recording import Recording


class Talk:
    def __init__(self, workspace, agent="claude-code", resume=False, name="run"):
        self.workspace, self.agent = workspace, AGENTS[agent]
        self.path, self.log = workspace.parent / name, workspace.parent / f"{name}.jsonl"
        info = None if resume else describe_run(workspace, agent)
        self.recording = Recording(self.path, info, folders=[str(workspace)])
        self.conversation = LiveConversation(self.recording, self.agent)

    def send(self, event, **fields):
        return self.conversation.take(self.event(event, **fields))

    def event(self, name, **fields):
        payload = {"hook_event_name": name, "transcript_path": str(self.log), **fields}
        return Event(self.agent, json.dumps(payload).encode())

    def tool(self, event, command, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        return self.send(event, cwd=str(self.workspace), **call | fields)

    def carry_out(self, command):
        """One whole call. Returns its step's number."""
        self.tool("PreToolUse", command)
        subprocess.run(["bash", "-c", command], cwd=self.workspace, check=True)
        return self.tool("PostToolUse", command)

    def stop(self, **fields):
        self.send("AfterAgent" if self.agent.name == "gemini-cli" else "Stop", **fields)
        return load(self.path)

    def log_record(self, kind, **fields):
        record = {"type": kind, "timestamp": datetime.now(UTC).isoformat(), **fields}
        with self.log.open("a") as log:
            print(json.dumps(record), file=log)

    def claude_logs(self, role, content, **fields):
        self.log_record(role, sessionId="s", message={"role": role, "content": content}, **fields)

    def claude_logs_call(self, command, result="", is_error=False):
        use = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        self.claude_logs("assistant", [use])
        answer = {"tool_use_id": command, "content": result, "is_error": is_error}
        self.claude_logs("user", [{"type": "tool_result", **answer}])

    def codex_logs_call(self, tool, output, **arguments):
        call = {"call_id": json.dumps(arguments), "name": tool, "arguments": json.dumps(arguments)}
        self.log_record("response_item", payload={"type": "function_call", **call})
        result = {"type": "function_call_output", "call_id": call["call_id"], "output": output}
        self.log_record("response_item", payload=result)


class GuardedTalk(Talk):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.guarding, self.calls = Guarding(self.recording, self.conversation), 0
        self._names = {moment: name for name, moment in reversed(self.agent.events.items())}

    def say(self, words):
        self.send(self._names["prompt"], prompt=words)

    def propose(self, command, tool="Bash", seconds=20, cwd=".", **fields):
        """The hook's answer. `command` may be the input of another tool."""
        self.calls += 1
        self._call = {
            "tool_name": tool,
            "tool_input": {"command": command} if tool == "Bash" else command,
            "tool_use_id": str(self.calls),
            "cwd": str(self.workspace / cwd),
        }
        event = self.event(self._names["before"], **self._call, **fields)
        answer = self.guarding.answer(event, self.conversation.take(event), seconds)
        return json.loads(answer or "{}")

    def reason(self, *arguments, **options):
        answer = self.propose(*arguments, **options)
        return answer and answer["hookSpecificOutput"]["permissionDecisionReason"]

    def let_it_run(self, instead=None):
        command = instead or self._call["tool_input"]["command"]
        subprocess.run(["bash", "-c", command], cwd=self._call["cwd"], check=True)
        self.send(self._names["after"], **self._call)


def fidelities(run):
    return [step.fidelity for step in run.steps]


def outcome(run):
    """The verdict, and each finding's cause and step."""
    report = run.report()
    return report.verdict, [(one.cause, one.step) for one in report.findings]
