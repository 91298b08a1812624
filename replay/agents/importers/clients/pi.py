"""The session files of pi. Their entries form a tree, and the calls on every branch have run."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from replay.agents.importers import blocks, edit_tools, holes, outcomes, sightings
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format, folder_from
from replay.agents.importers.log_file import LogFile, files_matching
from replay.agents.importers.vocabulary import Meaning, Tools
from replay.agents.importers.wrappers import user_words
from replay.run.dialect import Dialect
from replay.run.trajectory import Action, Call, Read, Shell, Sighting, Trajectory

NAME = "pi"

DIALECT = Dialect(loose_matching=("plain-text",), mixed_endings="first")

_QUIET_ENTRIES = re.compile(
    r"thinking_level_change|(compaction|branch)(_?[sS]ummary)?|custom(_message)?|label|session_info"
)
_QUIET_ROLES = ("custom", "hookMessage", "branchSummary", "compactionSummary", "bashExecution")
"""What extensions, the client and the user's own shell added."""
_NEVER_RAN = re.compile(
    r"Skipped due to queued user message|Tool execution was blocked|Tool \S+ not found"
    r"|Validation failed for tool|Blocked by user"
)
_ENDING = re.compile(
    r"(?:\A|\n\n)Command (?:exited with code (-?[0-9]{1,9})|(timed out after .*)|aborted)\Z"
)
_LEFT_OUT = re.compile(r"\n\n\[(?:Showing |[0-9]+ more lines)[^\n]*\]\Z")


def _on_path(meaning: Meaning, arguments: Fields) -> Action | None:
    """A path may keep the `@` with which the user mentioned it."""
    return meaning(Fields(arguments.data | {"path": arguments.text("path").removeprefix("@")}))


TOOLS: Tools = {
    "read": partial(_on_path, edit_tools.read),
    "write": partial(_on_path, edit_tools.write),
    "edit": partial(_on_path, edit_tools.edit),
}


def recognises(record: Fields) -> bool:
    message = record.child("message")
    return (record.text("type") == "session" and "cwd" in record and "id" in record) or (
        message.text("role") == "toolResult"
        or any(block.text("type") == "toolCall" for block in message.children("content"))
    )


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation, seen, chain = Conversation(), Seen(), holes.Chain()
    conversation.dialect = DIALECT
    for entry in log.records:
        kind = entry.text("type")
        if not seen.admit(entry.text("id")):
            continue
        chain.link(entry.text("id"), entry.text("parentId"))
        conversation.tick(entry.time("timestamp"))
        if kind == "session":
            conversation.session_id, conversation.workspace = entry.text("id"), entry.text("cwd")
        elif kind == "model_change":
            conversation.model = entry.text("modelId")
        elif kind == "message":
            _read_message(conversation, entry.child("message"))
        elif not _QUIET_ENTRIES.fullmatch(kind):
            conversation.unknown.add(kind, entry)
    conversation.gaps += chain.gaps() if conversation.session_id else [holes.START_LOST]
    yield conversation.trajectory(NAME)


def _read_message(conversation: Conversation, message: Fields) -> None:
    match role := message.text("role"):
        case "user":
            conversation.say(user_words(*message.parts("content")))
        case "assistant":
            conversation.model = message.text("model") or conversation.model
            begun = blocks.read_reply(conversation, message, TOOLS)
            is_cut_short = message.text("stopReason") in ("aborted", "error")
            for call_id in begun if is_cut_short else ():
                conversation.finish(call_id, partial(outcomes.never_ran, reason="it was cut short"))
        case "toolResult":
            conversation.finish(message.text("toolCallId"), partial(_settle, result=message))
        case _ if role not in _QUIET_ROLES:
            conversation.unknown.add(role, message)


def _settle(call: Call, result: Fields) -> Call:
    text, failed = result.prose("content"), result.flag("isError")
    ending = _ENDING.search(text) if failed else None
    if failed and not ending and _NEVER_RAN.match(text):
        return outcomes.never_ran(call, text)
    output, cuts = _LEFT_OUT.subn("", text[: ending.start()] if ending else text)
    if isinstance(call.action, Shell):
        output = "" if output == "(no output)" else "[... omitted]\n" * cuts + output
        if ending and ending[2]:
            return outcomes.timed_out(call, output, outcomes.seconds_in(ending[2]))
        if ending and ending[1]:
            return outcomes.ran(call, output, int(ending[1]))
        return outcomes.ran(call, output, None if failed else 0, failed)
    call = outcomes.ran(call, text, failed=failed)
    is_text = not failed and not text.startswith(("Read image file", "[Line "))
    if isinstance(call.action, Read) and call.tool == "read" and is_text and output:
        shown = Sighting(
            call.action.path, output, whole=not (cuts or call.action.partial), exact=False
        )
        return sightings.with_sightings(call, [shown])
    return call


def _logs() -> Iterator[Path]:
    home = folder_from("PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")
    return files_matching(home, ["sessions/*/*.jsonl"])


FORMAT = Format(NAME, recognises, read, logs=_logs)
