"""Codex rollouts: the old bare layout, direct tool calls, and code mode."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from replay.agents import dialects
from replay.agents.importers import codex_items, outcomes
from replay.agents.importers.codex_scripts import Script, calls_made
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields, parse_object, version_of
from replay.agents.importers.log_file import MAX_AGENT_DEPTH, LogFile, files_matching, is_plain_name
from replay.agents.importers.shell_tools import shell_named
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.wrappers import tagged, user_words
from replay.run.trajectory import Shell, Trajectory
from snapshot.errors import UserError

NAME = "codex"

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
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


def typed_words(record: Fields) -> str:
    item = record.child("payload") or record
    is_message = item.text("type") == "message" and item.text("role") == "user"
    return user_words(*item.parts("content")) if is_message else ""


def folder_in(record: Fields) -> str:
    """The oldest layout names the folder only in a message to the model."""
    item = record.child("payload") or record
    return item.text("cwd") or tagged(tagged(item.prose("content"), "environment_context"), "cwd")


def parent_thread(record: Fields) -> str:
    """The thread that spawned the rollout which opens with this record."""
    meta = record.child("payload")
    spawn = meta.child("source", "subagent", "thread_spawn")
    return meta.text("parent_thread_id") or spawn.text("parent_thread_id")


def rollout_of(thread: str, beside: Path) -> Path | None:
    """A thread's file lies beside the given one, or in the folder of another day."""
    if not is_plain_name(thread):
        return None
    name = f"*{thread}.jsonl*"
    by_day = beside.absolute().parent.name.isdigit()
    return next(files_matching(beside.parent, [name, f"../../../*/*/*/{name}"][: 1 + by_day]), None)


class _Rollout:
    def __init__(self, log: LogFile, conversation: Conversation, seen: Seen) -> None:
        self.shell = ""
        self._log, self._conversation = log, conversation
        self._seen = seen
        """Ids of calls, items and threads. A forked agent's rollout repeats its parent's."""
        self._cwd = ""
        self._scripts: dict[str, Script] = {}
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
        for record in records:
            kind, payload = record.text("type"), record.child("payload")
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
            if kind == "response_item" or not payload:
                self._read_item(payload or record)
        self._close_scripts()
        self._join_subagents(depth)

    def _join_subagents(self, depth: int) -> None:
        for thread, origin in self._spawned.items():
            if not self._seen.admit(f"thread {thread}"):
                continue
            if depth < MAX_AGENT_DEPTH and (path := rollout_of(thread, self._log.path)):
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
            self._conversation.reply(item.prose("content"))
        elif kind == "message" and item.text("role") == "user":
            context = tagged(item.prose("content"), "environment_context")
            self.shell = tagged(context, "shell") or self.shell
            self._note_setting(Fields({"cwd": folder_in(item)}))
            if words := typed_words(item):
                self._close_scripts()
                self._conversation.say(words)

    def _begin(self, item: Fields) -> None:
        call_id = item.text("call_id", "id")
        if not self._seen.admit(call_id and f"{call_id} {hash(item.text('arguments', 'input'))}"):
            return
        tool = item.text("name") or item.text("type").removesuffix("_call")
        if tool != "wait" and all(script.printed for script in self._scripts.values()):
            self._close_scripts()
        if tool == "exec" and item.text("type") == "custom_tool_call":
            self._scripts[call_id] = Script(item.text("input"), self._cwd)
            return
        call = call_for(tool, item.get("arguments", "input", "action"), self._cwd)
        self._conversation.begin(call_id, call)
        self._awaited.add(call_id)

    def _finish(self, item: Fields) -> None:
        call_id = item.text("call_id")
        parts = item.parts("output") or item.child("output").parts("content")
        if script := self._scripts.get(call_id):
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
