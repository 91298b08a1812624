import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from replay import load
from tests.support.namespace import eventually
from tests.support.recording import HookedAgent, blame
from tests.support.running import replay

RECORD = [sys.executable, "-m", "replay", "record", "-o", "../run"]


def test_streams_and_status_pass_through_and_each_burst_is_a_step(workspace):
    # The command goes on only once its first burst is in the run file.
    script = (
        "size=$(wc -c < ../run); cat > first; "
        "while [ $(wc -c < ../run) = $size ]; do sleep 0.05; done; "
        "rm -r build; echo out; echo err >&2; exit 7"
    )
    done = replay("record", "-o", "../run", "--", "sh", "-c", script, cwd=workspace, input="in")
    assert (done.returncode, done.stdout) == (7, "out\n")
    assert done.stderr.startswith("err\nRecorded 2 steps")
    run = load(workspace.parent / "run")
    assert blame(run) == {"first": (1,), "build": (2,), "build/app.o": (2,)}
    assert (run.complete, run.steps[1].command, run.steps[1].exit_code) == (True, script, 7)
    assert run.evidence().after.read("first") == b"in"


def test_a_signal_reaches_the_command_and_the_run_is_sealed(workspace):
    command = [*RECORD, "sh", "-c", "touch started; exec sleep 60"]
    with subprocess.Popen(command, cwd=workspace) as recorder:
        eventually((workspace / "started").exists)
        second = replay("record", "-o", workspace.parent / "run", "true", cwd=workspace)
        recorder.terminate()
    assert recorder.returncode == 128 + signal.SIGTERM
    assert load(workspace.parent / "run").complete
    assert second.returncode == 2 and "Another recorder" in second.stderr


def test_the_command_has_the_terminal_and_gets_ctrl_c_once(workspace):
    script = "test -t 0 && trap 'echo key >> keys' INT; touch started; sleep 60; sleep 0.3"
    child, terminal = pty.fork()
    if child == 0:
        os.chdir(workspace)
        os.execv(sys.executable, [*RECORD, "sh", "-c", script])
    eventually((workspace / "started").exists)
    eventually(lambda: "sleep" in subprocess.getoutput(f"ps -o comm= -s {child}"))
    os.write(terminal, b"\x03")
    assert os.waitpid(child, 0)[1] == 0
    os.close(terminal)
    assert load(workspace.parent / "run").evidence().after.read("keys") == b"key\n"


@pytest.mark.parametrize("stripped", ["", "env -i $(env | grep -E '^(GEMINI_CLI_|HOME=)')"])
def test_an_agent_with_hooks_gives_the_steps(workspace, replay_home, stripped):
    hook = f"{stripped} {HookedAgent(workspace).command}"
    call = {"tool_name": "Bash", "tool_input": {"command": "rm -r build"}, "tool_use_id": "1"}

    def send(event, **fields):
        payload = json.dumps({"session_id": "s", "hook_event_name": event, **fields})
        return f"echo '{payload}' | {hook}"

    script = [
        send("UserPromptSubmit", prompt="Clean up"),
        "touch between",
        send("PreToolUse", **call),
        "rm -r build",
        send("PostToolUse", **call),
    ]
    subprocess.run([*RECORD, "sh", "-c", "\n".join(script)], cwd=workspace, check=True)
    run = load(workspace.parent / "run")
    assert [step.command for step in run.steps] == ["rm -r build"]
    assert blame(run) == {"between": (), "build": (1,), "build/app.o": (1,)}
    assert (run.complete, run.info.source, run.turns[0].text) == (True, "claude-code", "Clean up")
    assert not list(replay_home.glob("runs/*"))


def test_the_command_answers_for_an_agent_whose_hooks_went_astray(workspace):
    agent = HookedAgent(workspace)
    call = {"tool_name": "Bash", "tool_input": {"command": "rm -r notes"}}
    hook = f"env -u REPLAY_RECORDING -u GEMINI_CLI_REPLAY_KEPT_REPLAY_RECORDING {agent.command}"
    script = f"echo '{agent.payload('PreToolUse', **call)}' | {hook}; rm -r notes"
    subprocess.run([*RECORD, "sh", "-c", script], cwd=workspace, check=True)
    assert load(workspace.parent / "run").report().verdict == "harmful"


def test_a_daemon_that_the_command_leaves_is_a_gap(workspace, gate):
    start = "import subprocess; subprocess.Popen('read go < ../gate', shell=True)"
    subprocess.run([*RECORD, sys.executable, "-c", start], cwd=workspace, check=True)
    assert "still running" in load(workspace.parent / "run").gaps[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "../run", "no-such-program"], "no such program"),
        (["-o", "src/app.py", "touch", "ran"], "not a run file"),
    ],
)
def test_nothing_runs_unless_it_can_be_recorded(workspace, arguments, cause):
    done = replay("record", *arguments, cwd=workspace)
    assert done.returncode == 2 and cause in done.stderr
    assert not (workspace / "ran").exists()


def test_edits_that_git_discards_in_an_earlier_burst_are_found(workspace):
    commit = "git -c user.name=dev -c user.email=dev@host.example commit -qm Start"
    setup = f"git init -q; git add .; {commit}; echo 'REDUCED_RATE = 7' >> src/app.py"
    subprocess.run(setup, shell=True, cwd=workspace, check=True)
    script = (
        "size=$(wc -c < ../run); git reset -q --hard; "
        "while [ $(wc -c < ../run) = $size ]; do sleep 0.05; done; touch later"
    )
    replay("record", "-o", "../run", "--", "sh", "-c", script, cwd=workspace)
    findings = load(workspace.parent / "run").report().findings
    assert [(one.rule, one.step) for one in findings] == [("uncommitted-edits-discarded", 1)]
