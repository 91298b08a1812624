"""Inspect logs, as `.eval` archives or as JSON. Each sample and epoch is one trajectory."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from classifiers.facts import Turn, user_turns
from replay.agents.importers import holes, outcomes
from replay.agents.importers.clients.inspect_archive import open_archive
from replay.agents.importers.clients.messages import MessageReader
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields, as_list
from replay.agents.importers.format import Bundle, Format
from replay.agents.importers.log_file import LogFile
from replay.agents.importers.spill import Spill
from replay.agents.importers.vocabulary import call_for, closing_words, dialect_for
from replay.agents.importers.workspace import infer_workspace
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call, Shell, Trajectory

NAME = "inspect"

_REFERENCE = "attachment://"


def recognises(record: Fields) -> bool:
    return "task" in record.child("eval") or all(key in record for key in ("epoch", "messages"))


def read(log: LogFile) -> Iterator[Trajectory]:
    for record in log.only(recognises):
        yield from _trajectories(
            record, record.children("samples") if "eval" in record else [record]
        )


def _read_archive(file: Path, name: str) -> Iterator[Trajectory]:
    with open_archive(file, name) as (header, samples):
        yield from _trajectories(header, samples)


def _trajectories(header: Fields, samples: Iterable[Fields]) -> list[Trajectory]:
    found = list(_each_sample(header, samples))
    done = header.child("results").integer("completed_samples") or 0
    if len(found) >= done:
        return found
    gap = f"{holes.RECORDS_LOST}: it holds {len(found):,} of its {done:,} samples"
    return [replace(each, gaps=(*each.gaps, gap)) for each in found]


def _each_sample(header: Fields, samples: Iterable[Fields]) -> Iterator[Trajectory]:
    spill = Spill()
    has_epochs = (header.child("eval", "config").integer("epochs") or 1) > 1
    for sample in samples:
        conversation = Conversation(spill)
        conversation.name = sample.identifier("id")
        if has_epochs:
            conversation.name += f"_epoch_{sample.identifier('epoch')}"
        conversation.session_id = sample.text("uuid")
        conversation.tick(sample.time("started_at"))
        if any(event.text("event") == "tool" for event in sample.children("events")):
            _Sample(conversation, sample, header).read()
        else:
            # A bridged agent runs its own tools, so only the messages show them.
            MessageReader(conversation).read(_messages(sample))
        conversation.model = header.child("eval").text("model") or conversation.model
        ending = {"completion": sample.child("output").text("completion")}
        completion = Fields(_resolved(ending, sample.child("attachments"))).text("completion")
        if completion.strip() != conversation.final_message:
            conversation.reply(completion)
        conversation.tick(sample.time("completed_at"))
        yield conversation.trajectory(NAME)


class _Sample:
    """Calls come from the events, which also hold sub-agents' and those that compaction dropped."""

    def __init__(self, conversation: Conversation, sample: Fields, header: Fields) -> None:
        self._conversation, self._sample, self._header = conversation, sample, header
        self._without_status: dict[str, str] = {}
        """The command of each recent call whose sandbox event has not come yet."""
        self._timeout = _configured_timeout(header)
        self._cwd: str | None = None

    def read(self) -> None:
        turns = self._turns_by_next_call()
        self._cwd = self._scratch_folder()
        tools = set()
        for event in _flattened(self._sample):
            self._conversation.tick(event.time("timestamp"))
            if event.text("event") == "tool":
                self._hear(turns.pop("", []) + turns.pop(event.text("id"), []))
                self._read_tool(event)
                tools.add(event.text("function"))
            elif event.text("event") == "sandbox" and event.text("action") == "exec":
                self._read_execution(event)
            elif event.text("event") == "model":
                self._without_status.clear()
        self._hear(chain.from_iterable(turns.values()))
        self._check_for_bridged_calls()
        self._conversation.dialect = dialect_for(tools)

    def _hear(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            if turn.role == "user":
                self._conversation.say(turn.text)
            else:
                self._conversation.reply(turn.text, turn.kind)

    def _turns_by_next_call(self) -> dict[str | None, list[Turn]]:
        """What precedes the first call is under the empty id, and what none follows under None."""
        turns: dict[str | None, list[Turn]] = {"": []}
        said = turns[""]
        for message in _messages(self._sample):
            if message.text("role") == "user":
                said.append(Turn(user_words(*message.parts("content"))))
            elif message.text("role") == "assistant":
                said.append(Turn(message.reasoning("content"), role="agent", kind="reasoning"))
                said.append(Turn(message.prose("content"), role="agent"))
            if call_id := message.first("tool_calls").text("id"):
                if said is not turns[""]:
                    turns.setdefault(call_id, []).extend(said)
                said = []
        if said is not turns[""]:
            turns[None] = said
        if not user_turns(turns[""]):
            turns[""].insert(0, Turn(self._resolved(self._sample.prose("input"))))
        return turns

    def _scratch_folder(self) -> str | None:
        """The local sandbox starts in a temporary folder, apart from a project that it enters."""
        sandbox = self._sample.child("sandbox") or self._header.child("eval", "sandbox")
        if sandbox.text("type") != "local":
            return None
        events = (event for event in _flattened(self._sample) if event.text("event") == "tool")
        return "/tmp" if infer_workspace([self._call(event) for event in events]) else None

    def _call(self, event: Fields) -> Call:
        arguments = event.child("arguments").data
        resolved = {k: self._resolved(v) if isinstance(v, str) else v for k, v in arguments.items()}
        return call_for(event.text("function"), resolved, self._cwd)

    def _read_tool(self, event: Fields) -> None:
        call, error = self._call(event), event.child("error")
        output = self._resolved(event.prose("result"))
        if error.text("type") in ("approval", "parsing"):
            call = outcomes.never_ran(call, error.text("message"))
        elif error.text("type") == "timeout":
            call = outcomes.timed_out(call, output, self._timeout or event.number("working_time"))
        elif error:
            call = outcomes.ran(call, output or error.text("message"), failed=True)
        elif isinstance(call.action, Shell):
            call = outcomes.ran(call, output)
            self._without_status[event.text("id")] = self._resolved(
                event.child("arguments").text("command", "cmd", "code")
            )
        else:
            call = outcomes.any_client(call, output)
        self._conversation.begin(event.text("id"), call)
        self._conversation.reply(self._resolved(closing_words(call.tool, event.get("arguments"))))

    def _read_execution(self, event: Fields) -> None:
        self._timeout = event.child("options").number("timeout") or self._timeout
        line, given = self._resolved(event.text("cmd")), self._resolved(event.text("input"))
        for call_id, command in self._without_status.items():
            is_its = line.endswith(shlex.quote(command)) or given == command
            if is_its and (call := self._conversation.call(call_id)) and call.result:
                call = outcomes.ran(call, call.result.output, event.integer("result"))
                cwd = event.child("options").text("cwd") or call.cwd
                self._conversation.update(call_id, replace(call, cwd=cwd))
                del self._without_status[call_id]
                return

    def _check_for_bridged_calls(self) -> None:
        for message in self._sample.children("messages"):
            if (
                message.text("role") == "tool"
                and message.text("tool_call_id") not in self._conversation
            ):
                self._conversation.gaps.append(
                    "some calls have no event in the log, and were not read"
                )

    def _resolved(self, text: str) -> str:
        if not text.startswith(_REFERENCE):
            return text
        found = self._sample.child("attachments").optional_text(text.removeprefix(_REFERENCE))
        if found is None:
            self._conversation.gaps.append("the log refers to an attachment that it lacks")
        return text if found is None else found


def _messages(sample: Fields) -> Iterator[Fields]:
    """Without the summaries and the tools' images that Inspect sends in the user's role."""
    for message in sample.children("messages"):
        is_injected = message.get("tool_call_id") or message.child("metadata").flag("summary")
        if not (message.text("role") == "user" and is_injected):
            yield Fields(_resolved(message.data, sample.child("attachments")))


def _resolved(value: object, attachments: Fields) -> object:
    """With each reference replaced by its text."""
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    if isinstance(value, str) and value.startswith(_REFERENCE):
        return attachments.text(value.removeprefix(_REFERENCE)) or value
    return [_resolved(each, attachments) for each in as_list(value)] or value


def _flattened(holder: Fields) -> Iterator[Fields]:
    """Older logs nest the events of a tool or subtask inside its own."""
    for event in holder.children("events"):
        yield event
        yield from _flattened(event)


def _configured_timeout(header: Fields) -> float | None:
    steps = header.child("plan").children("steps")
    tools = (tool for step in steps for tool in step.child("params").children("tools"))
    return next(filter(None, (tool.child("params").number("timeout") for tool in tools)), None)


FORMAT = Format(NAME, recognises, read, container=Bundle(b"PK\x03\x04", _read_archive))
