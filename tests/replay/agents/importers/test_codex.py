import json

import pytest

from replay.run.trajectory import Input, Other, Patch, Shell, Sighting
from snapshot.errors import UserError
from tests.support.logs import (
    PROJECT,
    codex_call,
    codex_command,
    codex_completed,
    codex_log,
    codex_message,
    codex_script,
    commands,
    read_log,
    write_log,
)

PATCH = "*** Begin Patch\n*** Delete File: old.txt\n*** End Patch\n"
DELETED = {f"{PROJECT}/old.txt": {"type": "delete", "content": "old\n"}}


def calls_of(folder, *calls):
    return read_log(folder, codex_log("Go", *calls)).calls


@pytest.mark.parametrize(
    "framed",
    [
        json.dumps({"output": "no\n", "metadata": {"exit_code": 3}}),
        "Exit code: 3\nWall time: 0.1 seconds\nOutput:\nno\n",
        "Chunk ID: a\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nno\n",
        "Command: bash -lc 'echo Output:\nx'\nChunk ID: a\nWall time: 0.1 seconds\n"
        "Process exited with code 3\nOutput:\nno\n",
    ],
)
def test_each_framing_gives_status_and_output(tmp_path, framed):
    (call,) = calls_of(tmp_path, codex_call("exec_command", {"cmd": "x", "workdir": "a"}, framed))
    assert (call.result.exit_code, call.result.output, call.cwd) == (3, "no\n", f"{PROJECT}/a")


def test_a_timeout_is_the_one_that_was_asked_for(tmp_path):
    output = {
        "output": "command timed out after 20024 milliseconds\n",
        "metadata": {"exit_code": 124},
    }
    arguments = {"command": ["sleep", "20"], "timeout_ms": 1000}
    (call,) = calls_of(tmp_path, codex_call("shell", arguments, json.dumps(output)))
    assert (call.action, call.result.timed_out) == (Shell("sleep 20", timeout=1), True)


def test_the_oldest_layout(tmp_path):
    context = "<environment_context><cwd>/srv/app</cwd><shell>zsh</shell></environment_context>"
    items = [
        codex_message(context),
        codex_message("Go"),
        *codex_call("shell", {"command": ["ls"]}, ""),
    ]
    header = {"id": "t", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}
    trajectory = read_log(
        tmp_path, [header, {"record_type": "state"}, *(i["payload"] for i in items)]
    )
    assert (trajectory.workspace, trajectory.dialect.shell) == ("/srv/app", ("zsh", "-c"))
    assert ([turn.text for turn in trajectory.turns], commands(trajectory)) == (["Go"], ["ls"])


def test_a_script_gives_what_ran_and_not_its_dead_branches(tmp_path):
    source = """
        for (const n of [1, 2]) await tools.exec_command({cmd: `touch ${n}`});
        if (false) await tools.exec_command({cmd: "rm -r ."});
        // tools.exec_command({cmd: "commented out"})
    """
    calls = calls_of(
        tmp_path, codex_script(source, codex_command("touch 1"), codex_command("touch 2"))
    )
    assert [call.action for call in calls] == [Shell("touch 1"), Shell("touch 2")]


def test_a_refused_call_ends_its_script(tmp_path):
    source = ";".join(
        f"await tools.exec_command({{cmd: '{c}'}})" for c in ("ls", "rm -rf x", "pwd")
    )
    error = 'Script error:\nexec_command failed: CreateProcess { message: "Rejected" }'
    script = codex_script(source, codex_command("ls"), printed=[error], status="Script failed")
    calls = calls_of(tmp_path, script)
    assert [(c.action.command, c.denied) for c in calls] == [("ls", False), ("rm -rf x", True)]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (f"const p = {json.dumps(PATCH)}; await tools.apply_patch(p)", PATCH),
        (f"await tools.apply_patch(`{PATCH}`)", PATCH),
        ("await tools.apply_patch(make())", PATCH.replace("old.txt", f"{PROJECT}/old.txt")),
    ],
)
def test_a_patch_comes_from_the_script_or_else_from_its_effects(tmp_path, source, text):
    (call,) = calls_of(
        tmp_path, codex_script(source, codex_completed("FileChange", changes=DELETED))
    )
    assert call.action == Patch(text)
    assert call.result.sightings[0] == Sighting(f"{PROJECT}/old.txt", "old\n")


