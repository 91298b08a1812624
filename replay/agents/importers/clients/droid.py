"""Factory Droid's session files, and those of the sub-agents that a session began."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from replay.agents.importers import blocks, edit_tools, holes, outcomes, shell_tools, sightings
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.format import Format, folder_from
from replay.agents.importers.log_file import (
    MAX_AGENT_DEPTH,
    LogFile,
    exists_in,
    files_matching,
    first_record,
    is_plain_name,
)
from replay.agents.importers.vocabulary import Tools
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call, Patch, Read, Shell, Sighting, Trajectory

NAME = "droid"

TOOLS: Tools = {"Execute": shell_tools.command, "Create": edit_tools.write, "FetchUrl": None}

_ORIGINS_KEPT = 20_000
_QUIET_RECORDS = ("todo_state", "compaction_state", "agent_turn_outcome", "session_end")
_MENTIONED_FILE = re.compile(r"Contents of [^\n]+ \(lines [0-9]")
_FAILURE = re.compile(r"Error: Command failed \(exit code: (-?[0-9]{1,9})\)\n?")
_EXIT = re.compile(r"\n{0,2}\[Process exited with code (-?[0-9]{1,9})\]\s*\Z")
_REFUSAL = re.compile(
    r"(?:Error: )?(?:Tool (?:execution|call) (?:was )?(?:denied|rejected|blocked)"
    r"|(?:The )?user (?:denied|rejected)|Insufficient permission)",
    re.I,
)


def recognises(record: Fields) -> bool:
    is_message = record.text("type") == "message" and "role" in record.child("message")
    return is_message or record.text("type") == "session_start"


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation = Conversation()
    _Sessions(log).read(conversation, log.records)
    if not conversation.model and is_plain_name(stem := log.path.name.partition(".")[0]):
        settings = map(first_record, log.beside(f"{stem}.settings.json"))
        conversation.model = next(settings, Fields()).text("model")
    yield conversation.trajectory(NAME)


class _Sessions:
    def __init__(self, log: LogFile) -> None:
        self._log, self._seen = log, Seen()

    def read(self, conversation: Conversation, records: Iterable[Fields], depth: int = 0) -> None:
        chain = holes.Chain()
        for record in records:
            kind = record.text("type")
            conversation.tick(record.time("timestamp"))
            chain.link(record.text("id"), record.text("parentId"))
            if kind == "session_start":
                conversation.session_id = conversation.session_id or record.text("id")
                conversation.workspace = conversation.workspace or record.text("cwd")
                conversation.is_delegated |= bool(record.text("callingSessionId"))
            elif kind == "message":
                if self._seen.admit(record.text("id") and f"{depth} {record.text('id')}"):
                    _read_message(conversation, record.child("message"))
            elif kind not in _QUIET_RECORDS:
                conversation.unknown.add(kind, record)
        conversation.gaps += chain.gaps() if conversation.session_id else [holes.START_LOST]
        if conversation.session_id and depth < MAX_AGENT_DEPTH:
            self._join_subagents(conversation, depth)

    def _join_subagents(self, parent: Conversation, depth: int) -> None:
        for path in self._log.beside("*.jsonl*"):
            session, caller, call_id = _origin(path, path.stat().st_mtime_ns)
            if caller == parent.session_id and self._seen.admit(f"file {path.name}"):
                self.read(
                    parent.subagent(session, call_id), self._log.side_records(path), depth + 1
                )


@lru_cache(maxsize=_ORIGINS_KEPT)
def _origin(path: Path, _modified: int) -> tuple[str, str, str]:
    """Only a sub-agent's file says whose it is, so each log asks this of all beside it."""
    header = first_record(path)
    return header.text("id"), header.text("callingSessionId"), header.text("callingToolUseId")


def _read_message(conversation: Conversation, message: Fields) -> None:
    if message.text("role") == "assistant":
        conversation.model = message.text("modelId") or conversation.model
        blocks.read_reply(conversation, message, TOOLS)
    elif message.text("role") not in ("user", "tool", "system"):
        conversation.unknown.add(message.text("role"), message)
    for block in message.children("content"):
        if block.text("type") == "tool_result":
            call_id = block.text("tool_use_id", "toolUseId")
            conversation.finish(call_id, partial(_settle, result=block))
    # The client's own messages are shown to only one of the two sides.
    if message.text("role") == "user" and message.text("visibility") in ("", "both"):
        typed = (part for part in message.parts("content") if not _MENTIONED_FILE.match(part))
        conversation.say(user_words(*typed))


def _settle(call: Call, result: Fields) -> Call:
    text = result.prose("content")
    if isinstance(call.action, Shell) and (status := _EXIT.search(text) or _FAILURE.match(text)):
        start = failure.end() if (failure := _FAILURE.match(text)) else 0
        return outcomes.ran(call, _EXIT.sub("", text[start:]), int(status[1]))
    is_file = isinstance(call.action, Read) and result.get("is_error") is False
    failed = result.flag("is_error", "isError") or (text.startswith("Error: ") and not is_file)
    if failed and _REFUSAL.match(text):
        return outcomes.never_ran(call, text)
    if isinstance(call.action, Shell):
        if failed and re.match(r"(Error: )?Command timed out", text):
            return outcomes.timed_out(call, "", outcomes.seconds_in(text))
        if call.action.background and not failed:
            return outcomes.still_running(call, "")
        return outcomes.ran(call, text, failed=failed or None)
    if isinstance(call.action, Read) and call.tool == "Read" and text and not failed:
        content = text.partition("<system-reminder>")[0]
        is_all = sightings.shows_all(call.action, text)
        shown = Sighting(call.action.path, content, whole=is_all, exact=False)
        return sightings.with_sightings(outcomes.ran(call, text, failed=False), [shown])
    failed = failed or parse_object(text).get("success") is False
    if failed and isinstance(call.action, Patch):  # A patch here is for one file, all or nothing.
        return outcomes.never_ran(call, text)
    return outcomes.ran(call, text, failed=failed)


def _logs() -> Iterator[Path]:
    home = folder_from("FACTORY_HOME_OVERRIDE", Path.home()) / ".factory/sessions"
    paths = files_matching(home, ["*.jsonl", "*/*.jsonl"])
    return (path for path in paths if not first_record(path).text("callingSessionId"))


def _is_side_file(path: Path) -> bool:
    parent = first_record(path).text("callingSessionId") if ".jsonl" in path.suffixes else ""
    return exists_in(path.parent, "{}.jsonl*", parent)


FORMAT = Format(
    NAME, recognises, read, logs=_logs, is_side_file=_is_side_file, companions=("*.settings.json",)
)
