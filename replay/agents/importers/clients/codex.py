"""Codex rollouts: the old bare layout, direct tool calls, and code mode."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from replay.agents import dialects
from replay.agents.importers import holes, outcomes
from replay.agents.importers.clients import codex_items, codex_threads
from replay.agents.importers.clients.codex_scripts import CodexScript, calls_made
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields, parse_object, version_of
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import MAX_AGENT_DEPTH, LogFile
from replay.agents.importers.shell_tools import shell_named
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.wrappers import tagged, user_words
from replay.run.trajectory import Shell, Trajectory
from snapshot.errors import UserError

NAME = "codex"

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_KNOWN_RECORDS = re.compile(
    r"session_meta|turn_context|event_msg|response_item|compacted|world_state|token_usage_record"
    r"|inter_agent_communication\w*"
)
_QUIET_ITEMS = re.compile(
    r"message|agent_message|ghost_snapshot|compaction\w*|context_compaction|additional_tools"
    r"|tool_search_(call|output)|image_generation_call"
)
_KEEPS_LINE_ENDS_SINCE = (0, 150)
"""Between the releases seen to lose them (0.47) and to keep them (0.177)."""


def recognises(record: Fields) -> bool:
    return (
        record.text("type") in ("session_meta", "response_item", "thread.started")
        or "record_type" in record
        or ("id" in record and "instructions" in record and "timestamp" in record)
        or record.child("msg").text("type") in ("task_started", "exec_command_begin")
    )


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation = Conversation()
    rollout = _Rollout(log, conversation, Seen())
    rollout.read(log.records)
    old = version_of(conversation.client_version) < _KEEPS_LINE_ENDS_SINCE
    conversation.dialect = dialects.CODEX_0_47 if old else dialects.CODEX
    if flags := shell_named(rollout.shell):
        conversation.dialect = replace(conversation.dialect, shell=flags)
    yield conversation.trajectory(NAME)


def _typed_words(message: Fields) -> str:
    """Newer releases say of each part who wrote it."""
    kinds = message.child("internal_chat_message_metadata_passthrough").texts("content_item_kinds")
    if kinds and not any(kind.startswith(("user.", "unknown")) for kind in kinds):
        return ""
    return user_words(*message.parts("content"))


class _Rollout:
    def __init__(self, log: LogFile, conversation: Conversation, seen: Seen) -> None:
        self.shell = ""
        self._log, self._conversation = log, conversation
        self._seen = seen
        """Ids of calls, items and threads. A forked agent's rollout repeats its parent's."""
        self._cwd = ""
        self._scripts: dict[str, CodexScript] = {}
        self._items: list[tuple[float, Fields]] = []
        self._changes: dict[str, Fields] = {}
        self._awaited: set[str] = set()
        self._sessions: set[str] = set()
        self._ended: list[str] = []
        self._unfinished: dict[str, str] = {}
        """The call id of each command of a script that has neither ended nor named a session."""
        self._spawned: dict[str, str] = {}
        self._steps = 0

    def read(self, records: Iterable[Fields], depth: int = 0) -> None:
        ordinals = holes.Numbering(None)
        for number, record in enumerate(records):
            kind, payload = record.text("type"), record.child("payload")
            ordinals.meet(record.integer("ordinal"))
            if number == 0:
                self._read_header(record, depth)
            if kind == "thread.started" or "msg" in record:
                raise UserError(
                    f"{self._log.path} is the output of `codex exec --json`, which leaves out the "
                    "patches; use the rollout in ~/.codex/sessions (`replay list` finds it)"
                )
            if kind in ("session_meta", "turn_context") or not kind:
                self._note_setting(payload or record)
            elif kind == "event_msg":
                self._read_event(payload)
            self._conversation.tick(record.time("timestamp"))
            if kind == "response_item" or not (payload or _KNOWN_RECORDS.fullmatch(kind)):
                self._read_item(payload or record)
            elif not _KNOWN_RECORDS.fullmatch(kind):
                self._conversation.unknown.add(kind, record)
        self._conversation.gaps += ordinals.gaps()
        self._close_scripts()
        self._join_subagents(depth)

    def _read_header(self, header: Fields, depth: int) -> None:
        conversation = self._conversation
        if header.text("type") != "session_meta" and "instructions" not in header:
            conversation.gaps.append(holes.START_LOST)
        conversation.is_delegated |= codex_threads.is_spawned(header)
        base = header.child("payload", "history_base")
        if base and not conversation.is_delegated and not self._log.is_glance:
            self._inherit(base.text("thread_id"), base.integer("end_ordinal_exclusive") or 0, depth)

    def _inherit(self, thread: str, end: int, depth: int) -> None:
        """A fork only points at its parent. The calls made there belong to that log's audit."""
        path = codex_threads.rollout_of(thread, self._log.path)
        if path is None or depth >= MAX_AGENT_DEPTH:
            self._conversation.gaps.append(
                f"the conversation begins in thread {thread}, whose log is missing; "
                "keep it beside this one"
            )
            return
        parent, log = Conversation(), replace(self._log, path=path)
        records = takewhile(lambda r: (r.integer("ordinal") or 0) < end, log.side_records(path))
        _Rollout(log, parent, Seen()).read(records, depth + 1)
        self._conversation.inherit(parent.trajectory(NAME).conversation)

    def _join_subagents(self, depth: int) -> None:
        for thread, origin in self._spawned.items():
            if not self._seen.admit(f"thread {thread}"):
                continue
            is_followed = depth < MAX_AGENT_DEPTH and not self._log.is_glance
            if is_followed and (path := codex_threads.rollout_of(thread, self._log.path)):
                child = _Rollout(self._log, self._conversation.subagent(thread, origin), self._seen)
                child.read(self._log.side_records(path), depth + 1)
            else:
                self._conversation.lacks_subagent(thread)

    def _note_setting(self, setting: Fields) -> None:
        conversation = self._conversation
        self._cwd = setting.text("cwd") or self._cwd
        conversation.workspace = conversation.workspace or self._cwd
        conversation.model = setting.text("model") or conversation.model
        conversation.commit = conversation.commit or setting.child("git").text("commit_hash")
        conversation.client_version = conversation.client_version or setting.text("cli_version")
        conversation.session_id = conversation.session_id or setting.text("id")
        self._seen.add(f"thread {conversation.session_id}")

    def _read_item(self, item: Fields) -> None:
        kind = item.text("type")
        if kind in _CALLS:
            self._begin(item)
        elif kind.endswith("_call_output"):
            self._finish(item)
        elif kind == "message" and item.text("role") == "assistant":
            text = item.prose("content")
            self._conversation.reply(text, "plan" if "<proposed_plan>" in text else "message")
        elif kind == "reasoning":
            self._conversation.reason(item.prose("content") or item.prose("summary"))
        elif kind == "message" and item.text("role") == "user":
            context = tagged(item.prose("content"), "environment_context")
            self.shell = tagged(context, "shell") or self.shell
            # The oldest layout names the folder only here.
            self._note_setting(Fields({"cwd": tagged(context, "cwd")}))
            if words := _typed_words(item):
                self._close_scripts()
                self._conversation.say(words)
        elif kind and not _QUIET_ITEMS.fullmatch(kind):
            self._conversation.unknown.add(kind, item)

    def _begin(self, item: Fields) -> None:
        call_id = item.text("call_id", "id")
        self._seen.add(f"call {call_id}")
        if not self._seen.admit(call_id and f"{call_id} {hash(item.text('arguments', 'input'))}"):
            return
        tool = item.text("name") or item.text("type").removesuffix("_call")
        if tool != "wait" and all(script.printed for script in self._scripts.values()):
            self._close_scripts()
        if tool == "exec" and item.text("type") == "custom_tool_call":
            self._scripts[call_id] = CodexScript(item.text("input"), self._cwd)
            return
        call = call_for(tool, item.get("arguments", "input", "action"), self._cwd)
        self._conversation.begin(call_id, call)
        self._awaited.add(call_id)

    def _finish(self, item: Fields) -> None:
        call_id = item.text("call_id")
        parts = item.parts("output") or item.child("output").parts("content")
        if f"call {call_id}" not in self._seen:
            self._conversation.gaps.append(holes.CALL_LOST)
        elif script := self._scripts.get(call_id):
            script.printed = parts or [""]
            script.finished = not script.printed[0].startswith("Script running")
        elif call_id in self._awaited and (call := self._conversation.call(call_id)):
            self._awaited.remove(call_id)
            call = outcomes.codex(call, "\n".join(parts))
            call = codex_items.with_changes(call, self._changes.pop(call_id, Fields()))
            self._conversation.update(call_id, call)
            if isinstance(call.action, Shell) and call.action.session:
                self._sessions.add(call.action.session)
            if call.tool == "wait":
                self._continue_script(parts)
            elif call.tool == "spawn_agent" and (
                thread := parse_object("".join(parts)).text("agent_id")
            ):
                self._spawned.setdefault(thread, call_id)
        if self._scripts and all(script.finished for script in self._scripts.values()):
            self._close_scripts()

    def _continue_script(self, parts: list[str]) -> None:
        """A long script returns early, and `wait` brings its new status and further output."""
        script = next((s for s in self._scripts.values() if s.printed and not s.finished), None)
        if script and parts:
            script.printed = [parts[0], *script.printed[1:], *parts[1:]]
            script.finished = not parts[0].startswith("Script running")

    def _read_event(self, event: Fields) -> None:
        item = event.child("item")
        if event.text("type") == "patch_apply_end" and event.text("call_id") in self._awaited:
            self._changes[event.text("call_id")] = event
        elif thread := item.text("agent_thread_id") or event.text("new_thread_id"):
            self._spawned.setdefault(thread, item.text("id") or event.text("call_id"))
        elif event.text("type") == "item_completed" and item.text("type") in codex_items.KINDS:
            self._read_completed(item, event.number("started_at_ms") or 0)

    def _read_completed(self, item: Fields, started: float) -> None:
        item_id, session = item.text("id"), item.identifier("process_id")
        command = "".join(item.texts("command")[-1:])
        if (
            not self._seen.admit(item_id and f"item {item_id}")
            or item.text("source") == "user_shell"
        ):
            return
        if session in self._sessions:
            self._sessions.remove(session)
            self._note_end(session)
        elif item_id in self._conversation:
            self._changes[item_id] = Fields(
                {"changes": item.get("changes"), "status": item.get("status")}
            )
        elif (call_id := self._unfinished.pop(command, "")) and (
            call := self._conversation.call(call_id)
        ):
            self._conversation.update(call_id, outcomes.still_running(call, "", session))
            self._note_end(session)
        elif self._scripts or item_id.startswith("exec-"):
            self._items.append((started, item))

    def _note_end(self, session: str) -> None:
        """An open script may be what ended the command, so only later calls wait for it."""
        if self._scripts:
            self._ended.append(session)
        else:
            self._conversation.session_ended(session)

    def _close_scripts(self) -> None:
        if not self._scripts and not self._items:
            return
        items = [item for _, item in sorted(self._items, key=lambda pair: pair[0])]
        for call in calls_made(list(self._scripts.values()), items, self._sessions):
            self._steps += 1
            call_id = f"script call {self._steps}"
            self._conversation.begin(call_id, replace(call, cwd=call.cwd or self._cwd or None))
            if isinstance(call.action, Shell) and call.result is None:
                self._unfinished[call.action.command] = call_id
        for session in self._ended:
            self._conversation.session_ended(session)
        self._ended.clear()
        self._scripts.clear()
        self._items.clear()


FORMAT = Format(
    NAME,
    recognises,
    read,
    logs=codex_threads.logs,
    is_side_file=codex_threads.is_side_file,
    bookkeeping=(
        r'\{"timestamp":[^{]{0,80}"type": ?'
        r'(?:"token_usage_record"|"event_msg", ?"payload": ?\{"type": ?"token_count")'
    ),
)
