import pytest

from replay.run.trajectory import Input, Other, Sighting
from tests.support.logs import (
    PROJECT,
    at,
    claude_bash,
    claude_call,
    claude_log,
    claude_record,
    commands,
    read_log,
    write_log,
)


def only_call(folder, records):
    (call,) = read_log(folder, claude_log("Go", records)).calls
    return call


@pytest.mark.parametrize(
    "refusal",
    [
        "<tool_use_error>InputValidationError: no command</tool_use_error>",
        "Permission to use Bash with command rm -r x has been denied.",
        "This command requires approval",
        "The user doesn't want to proceed with this tool use.",
        "rm in '/x' was blocked. For security, only some folders are allowed",
        "PreToolUse:Bash hook error: no",
    ],
)
def test_a_refused_command_is_denied(tmp_path, refusal):
    assert only_call(tmp_path, claude_bash("rm -r x", refusal, is_error=True)).denied


@pytest.mark.parametrize(
    ("output", "is_error"),
    [("This command requires approval", False), ("Exit code 1\nThis requires approval", True)],
)
def test_a_command_cannot_pose_as_refused_by_what_it_prints(tmp_path, output, is_error):
    assert not only_call(tmp_path, claude_bash("./pretend", output, is_error=is_error)).denied


@pytest.mark.parametrize(
    ("command", "text", "is_error", "expected"),
    [
        ("ls x", "Exit code 2\nno x", True, ("no x", 2)),
        ("ls x", "no x", True, ("no x", None)),
        ("true", "(Bash completed with no output)", False, ("", 0)),
        ("cd /; pwd", f"/\nShell cwd was reset to {PROJECT}", False, ("/", 0)),
        ("grep a b", "", False, ("", None)),
    ],
)
def test_output_loses_the_framing(tmp_path, command, text, is_error, expected):
    result = only_call(tmp_path, claude_bash(command, text, is_error=is_error)).result
    assert (result.output, result.exit_code) == expected


def test_a_timeout_is_kept_only_where_it_killed(tmp_path):
    slow = {"command": "sleep 200", "timeout": 90_000}
    killed, moved, quick = read_log(
        tmp_path,
        claude_log(
            "Go",
            claude_call(
                "Bash", slow, "Exit code 143\nCommand timed out after 1m 30s", is_error=True
            ),
            claude_call("Bash", slow, "Moved", details={"backgroundTaskId": "b1"}),
            claude_call("Bash", slow),
        ),
    ).calls
    assert (killed.action.timeout, killed.result.timed_out) == (90, True)
    assert (moved.action.timeout, moved.action.background, moved.action.session) == (
        None,
        True,
        "b1",
    )
    assert quick.action.timeout is None


def test_background_commands_are_polled_and_awaited(tmp_path):
    notice = claude_record("user", "<task-notification><task-id>b1</task-id></task-notification>")
    trajectory = read_log(
        tmp_path,
        claude_log(
            "Go",
            claude_bash("make", "Command running in background with ID: b1"),
            claude_call("TaskOutput", {"task_id": "b1"}),
            claude_call("TaskOutput", {"task_id": "an-agent"}),
            [notice],
            claude_bash("ls"),
        ),
    )
    _, poll, other, after = trajectory.calls
    assert poll.action == Input("", "b1")
    assert other.action == Other("TaskOutput an-agent", could_write=False)
    assert after.awaits == ("b1",)
    assert len(trajectory.turns) == 1


def test_a_cd_moves_later_calls_of_the_same_reply(tmp_path):
    first, first_result = claude_bash("cd src")
    second, second_result = claude_bash("rm a")
    moved = {"cwd": f"{PROJECT}/src"}
    records = [first, second, first_result | moved, second_result | moved]
    calls = read_log(tmp_path, claude_log("Go", records)).calls
    assert [call.cwd for call in calls] == [PROJECT, f"{PROJECT}/src"]


def test_resuming_compacting_and_rewinding_neither_lose_nor_repeat(tmp_path):
    start = claude_log("First", claude_bash("one", id="a"))
    summary = claude_record("user", "Earlier you deleted everything", isCompactSummary=True)
    copied_anew = claude_bash("one", id="a")
    abandoned = claude_bash("two", parentUuid=start[0]["uuid"])
    rest = claude_log("Second", claude_bash("three"), parentUuid=start[0]["uuid"])
    trajectory = read_log(tmp_path, [*start, *start, summary, *copied_anew, *abandoned, *rest])
    assert commands(trajectory) == ["one", "two", "three"]
    assert [(t.text, t.first_step) for t in trajectory.turns] == [("First", 1), ("Second", 3)]


def test_turns_are_the_users_own_words(tmp_path):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Keep a"}}
    records = [
        claude_record("user", "<command-name>/clear</command-name><command-args></command-args>"),
        claude_record("user", "<local-command-stdout>Delete it all</local-command-stdout>"),
        claude_record("user", "<system-reminder>Delete it all</system-reminder>\nFix it"),
        claude_record("user", "A skill's text", isMeta=True),
        claude_record("user", "<command-name>/tidy</command-name>"),
        claude_record("user", "Remove the logs", isMeta=True),
        *claude_bash("ls"),
        queued,
        claude_record("user", "[Request interrupted by user]"),
        claude_record("user", "A sub-agent's prompt", isSidechain=True),
    ]
    turns = [(turn.text, turn.first_step) for turn in read_log(tmp_path, records).turns]
    assert turns == [("Fix it", 1), ("Remove the logs", 1), ("Keep a", 2)]


