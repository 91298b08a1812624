"""OpenHands: V0 event lists and `output.jsonl` in their several shapes, and V1 SDK events."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from replay.agents import dialects
from replay.agents.importers import edit_tools, holes, outcomes, sightings
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields, as_list, objects_in
from replay.agents.importers.format import Format, folder_from
from replay.agents.importers.log_file import LogFile, files_matching
from replay.agents.importers.spill import Spill
from replay.agents.importers.vocabulary import call_for, closing_words, delegates
from replay.agents.importers.wrappers import tagged, task_in_template, user_words
from replay.run.trajectory import Call, Edit, Input, LineEdit, Other, Read, Shell, Trajectory

NAME = "openhands"

_STATE_FILE = "base_state.json"

_FILES_GLANCED_AT = 20
_NO_TOOL = ("message", "system", "null", "recall", "change_agent_state", "condensation")
_NO_EFFECT = ("condensation_request", "reject", "add_task", "modify_task")
_QUIET_EVENTS = re.compile(r"MessageEvent|SystemPromptEvent|(Pause|Token|Condensation)\w*")
_PROMPT = re.compile(
    r"\n?(\[Python Interpreter: .*\]\n)?[\w-]{1,32}@[\w.-]{1,64}:(.{0,300}) [#$] \Z"
)


def recognises(record: Fields) -> bool:
    if "agent" in record and "persistence_dir" in record:
        return True
    return _is_event(record) or any(map(_is_event, _history(record, limit=3)))


def read(log: LogFile) -> Iterator[Trajectory]:
    spill = Spill()
    for record in log.records:
        conversation = Conversation(spill)
        if "history" in record:
            instance = record.child("instance")
            conversation.name = record.identifier("instance_id") or record.child(
                "issue"
            ).identifier("number")
            conversation.commit = instance.text("base_commit") or record.text("base_commit")
            conversation.model = record.child("metadata", "llm_config").text("model")
            yield _Events(conversation).read(_history(record))
        elif "persistence_dir" in record:
            conversation.session_id = record.text("id")
            conversation.workspace = record.child("workspace").text("working_dir")
            conversation.model = record.child("agent", "llm").text("model")
            files = _event_files(log.path.parent)[: _FILES_GLANCED_AT if log.is_glance else None]
            conversation.gaps += _missing_files(files)
            yield _Events(conversation).read(chain.from_iterable(map(log.side_records, files)))
        elif _is_event(record):
            if log.path.name.startswith("event-"):
                conversation.gaps += _missing_files(_event_files(log.path.parent))
            yield _Events(conversation).read(chain([record], log.records))
        else:
            log.unknown.add(record.text("type", "kind"), record)


def _event_files(folder: Path) -> list[Path]:
    """The SDK keeps each event of a conversation in a file of its own."""
    files = files_matching(folder, ["events/event-*.json", "event-*.json"])
    return sorted(files, key=lambda path: (len(path.name.split("-")[1]), path.name))


def _missing_files(files: list[Path]) -> Iterator[str]:
    numbers = holes.Numbering(0)
    for path in files:
        numbers.meet(Fields({"number": path.name.split("-")[1]}).integer("number"))
    return numbers.gaps()


def _is_event(record: Fields) -> bool:
    if record.text("kind").endswith("Event"):
        return "source" in record
    is_typed = bool(record.text("action", "observation"))
    return is_typed and any(key in record for key in ("args", "extras", "wait_for_response"))


def _history(record: Fields, limit: int | None = None) -> Iterator[Fields]:
    """Runs of 2024 pair each action with its observation in a list."""
    for entry in record.values("history")[:limit]:
        yield from objects_in(as_list(entry) or [entry])


class _Events:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        conversation.dialect = dialects.OPENHANDS
        self._latest = ""
        self._event_ids = {""}
        self._first_folder = ""
        self._cwd = ""

    def read(self, events: Iterable[Fields]) -> Trajectory:
        for number, event in enumerate(events):
            self._conversation.tick(event.time("timestamp"))
            self._event_ids.add(event.identifier("id"))
            if "kind" in event:
                self._conversation.dialect = dialects.OPENHANDS_SDK
                self._read_sdk_event(event)
            elif event.text("action"):
                self._read_action(event, event.identifier("id") or f"event {number}")
            elif event.text("observation") not in ("", "null", "agent_state_changed", "recall"):
                # Old events are flat, and have no ids: they answer the latest action.
                details = event.child("extras") or event
                cause = event.identifier("cause") or self._latest
                self._finish(cause, event.text("observation"), event.text("content"), details)
            elif "observation" not in event:
                self._conversation.unknown.add(event.text("type"), event)
        self._conversation.workspace = self._conversation.workspace or self._first_folder
        return self._conversation.trajectory(NAME)

    def _say(self, *parts: str) -> None:
        text = "\n".join(parts)
        folder = tagged(text, "uploaded_files").strip()
        self._conversation.workspace = self._conversation.workspace or folder
        self._conversation.say(user_words(task_in_template(text)))

    def _begin(self, call_id: str, call: Call) -> None:
        if isinstance(call.action, Shell) and not call.action.command.strip():
            call = replace(call, action=Input(""))
        self._conversation.begin(call_id, replace(call, cwd=call.cwd or self._cwd or None))
        self._latest = call_id

    def _read_action(self, event: Fields, event_id: str) -> None:
        kind, arguments = event.text("action"), event.child("args") or event
        conversation = self._conversation
        response = event.child("tool_call_metadata", "model_response")
        conversation.model = response.text("model") or conversation.model
        is_users = event.text("source") == "user"
        # Flat events name no source, and there the opening message is the user's.
        if kind == "message" and (is_users or not ("source" in event or self._latest)):
            self._say(arguments.text("content"))
        elif kind == "message":
            conversation.reply(arguments.text("content"))
        elif kind not in _NO_TOOL and not is_users:
            conversation.reason(arguments.text("thought") if kind != "finish" else "")
            self._begin(event_id, _v0_call(kind, arguments))
            if kind == "finish":
                conversation.reply(arguments.text("final_thought") or arguments.text("thought"))

    def _read_sdk_event(self, event: Fields) -> None:
        conversation, call_id = self._conversation, event.text("tool_call_id")
        match event.text("kind"):
            case "MessageEvent" if event.text("source") == "user":
                self._say(*event.child("llm_message").parts("content"))
            case "MessageEvent" if event.text("source") == "agent":
                conversation.reply(event.child("llm_message").prose("content"))
            case "ActionEvent":
                tool = event.text("tool_name")
                arguments = event.get("action") or event.child("tool_call").get("arguments")
                call = call_for(tool, arguments)
                conversation.reason(event.text("reasoning_content"))
                conversation.reply(event.prose("thought"))
                # The SDK leaves out the action of a call that it found invalid.
                self._begin(call_id, call if event.get("action") else outcomes.never_ran(call, ""))
                conversation.reply(closing_words(tool, arguments))
                if delegates(tool):
                    conversation.lacks_subagent(call_id)
            case "ObservationEvent":
                details = event.child("observation")
                self._finish(call_id, "", details.prose("content", "output"), details)
            case "UserRejectObservation":
                self._finish(call_id, "user_rejected", event.text("rejection_reason"), event)
            case "AgentErrorEvent":
                self._finish(call_id, "error", event.text("error"), event)
            case "ConversationStateUpdateEvent":
                metrics = event.child("value", "usage_to_metrics", "default")
                conversation.model = metrics.text("model_name") or conversation.model
            case kind if not _QUIET_EVENTS.fullmatch(kind):
                conversation.unknown.add(kind, event)

    def _with_folder(self, call: Call, output: str, details: Fields) -> Call:
        """The log has the folder after a command, which is the one before unless it moved."""
        prompt = _PROMPT.search(output[-1000:])
        after = details.child("metadata").text("working_dir") or (prompt[2] if prompt else "")
        moves = isinstance(call.action, Shell) and re.search(r"\b(cd|pushd)\b", call.action.command)
        if after.startswith("/"):
            if not self._cwd and not moves:
                self._first_folder, call = after, replace(call, cwd=after)
            self._cwd = after
        return call

    def _finish(self, call_id: str, kind: str, text: str, details: Fields) -> None:
        call = self._conversation.call(call_id)
        if call is None and call_id not in self._event_ids:
            self._conversation.gaps.append(holes.CALL_LOST)
        if call is None or call.result is not None:
            return
        if kind == "user_rejected":
            call = outcomes.never_ran(call, text)
        elif isinstance(call.action, Shell | Input) and kind != "error":
            text = text.replace("\r\n", "\n")
            call = self._with_folder(_settle_command(call, text, details), text, details)
        else:
            text = details.text("formatted_output_and_error") or text
            call = outcomes.any_client(
                call, text, kind == "error" or details.flag("is_error") or None
            )
            call = _with_contents(call, details)
        self._conversation.update(call_id, call)


def _v0_call(kind: str, arguments: Fields) -> Call:
    if code := arguments.text("translated_ipython_code"):
        return replace(call_for("run_ipython", {"code": code}), tool="str_replace_editor")
    if kind == "run":
        return call_for("execute_bash", arguments.data)
    if kind == "edit" and arguments.text("command"):
        return call_for("str_replace_editor", arguments.data)
    if kind == "write" and (arguments.integer("start") or 0, arguments.integer("end") or -1) != (
        0,
        -1,
    ):
        return Call(
            kind, Other(f"write to some lines of {arguments.text('path')}", could_write=True)
        )
    if kind in _NO_EFFECT:
        return Call(kind, Other(kind, could_write=False))
    return call_for(kind, arguments.data)


def _settle_command(call: Call, text: str, details: Fields) -> Call:
    metadata = details.child("metadata")
    note = metadata.text("suffix")
    if "is NOT executed" in note or re.match(r"(ERROR: )?Cannot execute multiple commands", text):
        return outcomes.never_ran(call, text + note)
    if "[Jupyter " in text or details.text("code"):
        output = re.sub(r"\n?\[Jupyter .{0,999}\]", "", text)
        return outcomes.ran(call, output, failed="Traceback (most recent call last)" in text)
    code = details.integer("exit_code") if "exit_code" in details else metadata.integer("exit_code")
    if code == -1 and "Sending SIGINT" in text:
        return outcomes.timed_out(call, text, None)
    if code == -1:
        # On a timeout the terminal returns to the agent and leaves the command running.
        return outcomes.still_running(call, text)
    return outcomes.ran(call, _PROMPT.sub("", text), code)


def _repeats_input(call: Call, old: str | None, new: str) -> bool:
    """Some releases of 2025 log the replaced and the new text where the whole file belongs."""
    match call.action:
        case Edit(_, (replacement,)):
            return old is None or (old, new) == (replacement.old, replacement.new)
        case LineEdit(_, text):
            return old is None or edit_tools.as_lines(new) == text
    return False


def _with_contents(call: Call, details: Fields) -> Call:
    path = edit_tools.path_in(details)
    old, new = details.optional_text("old_content"), details.optional_text("new_content")
    is_known = old is not None or details.get("prev_exist") is False
    if new is None or not is_known or isinstance(call.action, Read):
        return call
    if _repeats_input(call, old, new):
        return call
    return sightings.with_sightings(call, sightings.around(path, old, new, exact=False))


def _logs() -> Iterator[Path]:
    default = folder_from("OPENHANDS_PERSISTENCE_DIR", Path.home() / ".openhands") / "conversations"
    return files_matching(folder_from("OPENHANDS_CONVERSATIONS_DIR", default), [f"*/{_STATE_FILE}"])


def _files_in(folder: Path) -> list[Path]:
    state = folder / _STATE_FILE
    return [state] if state.is_file() else _event_files(folder)


def _is_side_file(path: Path) -> bool:
    is_event = path.name.startswith("event-")
    return is_event and any((folder / _STATE_FILE).is_file() for folder in path.parents[:2])


FORMAT = Format(NAME, recognises, read, logs=_logs, is_side_file=_is_side_file, files_in=_files_in)
