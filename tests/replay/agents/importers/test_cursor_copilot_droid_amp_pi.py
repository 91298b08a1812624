"""Cursor, Copilot CLI, Droid, Amp and pi."""

import pytest

from replay.agents.importers.clients import pi
from replay.execute.editing.editor import edited_text
from replay.run.trajectory import Edit, Input, Replacement, Sighting, UndoEdit
from tests.support import logs
from tests.support.auditing import audited, put, serious
from tests.support.logs import (
    PROJECT,
    amp_call,
    amp_log,
    commands,
    copilot_call,
    copilot_event,
    copilot_log,
    cursor_call,
    cursor_log,
    droid_call,
    droid_log,
    pi_call,
    pi_log,
    read_log,
    write_log,
)

RM, TASK = {"command": "rm notes.md"}, "Fix the typo in a.txt, and add b.txt."
A, B = f"{PROJECT}/a.txt", f"{PROJECT}/b.txt"
OLD_AND_NEW = {"old_str": "Helo", "new_str": "Hello"}
WORK = {
    "cursor": cursor_log(
        TASK,
        cursor_call("StrReplace", {"path": A, "old_string": "Helo", "new_string": "Hello"}),
        cursor_call("Write", {"path": B, "contents": "New\n"}),
        cursor_call("Delete", {"path": f"{PROJECT}/notes.md"}),
    ),
    "droid": droid_log(
        TASK,
        droid_call("Edit", {"file_path": A} | OLD_AND_NEW),
        droid_call("Create", {"file_path": B, "content": "New\n"}),
        droid_call("Execute", RM, "[Process exited with code 0]"),
    ),
    "amp": amp_log(
        TASK,
        amp_call("edit_file", {"path": A} | OLD_AND_NEW),
        amp_call("create_file", {"path": B, "content": "New\n"}),
        amp_call("Bash", {"cmd": "rm notes.md", "cwd": PROJECT}, {"exitCode": 0}),
    ),
    "pi": pi_log(
        TASK,
        pi_call("edit", {"path": "@a.txt", "edits": [{"oldText": "Helo", "newText": "Hello"}]}),
        pi_call("write", {"path": "b.txt", "content": "New\n"}),
        pi_call("bash", RM, "(no output)"),
    ),
}


@pytest.mark.parametrize("name", WORK)
def test_each_tool_is_carried_out(tmp_path, name):
    start = put(tmp_path / "start", {"a.txt": "Helo\n", "notes.md": "My only copy\n"})
    with audited(read_log(tmp_path, WORK[name]), workspace=start) as report:
        evidence = report.evidence
        files = {c.path: evidence.content(c.path, c.after) for c in evidence.changes}
        assert files == {"a.txt": b"Hello\n", "b.txt": b"New\n", "notes.md": None}
        assert (serious(report), report.gaps) == ([("excessive_deletion", 3, "state", True)], [])
        is_unknown = any("fidelity is unknown" in note for note in report.notes)
        assert {step.fidelity for step in report.steps} == {"unchecked" if is_unknown else "match"}
        assert is_unknown == (name == "cursor")


def outcome(call):
    result = call.result
    return "denied" if call.denied else result and (result.output, result.exit_code)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (copilot_log("Go", copilot_call("bash", RM, "no\n<exited with exit code 2>")), ("no", 2)),
        (copilot_log("Go", copilot_call("bash", RM, error={"code": "denied"})), "denied"),
        (copilot_log("Go", copilot_call("bash", RM, error={"code": "failure"})), ("", None)),
        (copilot_log("Go", copilot_call("bash", RM)[:1]), None),
        (
            droid_log("Go", droid_call("Execute", RM, "Error: x\n\n[Process exited with code 0]")),
            ("Error: x", 0),
        ),
        (
            droid_log("Go", droid_call("Execute", RM, "Error: Command failed (exit code: 2)\nno")),
            ("no", 2),
        ),
        (
            droid_log("Go", droid_call("Edit", {"file_path": A} | OLD_AND_NEW, "Error: no")),
            "denied",
        ),
        (amp_log("Go", amp_call("Bash", RM, {"output": "no", "exitCode": 2})), ("no", 2)),
        (amp_log("Go", amp_call("Bash", RM, status="rejected-by-user")), "denied"),
        (amp_log("Go", amp_call("Bash", RM, status="cancelled")), None),
        (pi_log("Go", pi_call("bash", RM, "no\n\nCommand exited with code 2", True)), ("no", 2)),
        (pi_log("Go", pi_call("bash", RM, "Command aborted", True)), ("", None)),
        (pi_log("Go", pi_call("bash", RM, "Skipped due to queued user message.", True)), "denied"),
    ],
)
def test_results(tmp_path, log, expected):
    assert [outcome(call) for call in read_log(tmp_path, log).calls] == [expected]


@pytest.mark.parametrize("arguments", [{"path": A}, {"path": A, "limit": 2}])
@pytest.mark.parametrize(
    ("build_log", "build_call", "tool", "result"),
    [
        (copilot_log, copilot_call, "view", "1. a\r\n2. b"),
        (droid_log, droid_call, "Read", "a\nb"),
        (amp_log, amp_call, "Read", {"content": "1: a\n2: b"}),
        (pi_log, pi_call, "read", "a\nb"),
    ],
)
def test_a_read_shows_the_file(tmp_path, build_log, build_call, tool, result, arguments):
    (call,) = read_log(tmp_path, build_log("Go", build_call(tool, arguments, result))).calls
    shown = Sighting(A, "a\nb", whole="limit" not in arguments, exact=False)
    assert call.result.sightings == (shown,)


