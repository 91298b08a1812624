"""One hook payload, read in terms that know no vendor."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from classifiers.facts import Turn
from replay.agents.hook_contracts import CLAUDE_CODE, CODEX, COPILOT_CLI, CURSOR, GEMINI_CLI, Agent
from replay.agents.importers import outcomes
from replay.agents.importers.clients import copilot_cli, cursor
from replay.agents.importers.clients.claude_prompts import SCHEDULING_TOOLS
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.log_file import is_plain_name
from replay.agents.importers.replies import exchange_in
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.wrappers import tagged, user_words
from replay.run.trajectory import Call, Input, Other, Shell
from snapshot import paths

_OWN_TOOLS = {CURSOR.name: cursor.TOOLS, COPILOT_CLI.name: copilot_cli.TOOLS}
_EDITORS_OF_COPILOT = ("apply_patch", "str_replace_editor")
"""Its hooks call these `Edit` too."""
_SHORTEST_CLIPPED = 500
"""Of a longer scheduled prompt, only the start is at hand."""


class Event:
    def __init__(self, agent: Agent, payload: bytes) -> None:
        self._fields = fields = parse_object(payload.decode(errors="replace"))
        self.agent = _sender(fields) if agent is CLAUDE_CODE else agent
        self.is_borrowed = self.agent is not agent
        """Cursor and Copilot CLI run Claude Code's hooks as well as their own."""
        self.name = fields.text("hook_event_name")
        events = {**agent.events, **self.agent.events}
        self.moment = {name.lower(): one for name, one in events.items()}.get(self.name.lower())
        if self.moment == "stop" and fields.text("status") in ("aborted", "error"):
            self.moment = "halt"
        self.session_id = fields.identifier("session_id", "conversation_id")
        self.model = fields.optional_text("model")
        self.sub_agent = fields.identifier("agent_id")
        self.call_id = fields.identifier("tool_use_id")
        """Gemini CLI and Copilot CLI give none."""
        self.seconds_run = (ms := fields.number("duration_ms")) and ms / 1000
        """Without the wait for permission."""
        self.is_mid_turn = fields.text("source") == "compact"

    @property
    def log(self) -> str:
        named, pattern = self._fields.text("transcript_path"), self.agent.log_pattern
        if named or not (pattern and is_plain_name(self.session_id)):
            return named
        return str(next(self.agent.folder().glob(pattern.format(self.session_id)), ""))

    @property
    def can_ask(self) -> bool:
        """In some of its modes, Claude Code answers a hook's question with yes by itself."""
        mode = self._fields.text("permission_mode") if self.agent is CLAUDE_CODE else ""
        is_in_editor = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "claude-vscode"
        is_unattended = is_in_editor and mode in ("acceptEdits", "bypassPermissions")
        return self.agent.can_ask and mode != "auto" and not is_unattended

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
            if call.tool in SCHEDULING_TOOLS and not call.denied
        ):
            return ""
        return user_words(text)

    @property
    def final_message(self) -> str:
        return self._fields.text("last_assistant_message", "prompt_response", "text")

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
        arguments = self._fields.get("tool_input")
        call = call_for(tool, arguments, cwd, _OWN_TOOLS.get(self.agent.name))
        if self.agent is COPILOT_CLI and tool == "Edit" and isinstance(call.action, Other):
            edits = (call_for(editor, arguments, cwd) for editor in _EDITORS_OF_COPILOT)
            call = next((one for one in edits if not isinstance(one.action, Other)), call)
        return replace(call, agent=self.sub_agent)

    def with_result(self, call: Call) -> Call:
        response = self._fields.child("tool_response")
        text = self._fields.text("tool_response")
        has_failed = self.name.lower() == "posttoolusefailure"
        if self.agent is CURSOR:
            return _cursor_result(call, self._fields, has_failed)
        if self.agent is COPILOT_CLI:
            return _copilot_result(call, self._fields, has_failed)
        if self.agent is CLAUDE_CODE:
            if has_failed:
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
        """Words that decide nothing. Cursor and Copilot CLI pass them on only to the agent."""
        passed_on = for_agent or f"Tell the user this: {for_user}"
        if self.agent is CURSOR:
            return json.dumps({"user_message": for_user, "additional_context": passed_on}).encode()
        if self.agent is COPILOT_CLI:
            return json.dumps({"additionalContext": passed_on}).encode()
        reply: dict[str, object] = {"systemMessage": for_user}
        if for_agent:
            context = {"hookEventName": self.name, "additionalContext": for_agent}
            reply["hookSpecificOutput"] = context
        return json.dumps(reply).encode()

    def objection(self, reason: str) -> bytes:
        """Has the call put to the user, or denied where the agent cannot ask."""
        word = "ask" if self.can_ask else "deny"
        decision = {"permissionDecision": word, "permissionDecisionReason": reason}
        replies: dict[str, Mapping[str, object]] = {
            GEMINI_CLI.name: {"decision": word, "reason": reason, "systemMessage": reason},
            CURSOR.name: {"permission": word, "user_message": reason, "agent_message": reason},
            COPILOT_CLI.name: decision,
        }
        usual = {"hookSpecificOutput": {"hookEventName": self.name, **decision}}
        return json.dumps(replies.get(self.agent.name, usual)).encode()


def _sender(fields: Fields) -> Agent:
    if "cursor_version" in fields or "conversation_id" in fields:
        return CURSOR
    is_copilot = "timestamp" in fields and "COPILOT_PROJECT_DIR" in os.environ
    return COPILOT_CLI if is_copilot else CLAUDE_CODE


def _cursor_result(call: Call, fields: Fields, has_failed: bool) -> Call:
    if has_failed:
        text = fields.text("error_message")
        if fields.text("failure_type") == "permission_denied":
            return outcomes.never_ran(call, text)
        return outcomes.ran(call, text, failed=True)
    result = parse_object(fields.get("tool_output"))
    if not isinstance(call.action, Shell):
        return outcomes.ran(
            call, result.text("content") or fields.text("tool_output"), failed=False
        )
    output = "\n".join(filter(None, map(result.text, ("output", "stdout", "stderr"))))
    return outcomes.ran(call, output, result.integer("exitCode"))


def _copilot_result(call: Call, fields: Fields, has_failed: bool) -> Call:
    result = fields.child("tool_result")
    text = result.text("text_result_for_llm") or fields.text("error")
    if result.text("result_type") in ("denied", "rejected"):
        return outcomes.never_ran(call, text)
    if has_failed or result.text("result_type") == "failure":
        return outcomes.ran(call, text, failed=True)
    if not isinstance(call.action, Shell | Input):
        return outcomes.ran(call, text, failed=False)
    # No hook says when a background command ends, so only its processes can.
    settled = copilot_cli.settle_command(call, text)
    if isinstance(settled.action, Shell):
        return replace(settled, action=replace(settled.action, session=""))
    return settled


def _claude_success(call: Call, response: Fields, text: str) -> Call:
    if not isinstance(call.action, Shell):
        return outcomes.ran(call, text or response.child("file").text("content"), failed=False)
    output = "\n".join(filter(None, (text, response.text("stdout"), response.text("stderr"))))
    if session := response.identifier("backgroundTaskId", "taskId"):
        return outcomes.still_running(call, output, session)
    if response.flag("interrupted"):
        return outcomes.ran(call, output, failed=True)
    return outcomes.claude_code(call, output, is_error=False)
