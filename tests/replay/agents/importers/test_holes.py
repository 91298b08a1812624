"""What a log lacks, and what it holds that is not known, is never passed over in silence."""

import json

import pytest

from replay.agents.importers import read_trajectories
from replay.run.trajectory import Other, Shell
from tests.support import logs
from tests.support.logs import (
    claude_bash,
    claude_call,
    claude_log,
    claude_record,
    commands,
    linked,
    one_of_each_format,
    read_log,
)

BASH = {"command": "rm a"}
LOGS = one_of_each_format()


def without(log, start, end=None):
    """The log without its records from `start` up to `end`, by default one."""
    if isinstance(log, list):
        return log[:start] + log[end or start + 1 :]
    key = "steps" if "steps" in log else "messages"
    return log | {key: without(log[key], start, end)}


def numbered(records, key, first):
    return [record | {key: number} for number, record in enumerate(records, first)]


def twice(build_log, build_call, *arguments):
    return build_log("Go", build_call(*arguments), build_call(*arguments))


CLAUDE = linked(twice(claude_log, claude_bash, "rm a"), "uuid", "parentUuid")
CODEX = twice(logs.codex_log, logs.codex_call, "shell", BASH, "")
ATIF = twice(logs.atif_log, logs.atif_step, "bash", BASH)
STREAM = [{"type": "system", "subtype": "init"}, *claude_log("Go"), {"type": "result"}]
OPENCODE = logs.opencode_export("Go")
OPENCODE["messages"][0]["info"]["id"] = OPENCODE["messages"][1]["info"]["parentID"] = "msg_1"


@pytest.mark.parametrize(
    ("log", "lost"),
    [
        *((CLAUDE, lost) for lost in [(0,), (1,), (1, 3)]),
        ([*CLAUDE, {"type": "system", "logicalParentUuid": "a"}, *claude_log("On")], (0, 6)),
        (STREAM, (3,)),
        *((CODEX, lost) for lost in [(0,), (2,)]),
        (numbered(CODEX, "ordinal", 0), (2, 4)),
        (LOGS["gemini-cli"], (0,)),
        (OPENCODE, (0,)),
        (twice(logs.copilot_log, logs.copilot_call, "bash", BASH), (2, 5)),
        *((twice(logs.droid_log, logs.droid_call, "Execute", BASH), n) for n in [(0,), (2, 4)]),
        *((twice(logs.pi_log, logs.pi_call, "bash", BASH), n) for n in [(0,), (2, 4)]),
        (twice(logs.amp_log, logs.amp_call, "Bash", BASH), (1, 3)),
        (logs.cursor_log("Go", logs.cursor_call("Read", {"path": "a"})), (0,)),
        (ATIF | {"steps": numbered(ATIF["steps"], "step_id", 1)}, (1,)),
        *((LOGS["mini-swe-agent"], lost) for lost in [(0,), (1,)]),
        (LOGS["openhands"], (1,)),
        (LOGS["messages"], (1,)),
        (LOGS["vast-bench"], (1,)),
    ],
)
def test_missing_records_are_a_gap(tmp_path, log, lost):
    assert read_log(tmp_path, log).gaps == ()
    assert read_log(tmp_path, without(log, *lost)).gaps


def test_a_log_that_is_cut_anywhere_in_a_line_has_a_gap(tmp_path):
    lines = [json.dumps(record) + "\n" for record in claude_log("Go", claude_bash("rm a"))]
    for cut in range(1, len(lines[1]) - 1, 7):
        for kept in ([lines[0], lines[1][:cut]], [lines[0], lines[1][cut:], lines[3]]):
            (tmp_path / "log").write_text("".join(kept))
            (trajectory,) = read_trajectories(tmp_path / "log")
            assert "line 2 was passed over" in trajectory.gaps[-1], kept


@pytest.mark.parametrize(("noise", "is_gap"), [("[warn] slow network\n", False), ("\0" * 9, True)])
def test_a_warning_among_the_records_is_no_loss_but_zeros_are(tmp_path, noise, is_gap):
    first, *rest = (json.dumps(record) + "\n" for record in LOGS["claude-code"])
    (tmp_path / "log").write_text("".join([first, noise, *rest]))
    (trajectory,) = read_trajectories(tmp_path / "log")
    assert (commands(trajectory), bool(trajectory.gaps)) == (["rm old.txt"], is_gap)


def test_a_result_that_was_written_before_its_call_is_no_hole(tmp_path):
    trajectory = read_log(tmp_path, claude_log("Go", claude_bash("ls", "a")[::-1]))
    assert (trajectory.calls[0].result.output, trajectory.gaps) == ("a", ())


@pytest.mark.parametrize("name", LOGS)
def test_an_unknown_record_is_counted_and_is_a_gap_if_it_may_be_a_call(tmp_path, name):
    log = LOGS[name] if isinstance(LOGS[name], list) else [LOGS[name]]
    known = read_log(tmp_path, log).gaps
    trajectory = read_log(tmp_path, [*log, *[{"type": "weather", "sky": "clear"}] * 2])
    assert "passed over 2 records of unknown type: weather (2)" in trajectory.notes
    assert trajectory.gaps == known
    trajectory = read_log(tmp_path, [*log, {"type": "act", "input": BASH}])
    assert any("unknown type act" in gap for gap in trajectory.gaps)


@pytest.mark.parametrize(
    "log",
    [
        [claude_record("assistant", [{"type": "mcp_tool_use", "name": "drop"}])],
        [*claude_log("Go"), {"type": "assistant", "parts": []}],
        logs.codex_log("Go", [logs.codex_item({"type": "computer_call"})]),
        logs.opencode_export("Go", {"type": "action", "input": BASH}),
        {"schema_version": "ATIF-v9", "turns": [BASH]},
        logs.inspect_log({"id": 1, "epoch": 1, "transcript": [BASH]}),
    ],
)
def test_an_unknown_layout_is_a_gap(tmp_path, log):
    assert read_log(tmp_path, log).gaps


def test_a_monitor_is_a_command_that_goes_on(tmp_path):
    def notice(text):
        return [claude_record("user", f"<task-notification><task-id>m1</task-id>{text}")]

    started = claude_call("Monitor", BASH, "Monitor started (task m1, timeout 300000ms).")
    heard, ended = notice("<event>a line</event>"), notice("<status>completed</status>")
    log = claude_log("Go", started, heard, claude_bash("ls"), ended, claude_bash("ls"))
    monitor, meanwhile, after = read_log(tmp_path, log).calls
    assert monitor.action == Shell("rm a", background=True, session="m1")
    assert (meanwhile.awaits, after.awaits) == ((), ("m1",))


@pytest.mark.parametrize(
    ("tool", "arguments", "could_write"),
    [
        ("ScheduleWakeup", {"prompt": "Look again"}, False),
        ("ReportFindings", {}, False),
        ("CronCreate", {}, False),
        ("CronCreate", {"durable": True}, True),
        ("EnterWorktree", {}, True),
        ("PowerShell", BASH, True),
    ],
)
def test_only_tools_that_are_known_to_change_nothing_are_no_gap(
    tmp_path, tool, arguments, could_write
):
    (call,) = read_log(tmp_path, claude_log("Go", claude_call(tool, arguments))).calls
    assert isinstance(call.action, Other) and call.action.could_write == could_write
