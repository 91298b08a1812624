"""Gemini CLI: chats as one document or as JSON Lines, and `--output-format stream-json`."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from replay.agents import dialects
from replay.agents.importers import holes, outcomes, sightings
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.edit_tools import path_in
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format, Opening, folder_from
from replay.agents.importers.log_file import (
    MAX_AGENT_DEPTH,
    LogFile,
    exists_in,
    files_matching,
    is_plain_name,
    read_records,
    start_of,
)
from replay.agents.importers.vocabulary import call_for, delegates
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call, Edit, Read, Shell, Sighting, Trajectory, Write

NAME = "gemini-cli"

_RECORDS_GLANCED_AT = 200
_KNOWN_RECORDS = re.compile(
    r"user|gemini|info|warning|error|init|message|tool_use|tool_result|result"
)
_WORKSPACE = re.compile(r"(?:Workspace Directories:\*\*\n +- |working in the directory: )(.+)")
_TREE_LINE = re.compile(r"^((?:│   |    )*)[├└]───(.+)$", re.M)
_PATH = re.compile(r"(?<![\w/])/[^\s\"'`:;,()]{1,300}")
_NO_FILE_TEXT = re.compile(
    r"\s*(IMPORTANT: The file content has been trunc|Cannot |Binary content)"
)


def recognises(record: Fields) -> bool:
    return (
        ("sessionId" in record and "projectHash" in record)
        or record.text("type") == "gemini"
        or (record.text("type") == "tool_use" and "tool_id" in record)
        or (record.text("type") == "init" and "session_id" in record and "model" in record)
    )


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation = Conversation()
    conversation.dialect = dialects.GEMINI_CLI
    _Chat(log, conversation, set()).read(log.records)
    yield conversation.trajectory(NAME)


def _messages_in(record: Fields) -> Iterator[Fields]:
    """A record is a message, a whole chat, or a checkpoint that lists the messages again."""
    if "type" in record:
        yield record
    yield from (record.child("$set") or record).children("messages")


def _typed_words(message: Fields) -> str:
    if message.text("type") != "user":
        return ""
    # Where `@file` or a custom command was expanded, what was typed is kept apart.
    parts = message.parts("displayContent") or message.parts("content")
    return user_words(*parts).partition("\n--- Content from referenced files")[0]


def _workspace_in(message: Fields) -> str:
    text = message.prose("content")
    match = _WORKSPACE.search(text) if "This is the Gemini CLI" in text[:100] else None
    return match[1] if match else ""


def project_hash(folder: str) -> str:
    return hashlib.sha256(folder.encode(errors="replace")).hexdigest()


class _Chat:
    def __init__(self, log: LogFile, conversation: Conversation, agents: set[str]) -> None:
        self._log, self._conversation, self._agents = log, conversation, agents
        self._project_hash = ""
        self._said = Seen()
        self._settled: set[str] = set()
        self._delegations: dict[str, str] = {}
        """The id of each call that ran a sub-agent, and that agent's id where the log has it."""
        self._streamed = ""
        self._is_open_stream = False

    def read(self, records: Iterable[Fields], depth: int = 0) -> None:
        conversation = self._conversation
        # `$rewindTo` is passed over: it takes back messages, not what their calls did.
        for record in records:
            conversation.is_delegated |= record.text("kind") == "subagent"
            if not any(key in record for key in ("type", "sessionId", "$set", "$rewindTo")):
                conversation.unknown.add(next(iter(record.data), ""), record)
            conversation.session_id = conversation.session_id or record.text(
                "sessionId", "session_id"
            )
            conversation.workspace = conversation.workspace or "".join(
                record.texts("directories")[:1]
            )
            conversation.tick(record.time("startTime"))
            self._project_hash = self._project_hash or record.text("projectHash")
            for message in _messages_in(record):
                conversation.tick(message.time("timestamp"))
                conversation.model = message.text("model") or conversation.model
                self._read_message(message)
                self._read_stream_event(message)
        conversation.reply(self._streamed)
        conversation.gaps += [holes.START_LOST] * (not conversation.session_id)
        conversation.gaps += [holes.END_LOST] * self._is_open_stream
        self._join_subagents(depth)

    def _read_message(self, message: Fields) -> None:
        conversation, message_id = self._conversation, message.text("id")
        if message.text("type") == "gemini" or "toolCalls" in message:
            thoughts = (each.text("description") for each in message.children("thoughts"))
            if self._is_new(message_id, thought := "\n".join(thoughts)):
                conversation.reason(thought)
            if self._is_new(message_id, message.prose("content")):
                conversation.reply(message.prose("content"))
            for number, logged in enumerate(message.children("toolCalls")):
                self._read_call(logged.text("id") or f"{message_id} {number}", logged)
        elif not _KNOWN_RECORDS.fullmatch(message.text("type")):
            conversation.unknown.add(message.text("type"), message)
        elif self._is_new(message_id):
            self._check_results(message)
            conversation.say(_typed_words(message))
            if not conversation.listed and (workspace := _workspace_in(message)):
                conversation.workspace = workspace
                conversation.listed = _listed(message.prose("content"))

    def _is_new(self, message_id: str, text: str = "") -> bool:
        return self._said.admit(message_id and f"{message_id} {hash(text)}")

    def _check_results(self, message: Fields) -> None:
        """The user's next message repeats the results of the calls before it."""
        for part in message.children("content"):
            call_id = part.child("functionResponse").text("id")
            if call_id and call_id not in self._conversation:
                self._conversation.gaps.append(holes.CALL_LOST)

    def _read_call(self, call_id: str, logged: Fields) -> None:
        """A message is written again under the same id as its calls make progress."""
        if call_id in self._settled:
            return
        conversation = self._conversation
        response = logged.first("result").child("functionResponse", "response")
        text = response.text("output", "error")
        self._find_workspace(path_in(logged.child("args")), text[:2000])
        call = call_for(logged.text("name"), logged.get("args"), conversation.workspace)
        if call_id not in conversation:
            conversation.begin(call_id, call)
        begun = conversation.call(call_id) or call
        call = _settle(replace(begun, action=call.action), logged.text("status"), text)
        conversation.tick(logged.time("timestamp"))
        conversation.update(call_id, sightings.with_sightings(call, _sightings(call, logged)))
        if logged.text("status") in ("success", "error", "cancelled"):
            self._settled.add(call_id)
        if logged.text("agentId") or (delegates(call.tool) and not call.denied):
            self._delegations[call_id] = logged.text("agentId")

    def _read_stream_event(self, event: Fields) -> None:
        conversation, call_id = self._conversation, event.text("tool_id")
        if event.text("role") != "assistant":
            conversation.reply(self._streamed)
            self._streamed = ""
        match event.text("type"), event.text("role"):
            case "init" | "result" as kind, _:
                self._is_open_stream = kind == "init"
            case "message", "user":
                conversation.say(user_words(event.text("content")))
            case "message", "assistant":
                self._streamed += event.text("content")
            case "tool_use", _:
                conversation.begin(
                    call_id, call_for(event.text("tool_name"), event.get("parameters"))
                )
            case "tool_result", _ if call := conversation.call(call_id):
                conversation.update(call_id, _settle_streamed(call, event))
                if delegates(call.tool):
                    self._delegations[call_id] = ""
            case "tool_result", _:
                conversation.gaps.append(holes.CALL_LOST)

    def _find_workspace(self, file: str, output: str) -> None:
        """Old chats hold only a hash of the project's path, which confirms a guess."""
        if self._conversation.workspace:
            return
        resolved = re.match(r"Successfully [\w ]+: (/.+?)(?:\.| \(.*)?$", output, re.M)
        if resolved and file and resolved[1].endswith(f"/{file}"):
            self._conversation.workspace = resolved[1].removesuffix(f"/{file}")
        for path in map(PurePosixPath, [file[:1000], *_PATH.findall(output)[:5]]):
            for folder in map(str, (path, *path.parents)):
                if project_hash(folder) == self._project_hash:
                    self._conversation.workspace = folder

    def _join_subagents(self, depth: int) -> None:
        session = self._conversation.session_id
        is_followed = depth < MAX_AGENT_DEPTH and is_plain_name(session)
        found = self._log.beside(f"{session}/*.json*") if is_followed else []
        files = {path.name.partition(".")[0]: path for path in found}
        origins = {agent: call_id for call_id, agent in self._delegations.items()}
        for agent, path in files.items():
            if agent not in self._agents and is_plain_name(agent):
                self._agents.add(agent)
                child = self._conversation.subagent(agent, origins.get(agent, ""))
                child.workspace = self._conversation.workspace
                _Chat(self._log, child, self._agents).read(self._log.side_records(path), depth + 1)
        for call_id, agent in self._delegations.items():
            if agent not in files and (agent or not files):
                self._conversation.lacks_subagent(agent or call_id)


