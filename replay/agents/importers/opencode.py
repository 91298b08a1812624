"""OpenCode: `opencode export`, its database, and `opencode run --format json`."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from replay.agents import dialects
from replay.agents.importers import outcomes, sightings
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.log_file import MAX_AGENT_DEPTH, LogFile, files_matching, is_plain_name
from replay.agents.importers.spill import Spill
from replay.agents.importers.vocabulary import call_for, delegates
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call, Edit, Patch, Read, Shell, Sighting, Trajectory, Write
from snapshot.errors import UserError

NAME = "opencode"

Message = tuple[Fields, Iterable[Fields]]
"""A message's info and its parts."""


@dataclass(frozen=True)
class StoredSession:
    info: Fields
    messages: Iterable[Message]


def recognises(record: Fields) -> bool:
    is_streamed = "sessionID" in record and "part" in record
    return is_streamed or ("info" in record and "parts" in record.first("messages"))


def read(log: LogFile) -> Iterator[Trajectory]:
    def find_beside(session_id: str) -> StoredSession | None:
        patterns = [f"*{session_id}*.json*"] if is_plain_name(session_id) else []
        path = next(files_matching(log.path.parent, patterns), None)
        return next(map(_exported, log.side_records(path)), None) if path else None

    spill = Spill()
    for record in log.records:
        if "messages" in record:
            yield _trajectory(_exported(record), find_beside, spill)
        else:
            parts = (event.child("part") for event in chain([record], log.records))
            info = Fields({"id": record.text("sessionID")})
            yield _trajectory(StoredSession(info, [(Fields(), parts)]), find_beside, spill)


def read_database(file: Path, name: str) -> Iterator[Trajectory]:
    """One trajectory for each session that is no sub-agent's, named by its id."""
    spill = Spill()
    with open_database(file, name) as database:
        sessions = {session.info.text("id"): session for session in sessions_in(database)}
        for session in sessions.values():
            if session.info.text("parentID") not in sessions:
                yield _trajectory(session, sessions.get, spill)


@contextmanager
def open_database(file: Path, name: str) -> Iterator[sqlite3.Connection]:
    # With no write-ahead log nobody is writing, and "immutable" keeps SQLite from starting one.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            if not {"session", "message", "part"} <= {table for (table,) in tables}:
                raise UserError(f"{name} is an SQLite database, but not OpenCode's")
            yield database
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise UserError(f"cannot read the database {name}: {error}") from error


def sessions_in(database: sqlite3.Connection) -> list[StoredSession]:
    rows = database.execute(
        "SELECT id, parent_id, directory, version, time_updated FROM session ORDER BY time_created"
    )
    keys = ("id", "parentID", "directory", "version", "updated")
    return [
        StoredSession(Fields(dict(zip(keys, row, strict=True))), _stored_messages(database, row[0]))
        for row in rows.fetchall()
    ]


def typed_words(info: Fields, parts: Iterable[Fields]) -> str:
    if info.text("role") != "user":
        return ""
    typed = (p for p in parts if p.text("type") == "text" and not p.flag("synthetic", "ignored"))
    words = user_words(*(part.text("text") for part in typed))
    # `opencode run` puts an argument that has spaces in quotes.
    if len(words) > 1 and words[0] == words[-1] == '"' and not re.search(r'(?<!\\)"', words[1:-1]):
        return words[1:-1].replace('\\"', '"')
    return words


def _exported(document: Fields) -> StoredSession:
    messages = ((m.child("info"), m.children("parts")) for m in document.children("messages"))
    return StoredSession(document.child("info"), messages)


def _stored_messages(database: sqlite3.Connection, session_id: object) -> Iterator[Message]:
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for message_id, data in database.execute(query, [session_id]):
        rows = database.execute(
            "SELECT data FROM part WHERE message_id = ? ORDER BY id", [message_id]
        )
        yield parse_object(data), (parse_object(part) for (part,) in rows)


def _trajectory(
    session: StoredSession, find: Callable[[str], StoredSession | None], spill: Spill
) -> Trajectory:
    conversation = Conversation(spill)
    conversation.dialect = dialects.OPENCODE
    conversation.name = conversation.session_id = session.info.text("id")
    conversation.client_version = session.info.text("version")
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
    conversation.workspace = session.info.text("directory")
    for info, parts in session.messages:
        conversation.tick(info.child("time").time("created"))
        conversation.model = info.text("modelID") or conversation.model
        cwd = info.child("path").text("cwd")
        conversation.workspace = conversation.workspace or cwd
        if info.text("role") == "user":
            conversation.say(typed_words(info, parts))
            continue
        for part in parts:
            if part.text("type") == "text" and not info.flag("summary"):
                conversation.reply(part.text("text"))
            elif part.text("type") == "tool":
                state, call_id = part.child("state"), part.text("id", "callID")
                call = call_for(
                    part.text("tool"), state.get("input"), cwd or conversation.workspace
                )
                conversation.tick(state.child("time").time("start"))
                conversation.begin(call_id, _settle(call, state))
                child = state.child("metadata").text("sessionId")
                if delegates(call.tool) and (child or state.text("status") == "completed"):
                    children.setdefault(child or call_id, call_id)
        conversation.tick(info.child("time").time("completed"))
    return children


def _settle(call: Call, state: Fields) -> Call:
    status, error = state.text("status"), state.text("error")
    if status == "pending":
        return outcomes.never_ran(call, "it was never started")
    if status == "error":
        is_aborted = "aborted" in error.lower() and isinstance(call.action, Shell)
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
