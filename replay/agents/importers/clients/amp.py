"""Amp's threads: one JSON document each, or its messages as JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from replay.agents.importers import blocks, edit_tools, holes, outcomes, sightings
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields, whole_characters
from replay.agents.importers.format import Format, data_folder
from replay.agents.importers.log_file import LogFile, files_matching
from replay.agents.importers.vocabulary import Tools, call_for
from replay.agents.importers.workspace import path_of_url
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Action, Call, Edit, Read, Shell, Trajectory, UndoEdit

NAME = "amp"


def _undo(arguments: Fields) -> Action | None:
    return UndoEdit(path) if (path := edit_tools.path_in(arguments)) else None


TOOLS: Tools = {
    "undo_edit": _undo,
    # Sub-agents that have no tool to write with.
    **dict.fromkeys(("oracle", "finder", "librarian", "codebase_search_agent")),
    **dict.fromkeys(("read_web_page", "get_diagnostics", "mermaid", "look_at", "task_list")),
    **dict.fromkeys(("read_thread", "find_thread", "view_media", "chart")),
}

_NEVER_RAN = ("rejected-by-user", "blocked-on-user", "queued")


def recognises(record: Fields) -> bool:
    is_thread = record.text("id").startswith("T-") and "messages" in record
    message = record.first("messages") or record
    return is_thread or all(key in message for key in ("messageId", "role", "content"))


def read(log: LogFile) -> Iterator[Trajectory]:
    for record in log.only(recognises):
        is_thread = "messages" in record
        conversation = _set_up(record)
        _read(
            conversation, record.children("messages") if is_thread else chain([record], log.records)
        )
        yield conversation.trajectory(NAME)


def _set_up(thread: Fields) -> Conversation:
    conversation, start = Conversation(), thread.child("env", "initial")
    conversation.name = conversation.session_id = thread.text("id", "threadID")
    conversation.workspace = path_of_url(start.first("trees").text("uri"))
    conversation.commit = start.first("trees").child("repository").text("sha")
    conversation.client_version = start.child("platform").text("clientVersion")
    conversation.tick(thread.time("created"))
    return conversation


def _read(conversation: Conversation, messages: Iterable[Fields]) -> None:
    # Editing a message drops those after it from the thread, though their calls have run.
    numbers = holes.Numbering(1)
    for message in messages:
        role, usage = message.text("role"), message.child("usage")
        numbers.meet(message.integer("messageId"))
        conversation.tick(message.child("meta").time("sentAt") or usage.time("timestamp"))
        conversation.model = usage.text("model") or conversation.model
        if role == "assistant":
            begun = blocks.read_reply(conversation, message, TOOLS)
            unfinished = (b for b in message.children("content") if b.get("complete") is False)
            for call_id in {block.text("id") for block in unfinished}.intersection(begun):
                conversation.finish(call_id, partial(outcomes.never_ran, reason="it was cut short"))
        elif role == "user":
            for block in message.children("content"):
                if block.text("type") == "tool_result":
                    _finish(conversation, block.text("toolUseID"), block.child("run"))
            conversation.say(user_words(*message.parts("content")))
        elif role != "info":
            conversation.unknown.add(role, message)
    conversation.gaps += numbers.gaps()


def _finish(conversation: Conversation, call_id: str, run: Fields) -> None:
    """A sub-agent's calls stand in the progress of the call that began it."""
    conversation.finish(call_id, partial(_settle, run=run))
    uses = [use for turn in run.children("progress") for use in turn.children("tool_uses")]
    if uses and all(use.text("tool_name") and "input" in use for use in uses):
        child = conversation.subagent(call_id, call_id)
        for use in uses:
            call = call_for(use.text("tool_name"), use.get("input"), own=TOOLS)
            child.begin(child.new_id(), _settle(call, use) if use.get("result", "error") else call)


def _settle(call: Call, run: Fields) -> Call:
    status, result = run.text("status"), run.child("result")
    if status in _NEVER_RAN:
        return outcomes.never_ran(call, run.text("reason") or status)
    if status == "error":
        return outcomes.ran(call, run.child("error").text("message"), failed=True)
    if status != "done":
        return call  # It was stopped or is still running, and may have done part of its work.
    text = run.prose("result") or result.text("output", "content", "diff")
    if isinstance(call.action, Shell):
        return outcomes.ran(call, text, result.integer("exitCode"))
    if not text and run.get("result"):
        text = whole_characters(json.dumps(run.get("result"), default=lambda _: "..."))
    call = outcomes.ran(call, text, failed=False)
    match call.action:
        case Read(path) as read if not result.flag("isDirectory"):
            is_all = sightings.shows_all(read, text)
            shown = sightings.in_listing(path, text, ": ?", to_the_end=is_all)
            return sightings.with_sightings(call, shown)
        case Edit(path):
            diff = re.sub(r"\n```\s*\Z", "\n", result.text("diff"))
            return sightings.with_sightings(call, sightings.in_diff(path, diff))
    return call


def _logs() -> Iterator[Path]:
    return files_matching(data_folder() / "amp/threads", ["T-*.json"])


FORMAT = Format(NAME, recognises, read, logs=_logs)