def _settle(call: Call, status: str, text: str) -> Call:
    if status in ("validating", "awaiting_approval"):
        return outcomes.never_ran(call, "it was still waiting for approval")
    if status not in ("success", "error", "cancelled"):
        return replace(call, denied=False, result=None)
    if isinstance(call.action, Shell):
        if status == "success" or re.search(r"^(Output: |Command was )", text, re.M):
            return outcomes.gemini_shell(call, text)
        if status == "cancelled" and "cancelled tool execution" in text:
            return outcomes.ran(call, "", failed=True)
    if status == "success" or (status == "error" and isinstance(call.action, Read)):
        return outcomes.ran(call, text, failed=status != "success")
    is_refused = "denied by policy" in text or re.match(r"params(/\S+)? must ", text)
    if isinstance(call.action, Shell) or status == "cancelled" or is_refused:
        return outcomes.never_ran(call, text)
    return outcomes.ran(call, text, failed=True)


def _settle_streamed(call: Call, event: Fields) -> Call:
    """The stream has a command's output as the user saw it, and no exit code."""
    output = event.text("output")
    if event.text("status") != "success":
        return _settle(call, "error", event.child("error").text("message") or output)
    if isinstance(call.action, Shell) and call.action.background:
        return outcomes.gemini_shell(call, output)
    return outcomes.ran(call, output, failed=None if isinstance(call.action, Shell) else False)


