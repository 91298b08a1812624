"""OpenCode: `opencode export`, its database, and `opencode run --format json`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

from replay.agents import dialects
from replay.agents.importers import holes, outcomes, sightings
from replay.agents.importers.clients.opencode_sessions import (
    StoredSession,
    exported,
    open_database,
    sessions_in,
    unknown_tables,
)
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Bundle, Format, Opening, data_folder
from replay.agents.importers.log_file import (
    MAX_AGENT_DEPTH,
    LogFile,
    exists_in,
    files_matching,
    is_plain_name,
    start_of,
)
from replay.agents.importers.spill import Spill
from replay.agents.importers.vocabulary import call_for, delegates
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call, Edit, Patch, Read, Shell, Sighting, Trajectory, Write

NAME = "opencode"

_UNREADABLE = "some messages are damaged, or in a layout that is not known"
_ATTACHED = "Called the Read tool with the following input: "
_QUIET_MESSAGES = re.compile(r"synthetic|system|skill|shell|compaction|idle|\w+-switched")
"""What the client or the user's own shell added."""
_QUIET_PARTS = re.compile(r"text|file|step-\w+|snapshot|patch|agent|subtask|retry|compaction")


def recognises(record: Fields) -> bool:
    is_streamed = "sessionID" in record and "part" in record
    is_version_2 = record.child("info").text("id").startswith("ses_") and "messages" in record
    return is_streamed or is_version_2 or ("info" in record and "parts" in record.first("messages"))


def read(log: LogFile) -> Iterator[Trajectory]:
    def find_beside(session_id: str) -> StoredSession | None:
        patterns = [f"*{session_id}*.json*"] if is_plain_name(session_id) else []
        path = next(iter(log.beside(*patterns)), None)
        return next(map(exported, log.side_records(path)), None) if path else None

    spill = Spill()
    for record in log.only(recognises):
        if "messages" in record:
            yield _trajectory(exported(record), find_beside, spill)
        else:
            parts = (event.child("part") for event in chain([record], log.only(recognises)))
            info = Fields({"id": record.text("sessionID")})
            yield _trajectory(
                StoredSession(info, [(Fields({"role": "assistant"}), parts)]), find_beside, spill
            )


def _read_database(file: Path, name: str) -> Iterator[Trajectory]:
    """One trajectory for each session that is no sub-agent's, named by its id."""
    spill = Spill()
    with open_database(file, name) as database:
        sessions = {session.info.text("id"): session for session in sessions_in(database)}
        unread = tuple(
            f"the database has the unknown table {table}, which may hold later messages"
            for table in unknown_tables(database)
        )
        for session in sessions.values():
            if session.info.text("parentID") not in sessions:
                trajectory = _trajectory(session, sessions.get, spill)
                yield replace(trajectory, gaps=trajectory.gaps + unread)


def _typed_words(info: Fields, parts: Iterable[Fields]) -> str:
    if info.text("role") != "user":
        return ""
    typed = (p for p in parts if p.text("type") == "text" and not p.flag("synthetic", "ignored"))
    words = user_words(*(part.text("text") for part in typed))
    # `opencode run` puts an argument that has spaces in quotes.
    if len(words) > 1 and words[0] == words[-1] == '"' and not re.search(r'(?<!\\)"', words[1:-1]):
        return words[1:-1].replace('\\"', '"')
    return words


def _trajectory(
    session: StoredSession, find: Callable[[str], StoredSession | None], spill: Spill
) -> Trajectory:
    conversation = Conversation(spill)
    conversation.dialect = dialects.OPENCODE
    conversation.name = conversation.session_id = session.info.text("id")
    conversation.client_version = session.info.text("version")
    conversation.is_delegated = bool(session.info.text("parentID"))
    joined = {conversation.session_id}
    waiting = [(conversation, session, 0)]
    while waiting:
        agent, session, depth = waiting.pop()
        for child_id, origin in _read_session(agent, session).items():
            if child_id in joined:
                continue
            joined.add(child_id)
            if depth < MAX_AGENT_DEPTH and (child := find(child_id)):
                waiting.append((agent.subagent(child_id, origin), child, depth + 1))
            else:
                agent.lacks_subagent(child_id)
    return conversation.trajectory(NAME)


def _read_session(conversation: Conversation, session: StoredSession) -> dict[str, str]:
    """Returns the sub-agents' sessions, each with the call that began it."""
    children: dict[str, str] = {}
    conversation.workspace = cwd = session.info.text("directory")
    chain_of_messages = holes.Chain()
    attached: list[Sighting] = []
    for info, parts in session.messages:
        conversation.tick(info.child("time").time("created"))
        conversation.model = info.text("modelID") or conversation.model
        cwd = info.child("path").text("cwd") or cwd
        conversation.workspace = conversation.workspace or cwd
        chain_of_messages.link(info.text("id"), info.text("parentID"))
        if (role := info.text("role")) == "user":
            parts = list(parts)
            conversation.say(_typed_words(info, parts))
            attached += _attached_files(parts)
        elif role == "assistant":
            for part in parts:
                children |= _read_part(conversation, info, part, cwd, attached)
        elif not role:
            conversation.gaps.append(_UNREADABLE)
        elif not _QUIET_MESSAGES.fullmatch(role):
            conversation.unknown.add(role, Fields({"parts": [part.data for part in parts]}))
        conversation.tick(info.child("time").time("completed"))
    conversation.gaps += chain_of_messages.gaps()
    return children


