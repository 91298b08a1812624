"""Claude Code: session files, their sub-agents' files, and `--output-format stream-json`."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from replay.agents import dialects
from replay.agents.importers import outcomes, sightings
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields, version_of, whole_characters
from replay.agents.importers.log_file import (
    MAX_AGENT_DEPTH,
    LogFile,
    files_matching,
    first_record,
    is_plain_name,
)
from replay.agents.importers.shell_tools import shell_named
from replay.agents.importers.spill import Spill, SpilledList
from replay.agents.importers.vocabulary import call_for, delegates
from replay.agents.importers.wrappers import tagged, user_words
from replay.run.trajectory import Backup, Call, Edit, Read, Shell, Sighting, Trajectory, Write

NAME = "claude-code"

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic")


def recognises(record: Fields) -> bool:
    return record.text("type") in ("user", "assistant") and "content" in record.child("message")


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation = Conversation()
    session = _Session(log, conversation, Seen())
    session.read(log.records)
    session.join_subagents()
    if version_of(conversation.client_version)[:2] == (2, 0):
        conversation.dialect = dialects.CLAUDE_CODE_2_0
    else:
        conversation.dialect = dialects.CLAUDE_CODE
    # Older logs do not name the shell, and zsh is what macOS gives its users.
    shell = session.shell or ("zsh" if conversation.workspace.startswith("/Users/") else "")
    if flags := shell_named(shell):
        conversation.dialect = replace(conversation.dialect, shell=flags)
    conversation.backups = _locate_backups(conversation, log.path)
    yield conversation.trajectory(NAME)


def home_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _locate_backups(conversation: Conversation, log: Path) -> list[Backup]:
    if not is_plain_name(conversation.session_id):
        return []
    projects = log.absolute().parent.parent
    home = projects.parent if projects.name == "projects" else home_folder()
    folder = home / "file-history" / conversation.session_id
    return [replace(b, copy=b.copy and folder / b.copy) for b in conversation.backups]


def typed_words(record: Fields) -> str:
    """What the user typed, if this record holds any."""
    if record.flag("isSidechain", *_NOT_TYPED) or record.text("parent_tool_use_id"):
        return ""
    attachment = record.child("attachment")
    if attachment.text("type") == "queued_command" and not attachment.flag("isMeta"):
        return user_words(*attachment.parts("prompt"))
    if record.text("type") == "user":
        return user_words(*record.child("message").parts("content"))
    return ""


class _Session:
    def __init__(self, log: LogFile, conversation: Conversation, seen: Seen) -> None:
        self.shell = ""
        self._log, self._conversation = log, conversation
        self._seen = seen
        """Ids of records, calls and files, which resuming and forking write again."""
        self._running: dict[str, str] = {}
        """The agent of each call that has no result yet."""
        self._delegations: dict[str, str] = {}
        self._agent_calls: dict[str, str] = {}
        self._inline_agents: set[str] = set()
        self._echoes: SpilledList[Fields] = SpilledList(Spill())
        """Sub-agents' records, which some releases repeat in the parent's file as progress."""
        self._calls_counted: dict[str, int | None] = {}
        """How many calls each delegation's result says were made; None if the agent went on."""
        self._calls_read = 0
        self._reset_cwd = ""
        self._after_command = False

    def read(self, records: Iterable[Fields]) -> None:
        for record in records:
            if not self._seen.admit(record.text("uuid")):
                continue
            self._conversation.tick(record.time("timestamp"))
            self._inline_agents.add(_agent_of(record))
            self._note_setting(record)
            self._read_words(record)
            if record.text("type") == "assistant":
                self._read_reply(record)
            elif record.text("type") == "user":
                self._read_results(record)
            elif record.child("data").text("type") == "agent_progress":
                self._echoes.append(_echoed(record))
            notice = record.child("attachment").prose("prompt") or record.child("message").prose(
                "content"
            )
            if notice.startswith("<task-notification>"):
                self._conversation.session_ended(tagged(notice, "task-id"))

    def join_subagents(self, depth: int = 0) -> None:
        joined = set()
        files = self._subagent_files(own=depth == 0) if depth < MAX_AGENT_DEPTH else ()
        for path in files:
            name = path.name.removeprefix("agent-").partition(".")[0]
            meta = next(files_matching(path.parent, [f"agent-{name}.meta.json"]), None)
            origin = self._agent_calls.get(name) or (
                first_record(meta).text("toolUseId") if meta else ""
            )
            joined.add(origin)
            if self._seen.admit(f"agent {name}"):
                child = _Session(self._log, self._conversation.subagent(name, origin), self._seen)
                child._conversation.session_id = self._conversation.session_id
                child.read(self._log.side_records(path))
                child.join_subagents(depth + 1)
        if "sidechain" in self._inline_agents:
            return
        joined |= {self._agent_calls.get(agent, agent) for agent in self._inline_agents if agent}
        joined |= self._join_echoes(joined, depth)
        for call_id, description in self._delegations.items():
            if call_id not in joined and self._calls_counted.get(call_id) != 0:
                self._conversation.lacks_subagent(repr(description or call_id))

    def _join_echoes(self, joined: set[str], depth: int) -> set[str]:
        """Stands in for missing files. Returns the delegations of which no call is missing."""
        children: dict[str, _Session] = {}
        for record in self._echoes if depth < MAX_AGENT_DEPTH else ():
            if (origin := record.text("parentToolUseID")) in joined:
                continue
            if origin not in children:
                agent = self._conversation.subagent(record.text("agentId"), origin)
                children[origin] = _Session(self._log, agent, self._seen)
            children[origin].read([record])
        for child in children.values():
            child.join_subagents(depth + 1)
        counts = {origin: self._calls_counted.get(origin, 0) for origin in children}
        return {
            origin
            for origin, count in counts.items()
            if count is not None and children[origin]._calls_read >= count
        }

    def _subagent_files(self, *, own: bool) -> list[Path]:
        """The files of the agents that results name and, for the main agent, all of the session."""
        log = self._log.path
        sessions = {self._conversation.session_id, log.name.partition(".")[0]}
        folders = [f"{name}/subagents" for name in sorted(sessions) if is_plain_name(name)]
        patterns = [
            f"{folder}/agent-{name}.jsonl*"
            for name in filter(is_plain_name, self._agent_calls)
            for folder in (*folders, ".")
        ]
        if own:
            patterns += [f"{folder}/**/agent-*.jsonl*" for folder in folders]
        paths = dict.fromkeys(files_matching(log.parent, patterns))
        return [path for path in paths if path != log and is_plain_name(path.name)]

    def _read_words(self, record: Fields) -> None:
        text = record.child("message").prose("content") if record.text("type") == "user" else ""
        if self._after_command and record.flag("isMeta") and not record.flag("isSidechain"):
            # The text that a slash command stands for is what the user asked with it.
            self._conversation.say(user_words(text))
        else:
            self._conversation.say(typed_words(record))
        if record.text("type") in ("user", "assistant"):
            self._after_command = text.startswith("<command-")

    def _note_setting(self, record: Fields) -> None:
        conversation, attachment = self._conversation, record.child("attachment")
        conversation.workspace = conversation.workspace or record.text("cwd")
        conversation.session_id = record.text("sessionId", "session_id") or conversation.session_id
        version = record.text("version", "claude_code_version")
        conversation.client_version = conversation.client_version or version
        self.shell = self.shell or attachment.child("snapshot").text("shell")
        if (status := attachment.child("context").text("gitStatus")) and not conversation.commit:
            conversation.commit = status.partition("Recent commits:\n")[2].partition(" ")[0]
            conversation.listed = re.findall(r'^\?\? ([^"\n]+)$', status, re.M)
        if record.text("type") == "file-history-snapshot":
            self._note_backups(record.child("snapshot", "trackedFileBackups"))

    def _note_backups(self, backups: Fields) -> None:
        for path in backups.data:
            backup = backups.child(path)
            name, version = backup.text("backupFileName"), backup.integer("version")
            if self._seen.admit(f"backup {path} {version}") and (not name or is_plain_name(name)):
                copy = Path(name) if name else None
                noted = Backup(
                    whole_characters(path), copy, backup.time("backupTime"), version == 1
                )
                self._conversation.backups.append(noted)

    def _read_reply(self, record: Fields) -> None:
        message, agent = record.child("message"), _agent_of(record)
        if not agent and message.text("model") != "<synthetic>":
            self._conversation.reply(message.prose("content"))
        if message.text("model") != "<synthetic>" and not (agent and self._conversation.model):
            self._conversation.model = message.text("model") or self._conversation.model
        for block in message.children("content"):
            call_id = block.text("id")
            if block.text("type") != "tool_use" or not self._seen.admit(call_id):
                continue
            call = call_for(
                block.text("name"), block.get("input"), record.text("cwd") or self._reset_cwd
            )
            self._reset_cwd = ""
            self._conversation.begin(call_id, replace(call, agent=agent))
            self._running[call_id] = agent
            self._calls_read += 1
            if delegates(call.tool):
                self._delegations[call_id] = block.child("input").text("description")

    def _read_results(self, record: Fields) -> None:
        details = Fields(record.get("toolUseResult", "tool_use_result"))
        for block in record.child("message").children("content"):
            call_id = block.text("tool_use_id")
            call = self._conversation.call(call_id) if call_id in self._running else None
            if block.text("type") != "tool_result" or call is None:
                continue
            agent = self._running.pop(call_id)
            text = block.prose("content")
            call = _settle(call, text, block.flag("is_error"), record, details)
            self._conversation.update(call_id, call)
            if call.denied:
                self._delegations.pop(call_id, None)
            elif call_id in self._delegations:
                named = re.search(r"^agentId: ([\w-]+)", text, re.M)
                self._agent_calls[details.text("agentId") or (named[1] if named else "")] = call_id
                if not block.flag("is_error"):
                    self._calls_counted[call_id] = details.integer("totalToolUseCount")
            elif isinstance(call.action, Shell):
                self._follow_cwd(agent, record.text("cwd"), call, text)

    def _follow_cwd(self, agent: str, cwd: str, finished: Call, output: str) -> None:
        """Calls of one reply are logged before any has run, so a `cd` moves those still waiting."""
        if not cwd:
            reset = re.search(r"^Shell cwd was reset to (.{1,4096})\Z", output, re.M)
            self._reset_cwd = reset[1] if reset else self._reset_cwd
        elif cwd != finished.cwd:
            for call_id, its_agent in self._running.items():
                if its_agent == agent and (call := self._conversation.call(call_id)):
                    self._conversation.update(call_id, replace(call, cwd=cwd))


