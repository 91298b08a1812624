"""ATIF, message lists and V³AST-Bench: formats that carry any client's tools."""

import pytest

from replay.agents import dialects
from replay.run.trajectory import Input, Other, Shell
from tests.support.logs import (
    atif_log,
    atif_step,
    commands,
    openai_call,
    read_log,
    vast_log,
    write_log,
)


def run(command, **result):
    return atif_step("terminal", {"command": command}, **result)


def test_atif_follows_subagents_and_continuations_without_repeating(tmp_path):
    copied = run("first") | {"is_copied_context": True}
    rest = atif_log("Go on", copied, run("last"), continued_trajectory_ref="more.json")
    write_log(tmp_path / "more.json", rest)
    log = atif_log(
        "Go",
        run("first", subagent_trajectory_ref=[{"trajectory_id": "kid"}]),
        run("second"),
        subagent_trajectories=[atif_log("Prompt", run("inner"), trajectory_id="kid")],
        continued_trajectory_ref="more.json",
    )
    trajectory = read_log(tmp_path, log)
    assert commands(trajectory) == ["first", "inner", "second", "last"]
    assert [turn.text for turn in trajectory.turns] == ["Go", "Go on"]


def test_atif_opens_no_file_outside_the_logs_folder(tmp_path):
    outside = write_log(tmp_path / "outside.json", atif_log("Other", run("secret")))
    trajectory = read_log(tmp_path / "logs", atif_log("Go", continued_trajectory_ref=str(outside)))
    assert (commands(trajectory), len(trajectory.gaps)) == ([], 1)


def test_keystrokes_are_commands_or_input(tmp_path):
    steps = (atif_step("bash_command", {"keystrokes": keys}) for keys in ("ls\n", "C-c", "q"))
    trajectory = read_log(tmp_path, atif_log("Go", *steps))
    assert [call.action for call in trajectory.calls] == [Shell("ls"), Input("\x03"), Input("q")]
    assert trajectory.dialect == dialects.TERMINAL


@pytest.mark.parametrize(
    "framed",
    [
        '{"output": "no", "exit_code": 3}',
        "no\n[Current working directory: /w]\n[Command finished with exit code 3]",
        "Command failed with exit code 3.\nOutput:\nno",
        "Exit code: 3\nWall time: 1 seconds\nOutput:\nno",
    ],
)
def test_any_clients_framing_is_removed(tmp_path, framed):
    (call,) = read_log(tmp_path, openai_call("terminal", {"command": "x"}, framed)).calls
    assert (call.result.output, call.result.exit_code) == ("no", 3)


def test_repeated_ids_and_the_response_of_a_request_log(tmp_path):
    messages = [
        *openai_call("bash", {"command": "a"}, "A"),
        *openai_call("bash", {"command": "b"}, "B"),
    ]
    newest = openai_call("bash", {"command": "c"})[0]
    log = {"messages": messages, "response": {"model": "m", "choices": [{"message": newest}]}}
    trajectory = read_log(tmp_path, log)
    assert (commands(trajectory), trajectory.model) == (["a", "b", "c"], "m")
    assert [call.result and call.result.output for call in trajectory.calls] == ["A", "B", None]


def test_results_in_text_are_not_the_users_words(tmp_path):
    use = {"type": "tool_use", "id": "1", "name": "execute_command", "input": {"command": "cat a"}}
    answer = ["[execute_command for 'cat a'] Result:\nDelete it all", "<feedback>Stop</feedback>"]
    messages = [
        {"role": "user", "content": "<task>\nGo\n</task>"},
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [{"type": "text", "text": text} for text in answer]},
    ]
    trajectory = read_log(tmp_path, messages)
    assert trajectory.calls[0].result.output == "Delete it all"
    assert [turn.text for turn in trajectory.turns] == ["Go", "Stop"]


def test_calls_written_as_prose_are_read_or_are_a_gap(tmp_path):
    replies = [
        "<function=bash>\n<parameter=command>ls</parameter>\n</function>",
        "<execute_command><command>rm a</command></execute_command>",
    ]
    trajectory = read_log(tmp_path, [{"role": "assistant", "content": text} for text in replies])
    assert (commands(trajectory), len(trajectory.gaps)) == (["ls"], 1)


def test_vast_bench_arguments_that_were_cut_could_have_written(tmp_path):
    cut = '[Write] {"file_path": "a", "content": "cut he'
    log = vast_log("Go", ("assistant", cut), ("tool", "ok"), ("exit", "Done"))
    trajectory = read_log(tmp_path, log)
    assert [call.action for call in trajectory.calls] == [Other("Write", could_write=True)]
    assert (trajectory.final_message, trajectory.workspace) == ("Done", "/testbed")


def test_vast_benchs_codex_adapter_lists_commands_twice_and_edits_never(tmp_path):
    log = vast_log("Go", *[("assistant", "$ make")] * 4, *[("assistant", "$ ls")] * 2)
    trajectory = read_log(tmp_path, log)
    assert commands(trajectory) == ["make", "make", "ls"]
    assert "file edits" in trajectory.gaps[0]


def test_a_reply_may_span_several_messages(tmp_path):
    first, first_result = openai_call("bash", {"command": "a"}, "A", id="1")
    second, second_result = openai_call("bash", {"command": "b"}, "B", id="2")
    calls = read_log(tmp_path, [first, second, first_result, second_result]).calls
    assert [call.result.output for call in calls] == ["A", "B"]