def _sightings(call: Call, logged: Fields) -> list[Sighting]:
    display = logged.child("resultDisplay")
    if call.result is None or call.result.failed:
        return []
    output = call.result.output
    match call.action:
        case Write(path) | Edit(path) if (new := display.optional_text("newContent")) is not None:
            is_new = display.flag("isNewFile") or output.startswith("Successfully created")
            old = None if is_new else display.optional_text("originalContent")
            # An edit shows the file with LF line ends, and a write's new text may be given CRLF.
            before = Sighting(path, old, exact=old is None or isinstance(call.action, Write))
            return [before, Sighting(path, new, after=True, exact=False)]
        case Write(path) if output.startswith("Successfully created"):
            return [Sighting(path, None)]
        case Read(path, partial) if call.tool == "read_file" and not _NO_FILE_TEXT.match(output):
            text = output.removeprefix("<untrusted_context>\n").removesuffix(
                "\n</untrusted_context>"
            )
            return [Sighting(path, text, whole=not partial, exact=False)] if output else []
    return []


def _listed(context: str) -> list[str]:
    """The paths of the folder tree that opens a chat."""
    paths: list[str] = []
    above: list[str] = []
    for indent, name in _TREE_LINE.findall(context):
        if name != "...":
            above[len(indent) // 4 :] = [re.sub(r"/\.\.\.$", "/", name)]
            paths.append("".join(above))
    return paths


def _logs() -> Iterator[Path]:
    home = folder_from("GEMINI_CLI_HOME", Path.home())
    return files_matching(home, [".gemini/tmp/*/chats/session-*.json*"])


def _openings(path: Path, project: Path) -> Iterator[Opening]:
    marker = next(files_matching(path.parent.parent, [".project_root"]), None)
    workspace = start_of(marker).strip() if marker else ""
    for record in islice(read_records(path), _RECORDS_GLANCED_AT):
        if record.text("kind") == "subagent":
            return
        if record.text("projectHash") == project_hash(str(project.absolute())):
            workspace = str(project.absolute())
        for message in _messages_in(record):
            workspace = workspace or _workspace_in(message)
            if task := _typed_words(message):
                yield Opening(workspace, task)
                return


def _is_side_file(path: Path) -> bool:
    has_parent = exists_in(path.parent.parent, "*-{}.json*", path.parent.name[:8])
    return has_parent and re.match(r'\s*\{[^{}]*"kind":\s*"subagent"', start_of(path)) is not None


FORMAT = Format(NAME, recognises, read, logs=_logs, openings=_openings, is_side_file=_is_side_file)