def _agent_of(record: Fields) -> str:
    if record.flag("isSidechain"):
        return record.text("agentId") or "sidechain"
    return record.text("parent_tool_use_id")


def _echoed(progress: Fields) -> Fields:
    data = progress.child("data")
    setting = {key: progress.get(key) for key in ("cwd", "timestamp", "parentToolUseID")}
    return Fields({**setting, **data.child("message").data, "agentId": data.get("agentId")})


def _settle(call: Call, text: str, is_error: bool, record: Fields, details: Fields) -> Call:
    if record.child("permissionDecision").text("decision") == "reject" or (
        is_error and record.text("toolDenialKind")
    ):
        return outcomes.never_ran(call, text)
    if details.text("backgroundTaskId"):
        return outcomes.still_running(call, "", details.text("backgroundTaskId"))
    call = outcomes.claude_code(call, text, is_error)
    if details.flag("interrupted") and call.result and not call.result.timed_out:
        call = outcomes.ran(call, call.result.output, failed=True)
    return call if is_error else sightings.with_sightings(call, _sightings(call, text, details))


def _sightings(call: Call, text: str, details: Fields) -> Iterator[Sighting]:
    """The client turns CRLF into LF in everything that it shows, so nothing here is exact."""
    original = details.optional_text("originalFile", "originalFileContents")
    match call.action:
        case Read(path) if (content := details.child("file").optional_text("content")) is not None:
            file = details.child("file")
            whole = file.integer("startLine") == 1 and file.get("numLines") == file.get(
                "totalLines"
            )
            yield Sighting(path, content, whole=whole, exact=False)
        case Read(path) if call.tool == "Read":
            yield from sightings.in_listing(path, text, to_the_end=False)
        case Write(path) if details.text("type") == "create" or text.startswith("File created"):
            yield Sighting(path, None)
        case Edit(path, (first, *_)) if not first.old and not original:
            yield Sighting(path, None)
        case Write(path) | Edit(path) if original is not None:
            yield Sighting(path, original, exact=False)
        case Write(path) | Edit(path):
            for hunk in details.children("structuredPatch"):
                yield from sightings.in_hunk(path, hunk.texts("lines"))
        case Shell():
            for file in details.child("bashEditDiff").children("files"):
                yield from _shell_edit(file)


def _shell_edit(file: Fields) -> Iterator[Sighting]:
    path = file.text("filePath")
    hunks = [hunk.texts("lines") for hunk in file.children("hunks")]
    created = file.flag("created")
    if created or file.flag("deleted"):
        yield Sighting(path, None, after=not created)
        # A large or binary file has no hunks, or fewer lines than their header counts.
        if len(hunks) == 1:
            content = sightings.side_of(hunks[0], after=created)
            counted = file.first("hunks").integer("newLines" if created else "oldLines") or 0
            yield Sighting(path, content, created, whole=len(hunks[0]) >= counted, exact=False)
    else:
        for hunk in hunks:
            yield from sightings.in_hunk(path, hunk)
