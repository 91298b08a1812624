"""Claude Code: session files, their sub-agents' files, and `--output-format stream-json`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from replay.agents import dialects
from replay.agents.importers import blocks, holes
from replay.agents.importers.clients import claude_results
from replay.agents.importers.clients.claude_prompts import Prompts
from replay.agents.importers.conversation import Conversation, Seen
from replay.agents.importers.fields import Fields, version_of, whole_characters
from replay.agents.importers.format import Format, folder_from
from replay.agents.importers.log_file import (
    MAX_AGENT_DEPTH,
    LogFile,
    exists_in,
    files_matching,
    first_record,
    is_plain_name,
)
from replay.agents.importers.shell_tools import shell_named
from replay.agents.importers.spill import Spill, SpilledList
from replay.agents.importers.vocabulary import call_for, delegates
from replay.agents.importers.wrappers import tagged
from replay.run.trajectory import Backup, Call, Shell, Trajectory

NAME = "claude-code"

_KNOWN_RECORDS = re.compile(
    r"user|assistant|system|attachment|progress|summary|result|stream_event|queue-operation|tag"
    r"|file-history-\w+|api-request[\w-]*|call-started|tools-used|last-prompt|(permission-)?mode"
    r"|(ai|custom)-title|agent-(name|color|setting)|pr-link|atis-latch|cost-state|worktree-state"
    r"|rate_limit_event|tool_progress|tool_use_summary|content-replacement|attribution-snapshot"
)


def recognises(record: Fields) -> bool:
    return record.text("type") in ("user", "assistant") and "content" in record.child("message")


def read(log: LogFile) -> Iterator[Trajectory]:
    conversation = Conversation()
    chain = holes.Chain()
    session = _Session(log, conversation, Seen(), chain)
    session.read(log.records)
    session.join_subagents()
    conversation.gaps += [*chain.gaps(), *[holes.END_LOST] * session.is_open_stream]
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


def _home_folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _locate_backups(conversation: Conversation, log: Path) -> list[Backup]:
    if not is_plain_name(conversation.session_id):
        return []
    projects = log.absolute().parent.parent
    home = projects.parent if projects.name == "projects" else _home_folder()
    folder = home / "file-history" / conversation.session_id
    return [replace(b, copy=b.copy and folder / b.copy) for b in conversation.backups]


class _Session:
    def __init__(
        self, log: LogFile, conversation: Conversation, seen: Seen, chain: holes.Chain
    ) -> None:
        self.shell = ""
        self.is_open_stream = False
        self._chain, self._prompts = chain, Prompts()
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
        self._early_results: dict[str, Fields] = {}
        """By call. A quick tool's result may be written before the call itself."""
        self._calls_read = 0
        self._reset_cwd = ""

    def read(self, records: Iterable[Fields]) -> None:
        for record in records:
            if not self._seen.admit(record.text("uuid")):
                continue
            self._conversation.tick(record.time("timestamp"))
            self._inline_agents.add(_agent_of(record))
            self._note_setting(record)
            self._note_place(record)
            self._conversation.say(self._prompts.words_in(record))
            if record.text("type") == "assistant":
                self._read_reply(record)
            elif record.text("type") == "user":
                self._read_results(record)
            elif record.child("data").text("type") == "agent_progress":
                self._echoes.append(_echoed(record))
            notice = record.child("attachment").prose("prompt") or record.child("message").prose(
                "content"
            )
            # A monitor also notifies of each line of output.
            if notice.startswith("<task-notification>") and "<event>" not in notice:
                self._conversation.session_ended(tagged(notice, "task-id"))

    def join_subagents(self, depth: int = 0) -> None:
        self._conversation.gaps += [holes.CALL_LOST] * bool(self._early_results)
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
                child = _Session(
                    self._log, self._conversation.subagent(name, origin), self._seen, self._chain
                )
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
                children[origin] = _Session(self._log, agent, self._seen, self._chain)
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
        paths = dict.fromkeys(self._log.beside(*patterns))
        return [path for path in paths if path != log and is_plain_name(path.name)]

    def _note_place(self, record: Fields) -> None:
        kind = record.text("type")
        # Progress records may follow ones that the client never writes out.
        parent = "" if kind == "progress" else record.text("parentUuid")
        if record.text("logicalParentUuid") and self._chain.is_empty:
            self._conversation.gaps.append(holes.START_LOST)  # It opens with a compaction.
        self._chain.link(record.text("uuid"), parent)
        if kind == "result" or (kind, record.text("subtype")) == ("system", "init"):
            self.is_open_stream = kind != "result"
        elif not _KNOWN_RECORDS.fullmatch(kind):
            self._conversation.unknown.add(kind, record)
        elif kind in ("user", "assistant") and not recognises(record):
            self._conversation.gaps.append("some messages are in a layout that is not known")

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
            self._conversation.reason(message.reasoning("content"))
            self._conversation.reply(message.prose("content"))
        if message.text("model") != "<synthetic>" and not (agent and self._conversation.model):
            self._conversation.model = message.text("model") or self._conversation.model
        for block in blocks.call_blocks(self._conversation, message):
            if not self._seen.admit(call_id := block.text("id")):
                continue
            self._prompts.note_call(block)
            call = call_for(
                block.text("name"), block.get("input"), record.text("cwd") or self._reset_cwd
            )
            self._reset_cwd = ""
            self._conversation.begin(call_id, replace(call, agent=agent))
            self._running[call_id] = agent
            self._calls_read += 1
            if delegates(call.tool):
                self._delegations[call_id] = block.child("input").text("description")
            if result := self._early_results.pop(call_id, None):
                self._read_results(result)

    def _read_results(self, record: Fields) -> None:
        details = Fields(record.get("toolUseResult", "tool_use_result"))
        for block in record.child("message").children("content"):
            call_id = block.text("tool_use_id")
            call = self._conversation.call(call_id) if call_id in self._running else None
            if block.text("type") == "tool_result" and call_id not in self._seen:
                self._early_results[call_id] = record
            if block.text("type") != "tool_result" or call is None:
                continue
            agent = self._running.pop(call_id)
            text = block.prose("content")
            call = claude_results.settle(call, text, block.flag("is_error"), record, details)
            self._conversation.update(call_id, call, details.child("answers"))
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


def _logs() -> Iterator[Path]:
    config = folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "claude"
    for home in (_home_folder(), config):
        paths = files_matching(home, ["projects/*/*.jsonl"])
        yield from (path for path in paths if not path.name.startswith("agent-"))


def _is_side_file(path: Path) -> bool:
    for folder in path.parents[:3]:
        if folder.name in ("subagents", "tool-results"):
            return exists_in(folder.parent.parent, "{}.jsonl*", folder.parent.name)
    is_beside = path.name.startswith("agent-")
    return is_beside and exists_in(path.parent, "{}.jsonl*", first_record(path).text("sessionId"))


FORMAT = Format(
    NAME,
    recognises,
    read,
    logs=_logs,
    is_side_file=_is_side_file,
    companions=("sessions-index.json", "*.meta.json"),
    bookkeeping=r'\{"type": ?"(?:last-prompt|cost-state|summary|(?:ai|custom)-title)"',
)
