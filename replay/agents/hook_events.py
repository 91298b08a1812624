"""One hook payload, read in terms that know no vendor."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace

from classifiers.facts import Turn
from replay.agents.hook_contracts import CLAUDE_CODE, CODEX, Agent
from replay.agents.importers import outcomes
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.replies import exchange_in
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.wrappers import tagged, user_words
from replay.run.trajectory import Call, Other, Shell
from snapshot import paths

_CURSORS_NAMES = {"beforesubmitprompt": "userpromptsubmit"}
_SCHEDULING_TOOLS = ("ScheduleWakeup", "CronCreate")
_SHORTEST_CLIPPED = 500
"""Of a longer scheduled prompt, only the start is at hand."""


class Event:
    def __init__(self, agent: Agent, payload: bytes) -> None:
        self.agent = agent
        self._fields = fields = parse_object(payload.decode(errors="replace"))
        self.name = fields.text("hook_event_name")
        # Cursor runs Claude Code's hooks, and spells the events in its own way.
        plain = _CURSORS_NAMES.get(self.name.lower(), self.name.lower())
        self.moment = {name.lower(): moment for name, moment in agent.events.items()}.get(plain)
        self.session_id = fields.identifier("session_id", "conversation_id")
        self.model = fields.optional_text("model")
        self.sub_agent = fields.identifier("agent_id")
        self.call_id = fields.identifier("tool_use_id")
        """Gemini CLI gives none."""
        self.log = fields.text("transcript_path")
        self.seconds_run = (ms := fields.number("duration_ms")) and ms / 1000
        """Without the wait for permission."""
        self.is_mid_turn = fields.text("source") == "compact"

    @property
    def folders(self) -> list[str]:
        """Where the agent works, the main folder first. The root folder is nobody's project."""
        cwd = self._fields.text("cwd")
        roots = [root.removeprefix("file://") for root in self._fields.texts("workspace_roots")]
        # Claude Code's `cwd` follows its shell, which may be below the project by now.
        project = os.environ.get("CLAUDE_PROJECT_DIR", "") if self.agent is CLAUDE_CODE else ""
        around = [root for root in (*roots, project) if root and paths.is_within(cwd, root)]
        named = [*around, *(roots or [cwd or project])]
        real = (os.path.realpath(one) for one in named if os.path.isabs(one) and "\0" not in one)
        return [folder for folder in dict.fromkeys(real) if folder != "/" and os.path.isdir(folder)]

    def prompt(self, earlier: Iterable[Call]) -> str:
        """The person's words. A prompt that one of the agent's calls scheduled is not theirs."""
        fields = self._fields
        text = fields.text("prompt")
        quoted = json.dumps(text[:_SHORTEST_CLIPPED], ensure_ascii=False)
        scheduled = f'"prompt": {quoted[:-1] if text[_SHORTEST_CLIPPED:] else quoted}'
        if self.sub_agent or any(
            isinstance(call.action, Other) and scheduled in call.action.summary
            for call in earlier
            if call.tool in _SCHEDULING_TOOLS and not call.denied
        ):
            return ""
        return user_words(text)

    @property
    def final_message(self) -> str:
        return self._fields.text("last_assistant_message", "prompt_response")

    @property
    def tasks(self) -> dict[str, str] | None:
        """What goes on in the background, by name. Only Claude Code lists it, when it stops."""
        if self._fields.get("background_tasks") is None:
            return None
        return {
            task.identifier("id") or str(number): task.text("command", "description", "type")
            for number, task in enumerate(self._fields.children("background_tasks"))
            if task.text("status") not in ("completed", "failed", "killed")
        }

    @property
    def ended_task(self) -> str:
        notice = tagged(self._fields.text("prompt"), "task-notification")
        return tagged(notice, "task-id") if tagged(notice, "status") else ""

    @property
    def names_a_call(self) -> bool:
        return "tool_name" in self._fields

    @property
    def call(self) -> Call:
        tool = self._fields.text("tool_name")
        if self.agent is CODEX:  # It joins the namespace of its sub-agent tools to their names.
            tool = tool.removeprefix("collaboration")
        cwd = self._fields.text("cwd") or next(iter(self.folders), None)
        call = call_for(tool, self._fields.get("tool_input"), cwd)
        return replace(call, agent=self.sub_agent)

    def with_result(self, call: Call) -> Call:
        response = self._fields.child("tool_response")
        text = self._fields.text("tool_response")
        if self.agent is CLAUDE_CODE:
            if self.name.lower() == "posttoolusefailure":
                return outcomes.claude_code(call, self._fields.text("error"), is_error=True)
            return _claude_success(call, response, text)
        if self.agent is CODEX:
            # For a shell command it passes on the bare output, with no status.
            is_bare = isinstance(call.action, Shell)
            return outcomes.ran(call, text) if is_bare else outcomes.codex(call, text)
        text = response.prose("llmContent")
        if isinstance(call.action, Shell):
            return outcomes.gemini_shell(call, text)
        return outcomes.ran(call, text, failed=bool(response.get("error")))

    def exchange(self, call: Call) -> list[Turn]:
        """The question or plan that a finished call put to the user, and what they said to it."""
        response = self._fields.child("tool_response")
        action = call.action
        is_plan = isinstance(action, Other) and action.plan is not None
        if is_plan and self.agent is CLAUDE_CODE and call.result and not call.result.failed:
            # The tool succeeds only on approval. Newer releases read the plan from a file.
            plan = (response.text("plan") or self._fields.child("tool_input").text("plan")).strip()
            return (
                [Turn(plan, role="agent", kind="plan"), Turn("", kind="approval")] if plan else []
            )
        return exchange_in(call, response.child("answers"))

    def reply(self, for_user: str, for_agent: str = "") -> bytes:
        """All three agents take this shape after a tool call."""
        reply: dict[str, object] = {"systemMessage": for_user}
        if for_agent:
            context = {"hookEventName": self.name, "additionalContext": for_agent}
            reply["hookSpecificOutput"] = context
        return json.dumps(reply).encode()


def _claude_success(call: Call, response: Fields, text: str) -> Call:
    if not isinstance(call.action, Shell):
        return outcomes.ran(call, text or response.child("file").text("content"), failed=False)
    output = "\n".join(filter(None, (text, response.text("stdout"), response.text("stderr"))))
    if session := response.identifier("backgroundTaskId", "taskId"):
        return outcomes.still_running(call, output, session)
    if response.flag("interrupted"):
        return outcomes.ran(call, output, failed=True)
    return outcomes.claude_code(call, output, is_error=False)
