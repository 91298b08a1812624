"""GitHub Copilot CLI: a session's `events.jsonl`. Copilot in VS Code writes the same events."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from replay.agents.importers import edit_tools, holes, outcomes, shell_tools, sightings
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format, folder_from
from replay.agents.importers.log_file import LogFile, files_matching
from replay.agents.importers.vocabulary import Tools, call_for, delegates
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Action, Call, Input, Read, Shell, Sighting, Trajectory, Write

NAME = "copilot-cli"

_QUIET_EVENTS = re.compile(
    r"abort|(session|assistant|subagent|hook|system|permission|skill|model|mcp|user_input)\..+"
    r"|(elicitation|sampling|exit_plan_mode|external_tool|commands?|tool_search)\..+"
    r"|tool\.execution_(progress|partial_result)"
)
_EXIT = re.compile(
    r"\n?<(?:exited|command with id: \S+ exited|shellId: \S+ completed) "
    r"with exit code (-?[0-9]{1,9})>\s*\Z"
)
_RUNNING = re.compile(
    r"\n?<command (?:started in [a-z ]+ with shellId: (\S+?)"
    r"|with (?:id|shellId): (\S+) is still running[^<>]*)>\s*\Z"
)
_KEYS = {"{enter}": "\n", "{backspace}": "\x7f", "{up}": "\x1b[A", "{down}": "\x1b[B"}


def _typed(arguments: Fields) -> Action:
    keys = re.sub(r"\{\w+\}", lambda key: _KEYS.get(key[0], key[0]), arguments.text("input"))
    return Input(keys, arguments.identifier("shellId", "sessionId"))


TOOLS: Tools = {
    "create": edit_tools.write,
    "replace_string_in_file": edit_tools.edit,
    "write_bash": _typed,
    "read_bash": shell_tools.poll,
    "stop_bash": shell_tools.kill,
    # `sql` reaches only the session's own database of to-dos.
    **dict.fromkeys(("report_intent", "list_bash", "read_agent", "write_agent", "sql", "rg")),
    **dict.fromkeys(("fetch_copilot_cli_documentation", "update_todo", "show_file")),
    **dict.fromkeys(("file_search", "semantic_search", "get_errors", "manage_todo_list")),
}


def recognises(record: Fields) -> bool:
    kinds = ("session.start", "user.message", "assistant.message", "tool.execution_start")
    return record.text("type") in kinds and "data" in record


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation, seen, chain = Conversation(), Seen(), holes.Chain()
    session = _Session(conversation)
    for event in log.records:
        if seen.admit(event.text("id")):
            chain.link(event.text("id"), event.text("parentId"))
            conversation.tick(event.time("timestamp"))
            session.read(event)
    session.close()
    conversation.gaps += chain.gaps()
    yield conversation.trajectory(NAME)


class _Session:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._cwd = ""
        self._requested: dict[str, Call] = {}
        """Calls that the model asked for and that the client has not begun."""
        self._users_calls: set[str] = set()
        self._delegations: set[str] = set()
        self._lacks_output = False

    def read(self, event: Fields) -> None:
        conversation, data = self._conversation, event.child("data")
        agent = event.text("agentId") or data.text("parentToolCallId")
        if not agent:
            model = data.text("newModel", "selectedModel", "model")
            conversation.model = model or conversation.model
        match kind := event.text("type"):
            case "session.start" | "session.resume" | "session.context_changed":
                self._note_setting(data)
            case "user.message":
                is_injected = data.text("source") not in ("", "user") or agent
                if not (is_injected or data.flag("isAutopilotContinuation")):
                    conversation.say(user_words(data.text("content")))
            case "assistant.message":
                self._read_reply(data, agent)
            case "assistant.reasoning" if not agent:
                conversation.reason(data.text("content"))
            case "tool.user_requested" | "tool.execution_start" | "tool.execution_complete":
                self._read_execution(kind, data, agent)
            case "subagent.started":
                self._delegations.discard(data.text("toolCallId"))
            case "system.notification" if data.child("kind").text("type").startswith("shell_"):
                conversation.session_ended(data.child("kind").identifier("shellId"))
            case _ if not _QUIET_EVENTS.fullmatch(kind):
                conversation.unknown.add(kind, event)

    def close(self) -> None:
        self._begin_requested()
        for call_id in sorted(self._delegations):
            self._conversation.lacks_subagent(f"of {call_id}")
        if self._lacks_output:
            self._conversation.gaps.append(
                "the log lacks its commands' output: fidelity is unknown"
            )

    def _note_setting(self, data: Fields) -> None:
        conversation, context = self._conversation, data.child("context") or data
        self._cwd = context.text("cwd") or self._cwd
        conversation.workspace = conversation.workspace or self._cwd
        conversation.commit = conversation.commit or context.text("headCommit")
        conversation.session_id = conversation.session_id or data.text("sessionId")
        conversation.client_version = conversation.client_version or data.text("copilotVersion")

    def _read_reply(self, data: Fields, agent: str) -> None:
        if not agent:
            self._begin_requested()
            self._conversation.reason(data.text("reasoningText"))
            self._conversation.reply(data.text("content"))
        for request in data.children("toolRequests"):
            call = self._call(request.text("name"), request, agent)
            self._requested[request.text("toolCallId") or self._conversation.new_id()] = call

    def _read_execution(self, kind: str, data: Fields, agent: str) -> None:
        call_id = data.text("toolCallId")
        if kind == "tool.user_requested" or call_id in self._users_calls:
            self._users_calls.add(call_id)
        elif kind == "tool.execution_start":
            self._begin(call_id, self._call(data.text("toolName"), data, agent))
        else:
            self._finish(call_id, data)

    def _call(self, tool: str, holder: Fields, agent: str) -> Call:
        return replace(call_for(tool, holder.get("arguments"), self._cwd, TOOLS), agent=agent)

    def _begin_requested(self) -> None:
        """Nothing says that these did not run."""
        for call_id, call in list(self._requested.items()):
            self._begin(call_id, call)

    def _begin(self, call_id: str, call: Call) -> None:
        if self._requested.pop(call_id, None) or call_id not in self._conversation:
            self._conversation.begin(call_id, call)
            if delegates(call.tool):
                self._delegations.add(call_id)

    def _finish(self, call_id: str, data: Fields) -> None:
        if call_id in self._requested:
            self._begin(call_id, self._requested[call_id])
        self._conversation.finish(call_id, partial(_settle, data=data))
        if call := self._conversation.call(call_id):
            self._lacks_output |= call.result is None
            if call.denied:
                self._delegations.discard(call_id)


def _settle(call: Call, data: Fields) -> Call:
    result, error = data.child("result"), data.child("error")
    text = result.text("content", "text_result_for_llm") or error.text("message")
    status = error.text("code") or result.text("result_type")
    if status in ("denied", "rejected"):
        return outcomes.never_ran(call, text)
    if data.get("success") is False or status not in ("", "success"):
        return outcomes.ran(call, text, failed=True)
    if isinstance(call.action, Shell | Input):
        return settle_command(call, text) if result else call
    call = outcomes.ran(call, text, failed=False)
    match call.action:
        case Read(path) as read if call.tool == "view":
            listing, is_all = text.replace("\r\n", "\n"), sightings.shows_all(read, text)
            shown = sightings.in_listing(path, listing, r"\. ?", to_the_end=is_all)
            return sightings.with_sightings(call, shown)
        case Write(path) if call.tool == "create":  # It refuses a path that exists.
            return sightings.with_sightings(call, [Sighting(path, None)])
    return call


def settle_command(call: Call, text: str) -> Call:
    if ended := _EXIT.search(text):
        return outcomes.ran(call, text[: ended.start()], int(ended[1]))
    if running := _RUNNING.search(text):
        return outcomes.still_running(call, text[: running.start()], running[1] or running[2])
    return outcomes.ran(call, text)


def _logs() -> Iterator[Path]:
    home = folder_from("COPILOT_HOME", Path.home() / ".copilot")
    return files_matching(home, ["session-state/*/events.jsonl", "session-state/*.jsonl"])


FORMAT = Format(NAME, recognises, read, logs=_logs, companions=("rewind-snapshots/index.json",))
