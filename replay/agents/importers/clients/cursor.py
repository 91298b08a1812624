"""Cursor's agent transcripts, from the editor and the CLI. They hold calls, but no results."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from classifiers.commands import is_read_only
from replay.agents import dialects
from replay.agents.importers import blocks, edit_tools, holes, shell_tools
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import (
    LogFile,
    exists_in,
    files_matching,
    first_record,
    is_plain_name,
)
from replay.agents.importers.vocabulary import Tools, delegates
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Action, Patch, Shell, Trajectory

NAME = "cursor"

_NO_RESULTS = "Cursor logs no tool output, so fidelity is unknown"
_OWN_FOLDER = re.compile(r"/\.cursor/projects/([^/]+)/")
_REDACTED = re.compile(r"^\[REDACTED\]$", re.M)


def _shell(arguments: Fields) -> Action | None:
    action = shell_tools.command(arguments)
    is_detached = isinstance(action, Shell) and arguments.integer("block_until_ms") == 0
    return replace(action, background=True) if isinstance(action, Shell) and is_detached else action


def _delete(arguments: Fields) -> Action | None:
    path = edit_tools.path_in(arguments)
    is_plain = path and "\n" not in path
    return Patch(f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch\n") if is_plain else None


TOOLS: Tools = {
    "Shell": _shell,
    **dict.fromkeys(("Delete", "delete_file"), _delete),
    **dict.fromkeys(("rg", "SemanticSearch", "ReadLints", "SwitchMode", "Await", "AwaitShell")),
    **dict.fromkeys(("GetMcpTools", "UpdateCurrentStep", "SearchConversations")),
}


def recognises(record: Fields) -> bool:
    is_message = record.text("role") in ("user", "assistant") and "type" not in record
    return is_message and "content" in record.child("message")


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation = Conversation()
    conversation.dialect = dialects.CURSOR
    conversation.session_id = log.path.name.partition(".")[0] if _project_of(log.path) else ""
    conversation.is_delegated = log.path.absolute().parent.name == "subagents"
    prompts = _read_messages(conversation, log.records)
    _join_subagents(conversation, log, prompts)
    trajectory = conversation.trajectory(NAME)
    yield replace(
        trajectory,
        workspace=_workspace(trajectory, log.path),
        gaps=(*trajectory.gaps, *_unseen(trajectory)),
        notes=(*trajectory.notes, f"{_NO_RESULTS}: a call that failed is taken to have run"),
    )


def _join_subagents(conversation: Conversation, log: LogFile, prompts: dict[str, str]) -> None:
    """Nothing but its prompt ties a sub-agent to the call that began it."""
    name = log.path.name.partition(".")[0]
    folder = "." if log.path.absolute().parent.name == name else name
    own = log.beside(f"{folder}/subagents/*.jsonl*") if is_plain_name(name) else []
    for path in own or log.beside("subagents/*.jsonl*"):
        task = _query(first_record(path).child("message"))
        origin = next((key for key, prompt in prompts.items() if prompt and prompt in task), "")
        if prompts.pop(origin, "") or own:
            child = conversation.subagent(path.name.partition(".")[0], origin)
            _read_messages(child, log.side_records(path))


def _read_messages(conversation: Conversation, records: Iterable[Fields]) -> dict[str, str]:
    """Returns the prompt of each call that began a sub-agent."""
    prompts = {}
    for number, record in enumerate(records):
        message, role = record.child("message"), record.text("role")
        if number == 0 and role != "user":
            conversation.gaps.append(holes.START_LOST)
        if role == "user":
            conversation.say(_query(message))
        elif role == "assistant":
            parts = [_without_redactions(part) for part in message.children("content")]
            reply = Fields({"content": parts or message.get("content")})
            uses = (part for part in reply.children("content") if part.text("type") == "tool_use")
            for call_id, use in zip(
                blocks.read_reply(conversation, reply, TOOLS), uses, strict=False
            ):
                if delegates(use.text("name")):
                    prompts[call_id] = use.child("input").text("prompt").strip()
        elif record.text("type") != "turn_ended":
            conversation.unknown.add(record.text("type") or role, record)
    return prompts


def _without_redactions(part: Fields) -> dict[str, object]:
    """The mark stands where the model's reasoning was."""
    return part.data | {"text": _REDACTED.sub("", part.text("text"))}


def _query(message: Fields) -> str:
    """Attached files, rules and the time come first, and may hold any text."""
    text = message.prose("content")
    before, closed, _ = text.rpartition("</user_query>")
    if closed:
        return user_words(before.rpartition("<user_query>")[2])
    return "" if text.lstrip().startswith("<") else user_words(text)


def _unseen(trajectory: Trajectory) -> Iterator[str]:
    actions = (call.action for call in trajectory.calls)
    if not trajectory.calls:
        yield "the log shows no call, and early releases of Cursor logged none"
    elif any(isinstance(each, Shell) and not is_read_only(each.command) for each in actions):
        yield f"{_NO_RESULTS}: its commands may have done something else at the time"


def _project_of(log: Path) -> str:
    """The name of Cursor's folder for the project, which is that project's path with dashes."""
    folders = (each for each in log.absolute().parents if each.name == "agent-transcripts")
    return next((folder.parent.name for folder in folders), "")


def _dashed(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _workspace(trajectory: Trajectory, log: Path) -> str | None:
    """No record names the project, but its dashed name confirms a guess."""
    named = [
        path[:4096]
        for call in trajectory.calls
        for path in (call.cwd or "", getattr(call.action, "path", ""))
        if path.startswith("/")
    ]
    in_calls = (own[1] for own in map(_OWN_FOLDER.search, named) if own)
    if not (dashed := _dashed(_project_of(log) or next(in_calls, ""))):
        return trajectory.workspace
    guesses = (
        str(folder)
        for path in map(PurePosixPath, dict.fromkeys([trajectory.workspace or "/", *named]))
        for folder in (path, *path.parents)
    )
    confirmed = next((guess for guess in guesses if _dashed(guess) == dashed), None)
    return confirmed or next(_folders_called(dashed, Path("/")), trajectory.workspace)


def _folders_called(dashed: str, top: Path) -> Iterator[str]:
    """This machine's folders below `top` whose path has that dashed name."""
    with suppress(OSError):
        for folder in sorted(top.iterdir()):
            name = _dashed(str(folder))
            if f"{dashed}-".startswith(f"{name}-") and _dashed(folder.name) and folder.is_dir():
                yield from [str(folder)] if name == dashed else _folders_called(dashed, folder)


def _logs() -> Iterator[Path]:
    patterns = ["*/agent-transcripts/*.jsonl", "*/agent-transcripts/*/*.jsonl"]
    paths = files_matching(Path.home() / ".cursor/projects", patterns)
    return (path for path in paths if path.parent.name != "subagents")


def _is_side_file(path: Path) -> bool:
    folder = path.parent.parent
    return path.parent.name == "subagents" and exists_in(folder, "{}.jsonl*", folder.name)


FORMAT = Format(NAME, recognises, read, logs=_logs, is_side_file=_is_side_file)