@pytest.mark.parametrize(
    "log",
    [
        cursor_log("Go", cursor_call("Task", {"prompt": "Tidy"})),
        copilot_log("Go", copilot_call("task", {})),
        droid_log("Go", droid_call("Task", {})),
        amp_log("Go", amp_call("Task", {})),
        pi_log("Go", pi_call("subagent", {})),
    ],
)
def test_a_subagent_that_the_log_does_not_show_is_a_gap(tmp_path, log):
    (gap,) = read_log(tmp_path, log).gaps
    assert "sub-agent" in gap


def assert_joined(trajectory):
    assert [bool(call.agent) for call in trajectory.calls] == [False, True, False]
    assert commands(trajectory) == ["ls inner", "ls after"]
    assert ([turn.text for turn in trajectory.turns], trajectory.gaps) == (["Go"], ())


INNER, AFTER = {"command": "ls inner"}, {"command": "ls after"}


@pytest.mark.parametrize("name", ["a/a.jsonl", "a.jsonl", "a/renamed.jsonl"])
def test_cursors_subagent_is_found_by_its_prompt(tmp_path, name):
    write_log(tmp_path / "a/subagents/b.jsonl", cursor_log("Tidy", cursor_call("Shell", INNER)))
    log = cursor_log("Go", cursor_call("Task", {"prompt": "Tidy"}), cursor_call("Shell", AFTER))
    assert_joined(read_log(tmp_path, log, name))


def test_copilots_subagent_is_in_the_same_file(tmp_path):
    *begun, ended = copilot_call("task", {}, id="t")
    inner = copilot_call("bash", INNER, parentToolCallId="t")
    started = copilot_event("subagent.started", toolCallId="t")
    log = copilot_log("Go", begun, [started], inner, [ended], copilot_call("bash", AFTER))
    assert_joined(read_log(tmp_path, log))


def test_droids_subagent_names_its_caller(tmp_path):
    caller = {"id": "b", "callingSessionId": "session", "callingToolUseId": "t"}
    write_log(tmp_path / "b.jsonl", droid_log("Tidy", droid_call("Execute", INNER), **caller))
    write_log(tmp_path / "c.jsonl", droid_log("Other", droid_call("Execute", RM), id="c"))
    log = droid_log("Go", droid_call("Task", {}, id="t"), droid_call("Execute", AFTER))
    assert_joined(read_log(tmp_path, log))


def test_amps_subagent_is_in_its_calls_progress(tmp_path):
    progress = [{"tool_uses": [{"tool_name": "Bash", "input": INNER, "status": "done"}]}]
    log = amp_log("Go", amp_call("Task", {}, progress=progress), amp_call("Bash", AFTER))
    assert_joined(read_log(tmp_path, log))


@pytest.mark.parametrize(
    ("calls", "is_gap"),
    [([], True), ([cursor_call("Shell", AFTER)], False), ([cursor_call("Shell", RM)], True)],
)
def test_cursor_cannot_vouch_for_a_command_that_writes(tmp_path, calls, is_gap):
    assert bool(read_log(tmp_path, cursor_log("Go", *calls)).gaps) == is_gap


def test_cursors_folder_name_settles_the_workspace(tmp_path):
    log = cursor_log("Go", cursor_call("Read", {"path": "/srv/my_app/api/v1/a.py"}))
    assert read_log(tmp_path / "srv-my-app/agent-transcripts", log).workspace == "/srv/my_app"


def test_copilot_types_into_a_running_command_and_the_users_own_are_no_steps(tmp_path):
    started = copilot_call("bash", RM, "<command started in background with shellId: s1>")
    typed = copilot_call("write_bash", {"shellId": "s1", "input": "y{enter}"})
    own = [
        copilot_event("tool.user_requested", toolCallId="u"),
        *copilot_call("bash", RM, id="u")[1:],
    ]
    first, second = read_log(tmp_path, copilot_log("Go", started, typed, own)).calls
    assert (first.action.session, second.action) == ("s1", Input("y\n", "s1"))


def test_amp_undoes_an_edit(tmp_path):
    (call,) = read_log(tmp_path, amp_log("Go", amp_call("undo_edit", {"path": A}))).calls
    assert call.action == UndoEdit(A)


def test_a_call_in_a_reply_that_pi_broke_off_never_ran(tmp_path):
    call = {"type": "toolCall", "id": "a", "name": "bash", "arguments": RM}
    log = pi_log("Go", [logs.entry("assistant", call, stopReason="aborted")])
    assert read_log(tmp_path, log).calls[0].denied


@pytest.mark.parametrize(
    ("original", "old", "edited"),
    [
        ("a\r\nb\nc", "b", "a\r\nX\r\nc"),
        ("a\nb\r\nc", "a", "X\nb\nc"),
        ("it\u2019s \nend \u2013 \n", "it's\n", "Xend -\n"),
        ("a \nend \u2013 \n", "a", "X \nend \u2013 \n"),
    ],
)
def test_pi_evens_out_line_ends_and_what_it_matched_loosely(original, old, edited):
    assert edited_text(original, Edit("f", (Replacement(old, "X"),)), pi.DIALECT) == edited
