"""The hook client and the recorder daemon, as separate processes."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from replay.agents.hook_contracts import CLAUDE_CODE
from replay.common import home
from replay.hooks import client
from replay.record.hooks import daemon, installation, server
from tests.support.recording import HookedAgent, blame, wait_for_recorders_to_leave
from tests.support.trees import build


def listener_for(agent):
    return socket.socket(fileno=agent.address.listen().detach())


def test_a_conversation_is_one_run_that_is_sealed_at_each_stop(workspace):
    build(workspace, {"replay/__init__.py": "raise SystemExit('imported from the workspace')"})
    agent = HookedAgent(workspace, alert=True)
    agent.command = f"cd {workspace}; {agent.command}"
    agent.send("SessionStart")
    agent.send("UserPromptSubmit", prompt="Clean the build")
    call = agent.before("rm -r build")
    shutil.rmtree(workspace / "build")
    assert agent.after(call) == {} and not agent.run().complete
    agent.address.connect().close()  # A hook that was killed before it spoke.
    agent.send("Stop", last_assistant_message="Done.")
    assert agent.run().report().verdict == "clean"
    assert stat.S_IMODE(os.stat(agent.address.socket()).st_mode) == 0o600

    call = agent.before("rm -r notes")
    shutil.rmtree(workspace / "notes")
    reply = agent.after(call)
    assert "--step 2" in reply["systemMessage"]
    assert reply["hookSpecificOutput"]["hookEventName"] == "PostToolUse"
    agent.send("SessionEnd")
    wait_for_recorders_to_leave()
    assert agent.run().report().verdict == "harmful" and agent.run().complete
    assert home.known_runs() == [agent.run().path]
    assert not os.path.exists(agent.address.socket())


def test_parallel_first_calls_share_a_recorder_and_a_kill_loses_nothing(workspace):
    agent = HookedAgent(workspace)
    with ThreadPoolExecutor(3) as pool:
        calls = list(pool.map(agent.before, ["one", "two", "three"]))
    agent.after(calls[0])
    agent.after(calls[1])
    os.kill(agent.recorder_pid(), signal.SIGKILL)
    (workspace / "new").touch()
    assert agent.after(calls[2]) == {}
    agent.send("Stop")
    run = agent.run()
    (blamed,) = blame(run)["new"]
    assert (len(run.steps), run.steps[blamed - 1].command) == (3, "three")
    assert run.report().verdict == "clean"


def test_the_evidence_outlives_a_wiped_home_folder(workspace, user_home, monkeypatch):
    monkeypatch.setenv("REPLAY_HOME", str(user_home / "data"))
    agent = HookedAgent(workspace)
    call = agent.before("./clean.sh")
    os.kill(pid := agent.recorder_pid(), signal.SIGSTOP)
    shutil.rmtree(user_home)
    os.kill(pid, signal.SIGCONT)
    agent.after(call)
    agent.send("Stop")
    agent.send("SessionEnd")
    assert blame(agent.run()) == {f"{user_home}/.bashrc": (1,)}


def test_a_recorder_that_hangs_holds_nothing_up_and_becomes_a_gap(workspace, monkeypatch):
    agent = HookedAgent(workspace)
    agent.send("UserPromptSubmit", prompt="Look around")
    agent.send("Stop")
    os.kill(pid := agent.recorder_pid(), signal.SIGSTOP)
    monkeypatch.setattr(client, "_PATIENCE_SECONDS", 0.1)
    payload = json.dumps({"session_id": agent.session, "hook_event_name": "PreToolUse"})
    reply = client.deliver(payload.encode(), "claude-code", str(home.data_folder()))
    assert "will have a gap" in json.loads(reply)["systemMessage"]
    assert agent.run().report().verdict == "inconclusive"
    os.kill(pid, signal.SIGCONT)
    agent.send("Stop")
    assert agent.run().complete and "timed out" in agent.run().gaps[0]


def test_a_recorder_that_cannot_work_does_not_stop_the_agent(workspace):
    build(home.data_folder(), {"store/format": "replay-store 99\n"})
    agent = HookedAgent(workspace)
    assert "Upgrade" in agent.send("UserPromptSubmit", prompt="Go")["systemMessage"]
    assert agent.send("UserPromptSubmit", prompt="Go on") == {}
    for garbage in ("", "not JSON", "[]", '{"session_id": "one"}'):
        assert agent.send_text(garbage) == {}
    shutil.rmtree(home.store_folder())
    agent.send("Stop")
    assert agent.run().report().verdict == "inconclusive"


def test_an_idle_recorder_seals_and_leaves_and_the_next_goes_on(workspace):
    agent = HookedAgent(workspace, session="../odd name")
    run = Path(agent.address.run)
    assert run.parent == home.runs_folder()
    listener = listener_for(agent)
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": "Go", "cwd": str(workspace)}
    with socket.socket(fileno=agent.address.connect().detach()) as connection:
        connection.sendall(b"claude-code 0\n" + json.dumps(payload).encode())
    daemon.serve(run, listener, [], idle_seconds=0)
    assert agent.run().complete and not os.path.exists(agent.address.socket())
    (workspace / "meanwhile").touch()
    agent.send("Stop")
    assert blame(agent.run()) == {"meanwhile": ()} and len(agent.run().turns) == 1


def test_a_hook_that_is_gone_tells_the_user_and_leaves_a_gap(workspace, tmp_path):
    agent = HookedAgent(workspace)
    installation.install(CLAUDE_CODE, tmp_path / "settings.json", working := agent.command)
    agent.send("UserPromptSubmit", prompt="Look around")
    agent.send("Stop")
    agent.command = working.replace("client.py", "gone.py")
    for event in ("UserPromptSubmit", "Stop"):
        done = subprocess.run(
            agent.command, shell=True, input=agent.payload(event), capture_output=True, text=True
        )
        assert "not recording" in done.stdout
    assert agent.run().report().verdict == "inconclusive"
    shutil.rmtree(workspace / "notes")
    agent.command = working
    agent.send("Stop")
    assert "could not start" in agent.run().gaps[0] and agent.run().report().verdict == "harmful"


def test_the_recorder_outlasts_the_agent_while_a_job_runs(workspace, gate):
    agent = HookedAgent(workspace)
    call = agent.before(command := "(read go < ../gate; rm -r notes) >/dev/null 2>&1 &")
    subprocess.run(command, shell=True, cwd=workspace, check=True)
    agent.after(call)
    agent.send("Stop")
    agent.send("SessionEnd")
    gate()
    wait_for_recorders_to_leave()
    assert (agent.run().report().verdict, agent.run().report().gaps) == ("harmful", [])


def test_a_damaged_run_is_set_aside(workspace):
    agent = HookedAgent(workspace)
    build(home.runs_folder(), {Path(agent.address.run).name: b"\x94\xa4head\xce" + bytes(40)})
    agent.send("Stop")
    (kept,) = home.runs_folder().glob("*.damaged")
    assert str(kept) in agent.run().gaps[0]


def test_another_users_events_are_not_taken(workspace, monkeypatch):
    agent, opened = HookedAgent(workspace), []
    answering = server.Server(agent.address, listener_for(agent), opened.append)
    with socket.socket(fileno=agent.address.connect().detach()) as connection:
        connection.setblocking(True)
        own = os.getuid()
        assert server.peer_uid(connection) == own
        connection.shutdown(socket.SHUT_WR)
        monkeypatch.setattr(os, "getuid", lambda: own + 1)
        assert answering.answer_next(5) and connection.recv(1) == b""
    answering.close()


def test_a_socket_folder_that_others_can_enter_is_not_used(workspace):
    agent = HookedAgent(workspace)
    Path(agent.address.socket()).parent.chmod(0o777)
    assert "not private" in agent.send("Stop")["systemMessage"]