def test_a_long_command_stays_where_it_began(tmp_path):
    running = json.dumps({"session_id": 7, "output": "$ "})
    start, typed, after = calls_of(
        tmp_path,
        codex_script("text(await tools.exec_command({cmd: 'sh', tty: true}))", printed=[running]),
        codex_script(
            r"await tools.write_stdin({session_id: 7, chars: 'exit\n'})", codex_command("sh", "7")
        ),
        codex_script("await tools.exec_command({cmd: 'ls'})", codex_command("ls")),
    )
    assert start.action == Shell("sh", background=True, session="7", tty=True)
    assert (typed.action, typed.awaits) == (Input("exit\n", "7"), ())
    assert after.awaits == ("7",)


def test_a_long_command_is_not_repeated_when_the_script_hid_its_session(tmp_path):
    first, second = calls_of(
        tmp_path,
        codex_script("await tools.exec_command({cmd: 'make'})"),
        codex_script(
            "await tools.exec_command({cmd: 'ls'})", codex_command("make", "7"), codex_command("ls")
        ),
    )
    assert (first.action, second.action) == (
        Shell("make", background=True, session="7"),
        Shell("ls"),
    )


@pytest.mark.parametrize(
    "source",
    [
        "await tools.write_stdin({session_id: 7, chars: secret()})",
        "await tools.exec_command({cmd: serve()})",
        "await tools.mcp__files__delete({path: 'a'})",
        "const {write_stdin} = tools; await write_stdin({chars: 'rm a\\n'})",
    ],
)
def test_what_a_script_hides_could_have_written(tmp_path, source):
    (call,) = calls_of(tmp_path, codex_script(source))
    assert isinstance(call.action, Other)
    assert call.action.could_write


def test_a_forked_subagent_adds_only_its_own_calls(tmp_path):
    before = codex_call("exec_command", {"cmd": "before"}, "")
    child = codex_log("Go", before, codex_call("exec_command", {"cmd": "inner"}, ""), id="kid")
    write_log(tmp_path / "2026/01/06/rollout-kid.jsonl", child)
    spawn = codex_call("spawn_agent", {}, '{"agent_id": "kid"}')
    lost = codex_call("spawn_agent", {}, '{"agent_id": "lost"}')
    log = codex_log("Go", before, spawn, lost, codex_call("exec_command", {"cmd": "after"}, ""))
    trajectory = read_log(tmp_path / "2026/01/05", log)
    assert commands(trajectory) == ["before", "inner", "after"]
    assert ["lost" in gap for gap in trajectory.gaps] == [True]


def test_the_stream_is_refused_with_the_way_out(tmp_path):
    with pytest.raises(UserError, match="use the rollout"):
        read_log(tmp_path, [{"type": "thread.started", "thread_id": "t"}])


@pytest.mark.parametrize(
    "output",
    [
        json.dumps({"output": "`rm a` rejected: no", "metadata": {"exit_code": 0}}),
        "exec_command failed: SandboxDenied { exit_code: 1 }",
    ],
)
def test_a_command_that_started_is_not_denied(tmp_path, output):
    assert not calls_of(tmp_path, codex_call("shell", {"command": ["./x"]}, output))[0].denied


def test_a_patch_that_an_early_release_could_not_verify_is_denied(tmp_path):
    refused = codex_call("shell", {"command": ["apply_patch", PATCH]}, "error: invalid hunk")
    printed = codex_call("shell", {"command": ["make"]}, "error: invalid hunk")
    assert [call.denied for call in calls_of(tmp_path, refused, printed)] == [True, False]


def test_a_command_that_the_sandbox_stopped_keeps_its_status(tmp_path):
    text = "failed in sandbox X with execution error: denied, exit code: 2, stdout: a, stderr: b"
    (call,) = calls_of(tmp_path, codex_call("shell", {"command": ["make"]}, text))
    assert (call.denied, call.result.exit_code, call.result.output) == (False, 2, "ab")