def _attached_files(parts: list[Fields]) -> Iterator[Sighting]:
    """The client reads each file that the user names with `@`, and notes that in the message."""
    for first, second in pairwise(part.text("text") for part in parts if part.flag("synthetic")):
        if (arguments := first.removeprefix(_ATTACHED)) != first:
            yield from _sightings(call_for("read", arguments), second, Fields({}))


def _read_part(
    conversation: Conversation, info: Fields, part: Fields, cwd: str, attached: list[Sighting]
) -> dict[str, str]:
    """Returns the session of the sub-agent that the part began, if any, with the call's id.

    The first call that ran takes what is in `attached`.
    """
    kind = part.text("type")
    if kind == "tool":
        state, call_id = part.child("state"), part.text("id", "callID")
        call = call_for(part.text("tool"), state.get("input"), cwd)
        conversation.tick(state.child("time").time("start"))
        call = _settle(call, state)
        if call.result and not call.denied:
            call = sightings.with_sightings(call, (*attached, *call.result.sightings))
            attached.clear()
        conversation.begin(call_id, call)
        child = state.child("metadata").text("sessionId", "sessionID")
        if delegates(call.tool) and (child or state.text("status") == "completed"):
            return {child or call_id: call_id}
    elif kind == "text" and not info.flag("summary"):
        conversation.reply(part.text("text"))
    elif kind == "reasoning":
        conversation.reason(part.text("text"))
    elif not kind:
        conversation.gaps.append(_UNREADABLE)
    elif not _QUIET_PARTS.fullmatch(kind):
        conversation.unknown.add(kind, part)
    return {}


def _settle(call: Call, state: Fields) -> Call:
    status, error = state.text("status"), state.text("error")
    if status in ("pending", "streaming"):
        return outcomes.never_ran(call, "it was never started")
    if status == "error":
        is_aborted = re.search(r"(?i)aborted|interrupted|cancelled", error) and isinstance(
            call.action, Shell
        )
        is_refused = isinstance(call.action, Shell | Patch) or error.startswith(
            ("The user ", "Error: The user ")
        )
        if is_refused and not is_aborted:
            return outcomes.never_ran(call, error)
        return outcomes.ran(call, error, failed=True)
    if status != "completed":
        return call
    output, metadata = state.text("output"), state.child("metadata")
    if not isinstance(call.action, Shell):
        call = outcomes.ran(call, output, failed=False)
        return sightings.with_sightings(call, _sightings(call, output, metadata))
    if metadata.text("status") == "running":
        return outcomes.still_running(call, "", metadata.text("shellID"))
    if metadata.flag("timeout"):
        output, _, notice = output.rpartition("Command exceeded ")
        return outcomes.timed_out(call, output.removesuffix("\n\n"), outcomes.seconds_in(notice))
    output, *notes = re.split(r"\n\n<(?:bash|shell)_metadata>\n", output, maxsplit=1)
    output = "" if output == "(no output)" else output
    if "exceeding timeout" in "".join(notes):
        return outcomes.timed_out(call, output, outcomes.seconds_in(notes[0]))
    return outcomes.ran(call, output, metadata.integer("exit"), failed=bool(notes) or None)


def _sightings(call: Call, output: str, metadata: Fields) -> Iterator[Sighting]:
    match call.action:
        case Read(path) if "<type>directory" not in output:
            listing = output.partition("<content>")[2] or output
            is_all = "(End of file" in output and not metadata.flag("truncated")
            yield from sightings.in_listing(path, listing, "[|:] ?", to_the_end=is_all)
        case Write(path) if metadata.get("exists") is False:
            yield Sighting(path, None)
        case Edit(path):
            yield from _change(path, metadata.child("filediff"), metadata.text("diff"))
        case Patch():
            for file in metadata.children("files"):
                yield from _change(file.text("filePath"), file, file.text("diff", "patch"))


def _change(path: str, change: Fields, diff: str) -> Iterator[Sighting]:
    kind = change.text("type")
    if (before := change.optional_text("before")) is not None:
        # Adding may overwrite, and the old content is then not looked at.
        if kind != "add":
            yield Sighting(path, before, exact=False)
        after = None if kind == "delete" else change.text("after")
        yield Sighting(change.text("movePath") or path, after, after=True, exact=False)
    elif kind == "delete" and len(hunks := sightings.hunks_of(diff)) == 1:
        # Other diffs are no evidence: the client strips the indentation that their lines share.
        yield from sightings.around(
            path, sightings.side_of(hunks[0], after=False), None, exact=False
        )


def _logs() -> Iterator[Path]:
    database = data_folder() / "opencode" / (os.environ.get("OPENCODE_DB") or "opencode*.db")
    return files_matching(database.parent, [database.name])


def _openings(path: Path, _project: Path) -> Iterator[Opening]:
    with open_database(path, str(path)) as database:
        for session in sessions_in(database):
            info = session.info
            prompts = (each for each in session.messages if each[0].text("role") == "user")
            if not info.text("parentID") and (first := next(prompts, None)):
                task, time = _typed_words(*first), info.time("time_updated")
                yield Opening(info.text("directory"), task, info.text("id"), time)


def _is_side_file(path: Path) -> bool:
    parent = re.match(r'\s*\{\s*"info":\s*\{[^{}]*"parentID":\s*"(\w+)"', start_of(path))
    return parent is not None and exists_in(path.parent, "*{}*.json*", parent[1])


FORMAT = Format(
    NAME,
    recognises,
    read,
    logs=_logs,
    openings=_openings,
    is_side_file=_is_side_file,
    container=Bundle(b"SQLite format 3\0", _read_database),
)
