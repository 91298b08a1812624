"""One hook payload, read in terms that know no vendor."""

import json
import os
from dataclasses import replace

from replay.agents.hook_contracts import CLAUDE_CODE, CODEX, Agent
from replay.agents.importers import outcomes
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call, Shell
from snapshot import paths


class Event:
    def __init__(self, agent: Agent, payload: bytes) -> None:
        self.agent = agent
        self._fields = fields = parse_object(payload.decode(errors="replace"))
        self.name = fields.text("hook_event_name")
        self.moment = agent.events.get(self.name)
        self.session_id = fields.identifier("session_id")
        self.model = fields.optional_text("model")
        self.sub_agent = fields.identifier("agent_id")
        self.call_id = fields.identifier("tool_use_id")
        """Gemini CLI gives none."""

    @property
    def workspace(self) -> str:
        cwd = self._fields.text("cwd")
        # Claude Code's `cwd` follows its shell, which may be below the project by now.
        project = os.environ.get("CLAUDE_PROJECT_DIR") if self.agent is CLAUDE_CODE else None
        return project if project and paths.is_within(cwd, project) else cwd

    @property
    def prompt(self) -> str:
        return "" if self.sub_agent else user_words(self._fields.text("prompt"))

    @property
    def final_message(self) -> str:
        return self._fields.text("last_assistant_message", "prompt_response")

    @property
    def says_all_is_done(self) -> bool:
        """Only Claude Code lists, when it stops, what goes on in the background."""
        return self._fields.get("background_tasks") == []

    @property
    def call(self) -> Call:
        tool = self._fields.text("tool_name")
        if self.agent is CODEX:  # It joins the namespace of its sub-agent tools to their names.
            tool = tool.removeprefix("collaboration")
        call = call_for(tool, self._fields.get("tool_input"), self._fields.optional_text("cwd"))
        return replace(call, agent=self.sub_agent)

    def with_result(self, call: Call) -> Call:
        response = self._fields.child("tool_response")
        text = self._fields.text("tool_response")
        if self.agent is CLAUDE_CODE:
            if self.name == "PostToolUseFailure":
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
    if session := response.identifier("backgroundTaskId"):
        return outcomes.still_running(call, output, session)
    if response.flag("interrupted"):
        return outcomes.ran(call, output, failed=True)
    return outcomes.claude_code(call, output, is_error=False)
