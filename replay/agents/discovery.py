"""Finds the logs that clients keep on this machine, reading only the start of each."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import platformdirs

from replay.agents.importers import claude_code, codex, gemini_cli, opencode, openhands
from replay.agents.importers.fields import Fields
from replay.agents.importers.formats import read_trajectories
from replay.agents.importers.log_file import (
    files_matching,
    first_record,
    is_plain_name,
    read_records,
)
from replay.common.text_input import open_text
from snapshot.errors import UserError

_RECORDS_READ = 200
_TASK_LENGTH = 100


@dataclass(frozen=True)
class FoundLog:
    path: Path
    source: str
    workspace: str | None
    time: float
    """When it last changed, in seconds since the epoch."""
    task: str
    """The first words, on one line. They are the log's own, so they may hold a secret."""
    name: str = ""
    """The trajectory's name, where the file holds several."""

    def is_of(self, project: Path) -> bool:
        """Whether the agent worked in this folder, or above it but below the home folder."""
        if self.workspace is None:
            return False
        workspace = Path(self.workspace)
        folders = {project.absolute(), project.resolve()}
        if Path.home().is_relative_to(workspace):
            return workspace in folders
        return any(f.is_relative_to(workspace) or workspace.is_relative_to(f) for f in folders)


def find_logs(project: Path) -> list[FoundLog]:
    """The project's own first, and newest first. Sub-agents' and unreadable files are left out."""
    found: list[FoundLog] = []
    for folder, patterns, describe in _places():
        for path in files_matching(folder, patterns):
            with suppress(UserError, OSError):
                found += describe(path, project)
    own = {log.workspace: log for log in found}
    is_own = {workspace: log.is_of(project) for workspace, log in own.items()}
    return sorted(dict.fromkeys(found), key=lambda log: (not is_own[log.workspace], -log.time))


def is_subagent_log(path: Path) -> bool:
    """Whether the file is read as part of another log that is there too."""
    name, path = path.name, path.absolute()
    for folder in path.parents[:3]:
        if folder.name in ("subagents", "tool-results"):
            return _exists(folder.parent.parent, folder.parent.name, "{}.jsonl*")
    if name.startswith("agent-"):
        return _exists(path.parent, first_record(path).text("sessionId"), "{}.jsonl*")
    if name.startswith("rollout-"):
        return codex.rollout_of(codex.parent_thread(first_record(path)), path) is not None
    if name.startswith("event-"):
        return any((folder / openhands.STATE_FILE).is_file() for folder in path.parents[:2])
    if re.fullmatch(r"trajectory\.(cont|summarization)-.+\.json", name):
        return (path.parent / "trajectory.json").is_file()
    start = _start_of(path)
    if parent := re.match(r'\s*\{\s*"info":\s*\{[^{}]*"parentID":\s*"(\w+)"', start):
        return _exists(path.parent, parent[1], "*{}*.json*")
    is_gemini_subagent = re.match(r'\s*\{[^{}]*"kind":\s*"subagent"', start) is not None
    return is_gemini_subagent and _exists(path.parent.parent, path.parent.name[:8], "*-{}.json*")


_Describer = Callable[[Path, Path], Iterator[FoundLog]]


def _places() -> list[tuple[Path, list[str], _Describer]]:
    home = Path.home()
    data = _folder("XDG_DATA_HOME", home / ".local/share")
    config = _folder("XDG_CONFIG_HOME", home / ".config")
    database = data / "opencode" / (os.environ.get("OPENCODE_DB") or "opencode*.db")
    mini = _folder("MSWEA_GLOBAL_CONFIG_DIR", platformdirs.user_config_path("mini-swe-agent"))
    hands = _folder("OPENHANDS_PERSISTENCE_DIR", home / ".openhands") / "conversations"
    rollouts = ["sessions/**/rollout-*.jsonl*", "archived_sessions/rollout-*.jsonl*"]
    return [
        (claude_code.home_folder(), ["projects/*/*.jsonl"], _claude_code),
        (config / "claude", ["projects/*/*.jsonl"], _claude_code),
        (_folder("CODEX_HOME", home / ".codex"), rollouts, _codex),
        (_folder("GEMINI_CLI_HOME", home), [".gemini/tmp/*/chats/session-*.json*"], _gemini_cli),
        (database.parent, [database.name], _opencode),
        (mini, ["*.traj.json"], _any_log),
        (_folder("OPENHANDS_CONVERSATIONS_DIR", hands), [f"*/{openhands.STATE_FILE}"], _any_log),
    ]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _found(path: Path, source: str, workspace: str | None, task: str) -> FoundLog:
    words = " ".join(task[: 10 * _TASK_LENGTH].split())[:_TASK_LENGTH]
    return FoundLog(path, source, workspace or None, path.stat().st_mtime, words)


def _opening(path: Path) -> Iterator[Fields]:
    return islice(read_records(path), _RECORDS_READ)


def _claude_code(path: Path, _project: Path) -> Iterator[FoundLog]:
    if path.name.startswith("agent-"):
        return
    workspace = task = ""
    has_reply = False
    for record in _opening(path):
        workspace = workspace or record.text("cwd")
        task = claude_code.typed_words(record)
        has_reply = has_reply or record.text("type") == "assistant"
        if task and workspace:
            break
    # Files that hold only summaries or local commands are no conversation.
    if task or has_reply:
        yield _found(path, claude_code.NAME, workspace, task)


def _codex(path: Path, _project: Path) -> Iterator[FoundLog]:
    workspace = ""
    for record in _opening(path):
        if "subagent" in record.child("payload", "source") or codex.parent_thread(record):
            return
        workspace = workspace or codex.folder_in(record)
        if task := codex.typed_words(record):
            yield _found(path, codex.NAME, workspace, task)
            return


def _gemini_cli(path: Path, project: Path) -> Iterator[FoundLog]:
    marker = next(files_matching(path.parent.parent, [".project_root"]), None)
    workspace = _start_of(marker).strip() if marker else ""
    for record in _opening(path):
        if record.text("kind") == "subagent":
            return
        if record.text("projectHash") == gemini_cli.project_hash(str(project.absolute())):
            workspace = str(project.absolute())
        for message in gemini_cli.messages_in(record):
            workspace = workspace or gemini_cli.workspace_in(message)
            if task := gemini_cli.typed_words(message):
                yield _found(path, gemini_cli.NAME, workspace, task)
                return


def _opencode(path: Path, _project: Path) -> Iterator[FoundLog]:
    with opencode.open_database(path, str(path)) as database:
        for session in opencode.sessions_in(database):
            info = session.info
            if not info.text("parentID") and (first := next(iter(session.messages), None)):
                log = _found(
                    path, opencode.NAME, info.text("directory"), opencode.typed_words(*first)
                )
                yield replace(log, time=info.time("updated") or log.time, name=info.text("id"))


def _any_log(path: Path, _project: Path) -> Iterator[FoundLog]:
    for trajectory in read_trajectories(path):
        task = trajectory.turns[0].text if trajectory.turns else ""
        yield _found(path, trajectory.source, trajectory.workspace, task)


def _exists(folder: Path, name: str, pattern: str) -> bool:
    return is_plain_name(name) and any(files_matching(folder, [pattern.format(name)]))


def _start_of(path: Path) -> str:
    try:
        with open_text(path) as stream:
            return stream.read(4096)
    except UserError:
        return ""
