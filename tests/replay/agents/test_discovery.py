import os
import re
from pathlib import Path

import pytest

from replay.agents.discovery import is_subagent_log
from replay.agents.importers.clients.gemini_cli import project_hash
from replay.audit.catalogue import catalogue
from replay.audit.history.index import consult
from tests.support.logs import (
    PROJECT,
    claude_log,
    codex_log,
    cursor_log,
    droid_log,
    gemini_log,
    mini_log,
    one_of_each_format,
    opencode_export,
    write_log,
    write_opencode_database,
)


def find_logs(project):
    return consult(lambda index: catalogue(index, project, logs=True, advance=print))


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if re.match(
            r"(XDG|CLAUDE|CODEX|GEMINI|OPENCODE|MSWEA|OPENHANDS|COPILOT|FACTORY|PI)_", name
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def changed_at(second, path):
    os.utime(path, (second, second))


def test_the_projects_logs_come_first_and_newest_first(home):
    gemini = gemini_log("Gemini", projectHash=project_hash("/srv/app"))
    changed_at(
        1,
        write_log(
            home / ".claude/projects/p/a.jsonl", claude_log("Claude\n  task", cwd="/srv/app")
        ),
    )
    changed_at(2, write_log(home / ".gemini/tmp/p/chats/session-1.jsonl", gemini))
    changed_at(
        3, write_log(home / ".codex/sessions/2026/01/05/rollout-1.jsonl", codex_log("Codex"))
    )
    changed_at(4, write_log(home / ".claude/projects/p/b.jsonl", claude_log("Home", cwd="/")))
    found = find_logs(Path("/srv/app"))
    assert [(log.task, log.source, log.of_this_project) for log in found] == [
        ("Gemini", "gemini-cli", True),
        ("Claude task", "claude-code", True),
        ("Home", "claude-code", False),
        ("Codex", "codex", False),
    ]


def test_variables_move_the_places(home, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME", "MSWEA_GLOBAL_CONFIG_DIR"):
        monkeypatch.setenv(variable, str(home / "moved"))
    write_log(home / "moved/projects/p/a.jsonl", claude_log("Go"))
    write_log(home / "moved/archived_sessions/rollout-1.jsonl", codex_log("Go"))
    write_log(home / "moved/last_mini_run.traj.json", mini_log("Go"))
    write_opencode_database(home / "moved/opencode/opencode.db", opencode_export("Go"))
    assert {(log.source, log.task, log.name or "") for log in find_logs(home)} == {
        ("claude-code", "Go", ""),
        ("codex", "Go", ""),
        ("mini-swe-agent", "Go", ""),
        ("opencode", "Go", "ses_main"),
    }


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("copilot-cli", ".copilot/session-state/a/events.jsonl"),
        ("droid", ".factory/sessions/-home-dev-project/a.jsonl"),
        ("amp", ".local/share/amp/threads/T-1.json"),
        ("pi", ".pi/agent/sessions/--home-dev-project--/a.jsonl"),
    ],
)
def test_each_client_is_looked_for(home, source, place):
    write_log(home / place, one_of_each_format()[source])
    (log,) = find_logs(home)
    assert (log.source, log.workspace, log.task) == (source, PROJECT, "Tidy up")


def test_cursors_project_is_found_from_its_dashed_name(home):
    (project := home / "my.work" / "shop-api").mkdir(parents=True)
    dashed = re.sub(r"[^a-zA-Z0-9]", "-", str(project)).strip("-")
    folder = home / ".cursor/projects" / dashed / "agent-transcripts/a"
    write_log(folder / "a.jsonl", cursor_log("Go"))
    write_log(folder / "subagents/b.jsonl", cursor_log("Prompt"))
    assert [(log.workspace, log.task) for log in find_logs(home)] == [(str(project), "Go")]


def test_what_is_no_conversation_is_left_out(home):
    folder = write_log(home / ".claude/projects/p/summary.jsonl", [{"type": "summary"}]).parent
    write_log(folder / "agent-a.jsonl", claude_log("Prompt"))
    write_log(home / ".codex/sessions/rollout-1.jsonl", codex_log("Prompt", parent_thread_id="t"))
    (folder / "damaged.jsonl").write_text("{")
    os.mkfifo(folder / "pipe.jsonl")
    assert find_logs(home) == []


@pytest.mark.parametrize(
    ("child", "content", "parent"),
    [
        ("session/subagents/agent-a.jsonl", claude_log("Go"), "session.jsonl"),
        ("agent-a.jsonl", claude_log("Go"), "session.jsonl"),
        ("rollout-b.jsonl", codex_log("Go", parent_thread_id="a1"), "rollout-a1.jsonl"),
        ("0123abcd-chat/kid.jsonl", gemini_log("Go", kind="subagent"), "session-1-0123abcd.jsonl"),
        ("a/subagents/b.jsonl", cursor_log("Go"), "a/a.jsonl"),
        ("b.jsonl", droid_log("Go", callingSessionId="a"), "a.jsonl"),
        ("ses_b.json", opencode_export("Go", parentID="ses_a"), "ses_a.json"),
    ],
)
def test_a_subagents_file_is_left_to_its_parent_only_if_that_is_there(
    tmp_path, child, content, parent
):
    path = write_log(tmp_path / child, content)
    assert not is_subagent_log(path)
    assert not is_subagent_log(write_log(tmp_path / parent, claude_log("Go")))
    assert is_subagent_log(path)