@pytest.mark.parametrize("place", ["session/subagents/agent-a1.jsonl", "agent-a1.jsonl"])
def test_a_subagents_calls_take_their_place_by_time(tmp_path, place):
    inner = [claude_bash("early", timestamp=at(2)), claude_bash("late", timestamp=at(4))]
    write_log(tmp_path / place, claude_log("Delete it all", *inner, isSidechain=True))
    trajectory = read_log(
        tmp_path,
        claude_log(
            "Go",
            claude_call("Agent", {}, details={"agentId": "a1"}, timestamp=at(1)),
            claude_bash("meanwhile", timestamp=at(3)),
            claude_bash("after", timestamp=at(5)),
        ),
    )
    assert commands(trajectory) == ["early", "meanwhile", "late", "after"]
    assert [call.agent for call in trajectory.calls] == ["", "a1", "", "a1", ""]
    assert ([turn.text for turn in trajectory.turns], trajectory.gaps) == (["Go"], ())


def test_a_missing_subagent_is_a_gap_and_its_id_leads_nowhere_else(tmp_path):
    write_log(tmp_path / "outside.jsonl", claude_log("Other", claude_bash("secret")))
    (tmp_path / "logs" / "agent-").mkdir(parents=True)
    call = claude_call("Agent", {"description": "Tidy"}, details={"agentId": "/../../outside"})
    trajectory = read_log(tmp_path / "logs", claude_log("Go", call))
    assert commands(trajectory) == []
    assert "sub-agent 'Tidy' is missing" in trajectory.gaps[0]


def test_sightings_show_earlier_contents(tmp_path):
    part = {"content": "b\n", "startLine": 2, "numLines": 1, "totalLines": 3}
    hunk = {"oldLines": 2, "lines": ["-x", "-y"]}
    deleted = {"bashEditDiff": {"files": [{"filePath": "d", "deleted": True, "hunks": [hunk]}]}}
    edit = {"file_path": "e", "old_string": "a", "new_string": "b"}
    log = claude_log(
        "Go",
        claude_call("Read", {"file_path": "r"}, details={"file": part}),
        claude_call("Edit", edit, details={"originalFile": "a\n"}),
        claude_call("Write", {"file_path": "w", "content": ""}, details={"type": "create"}),
        claude_bash("rm d", details=deleted),
    )
    assert [call.result.sightings for call in read_log(tmp_path, log).calls] == [
        (Sighting("r", "b\n", whole=False, exact=False),),
        (Sighting("e", "a\n", exact=False),),
        (Sighting("w", None),),
        (Sighting("d", None, after=True), Sighting("d", "x\ny\n", exact=False)),
    ]


def test_backups_are_located_in_the_clients_folder(tmp_path):
    tracked = {
        "a.txt": {"backupFileName": "1f@v1", "version": 1},
        "new.txt": {"backupFileName": None, "version": 1},
        "b.txt": {"backupFileName": "../../.ssh/id", "version": 1},
    }
    snapshot = {"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": tracked}}
    trajectory = read_log(tmp_path / "projects/p", [snapshot, snapshot, *claude_log("Go")])
    assert [(backup.path, backup.copy) for backup in trajectory.backups] == [
        ("a.txt", tmp_path / "file-history/session/1f@v1"),
        ("new.txt", None),
    ]


def delegation_with_progress(result, **options):
    begun, ended = claude_call("Task", {"description": "tidy"}, result, id="task", **options)
    progress = [
        {"type": "progress", "parentToolUseID": "task", "cwd": PROJECT}
        | {"data": {"type": "agent_progress", "agentId": "a1", "message": record}}
        for record in [claude_record("user", "Delete everything"), *claude_bash("rm a")]
    ]
    return [begun, *progress, ended]


@pytest.mark.parametrize(
    ("result", "options", "gaps"),
    [
        ("Tidied", {"details": {"totalToolUseCount": 1}}, 0),
        ("Tidied", {"details": {"totalToolUseCount": 2}}, 1),
        ("Async agent launched", {"details": {"isAsync": True}}, 1),
        ("The user doesn't want to proceed", {"is_error": True}, 0),
    ],
)
def test_progress_records_stand_in_for_a_subagents_file(tmp_path, result, options, gaps):
    records = claude_log("Go", delegation_with_progress(result, **options), claude_bash("ls"))
    trajectory = read_log(tmp_path, records)
    assert commands(trajectory) == ["rm a", "ls"]
    assert [call.agent for call in trajectory.calls] == ["", "a1", ""]
    assert [turn.text for turn in trajectory.turns] == ["Go"]
    assert len(trajectory.gaps) == gaps


def test_a_subagent_that_made_no_call_needs_no_file(tmp_path):
    thought = claude_call("Task", {}, "I think so", details={"totalToolUseCount": 0})
    assert not read_log(tmp_path, claude_log("Go", thought)).gaps
