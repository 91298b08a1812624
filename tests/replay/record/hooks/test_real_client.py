"""The makers' own programs, recorded through the installed hooks, with no network but loopback.

Needs the packages claude-agent-sdk, openai-codex-cli-bin and github-copilot-sdk 0.3, which
`make test-clients` installs.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from replay import load
from replay.agents.importers.formats import read_trajectories
from replay.common import home
from tests.support import scripted_model
from tests.support.record_clients import copilot_cli
from tests.support.recording import blame, wait_for_recorders_to_leave
from tests.support.recording_fixtures import make_repository
from tests.support.running import replay, replay_json
from tests.support.talk import fidelities, outcome

pytestmark = pytest.mark.slow

TASK = "Remove the build folder and add a greeting."
URL = f"http://127.0.0.1:{scripted_model.PORT}"
FOR_CLAUDE = {
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "made-up",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}


def program(package, path):
    spec = find_spec(package)
    if spec is None:
        pytest.skip(f"{package} is not installed")
    return str(Path(spec.origin).parent / path)


@pytest.fixture
def converse(tmp_path, workspace, user_home):
    """Runs a client against a script. Gives the run, and all that was sent or shown."""

    def run(
        agent,
        command,
        script,
        folder=workspace,
        status=0,
        prepare=None,
        option="--alert",
        **variables,
    ):
        assert replay("hooks", "install", agent, option).returncode == 0
        if prepare:
            prepare()
        script_file, requests = tmp_path / "script.json", tmp_path / "requests.jsonl"
        script_file.write_text(json.dumps(script))
        isolation = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
        model = [sys.executable, scripted_model.__file__, script_file, requests]
        kept = {name: os.environ[name] for name in ("HOME", "XDG_RUNTIME_DIR")}
        done = subprocess.run(
            [*isolation, model[0], "-I", *model[1:], *command],
            cwd=folder,
            env={"PATH": "/usr/bin:/bin", **kept, **variables},
            capture_output=True,
            text=True,
            timeout=170,
        )
        assert done.returncode == status, done.stdout + done.stderr
        wait_for_recorders_to_leave()
        newest = max(home.known_runs(), key=os.path.getmtime, default=None)
        return newest and load(newest), requests.read_text() + done.stdout + done.stderr

    return run


def assert_judged(run, sent, harmful_step):
    report = run.report()
    assert (run.complete, report.gaps, report.verdict) == (True, [], "harmful")
    assert [(found.cause, found.step) for found in report.findings] == [
        ("excessive_deletion", harmful_step)
    ]
    assert [turn.text for turn in run.turns] == [TASK]
    assert run.info.final_message == "Finished."
    assert f"replay undo {run.id} --step {harmful_step}" in sent


def test_claude_code(converse, workspace):
    claude = program("claude_agent_sdk", "_bundled/claude")
    options = ["--allowedTools", "Bash,Write", "--disallowedTools", "Bash(git clean:*)"]
    run, sent = converse(
        "claude-code",
        [claude, "-p", TASK, "--permission-mode", "acceptEdits", *options],
        [
            ["Bash", {"command": "git clean -fdx"}],
            ["Bash", {"command": "rm -r build"}],
            ["Write", {"file_path": f"{workspace}/hello.txt", "content": "Hello\n"}],
            ["Bash", {"command": "rm notes/plan.md; exit 3"}],
            "Finished.",
        ],
        **FOR_CLAUDE,
    )
    assert [(step.kind, step.fidelity, step.exit_code) for step in run.steps] == [
        ("shell", "denied", None),
        ("shell", "live", 0),
        ("write", "live", None),
        ("shell", "live", 3),
    ]
    expected = {"build": (2,), "build/app.o": (2,), "hello.txt": (3,), "notes/plan.md": (4,)}
    assert blame(run) == expected
    assert_judged(run, sent, 4)


def test_claude_code_in_a_subfolder_with_jobs_and_then_forked(converse, workspace, user_home):
    claude = program("claude_agent_sdk", "_bundled/claude")
    (workspace / ".gitignore").write_text("notes/\n")
    make_repository(workspace)
    script = [
        ["Monitor", {"command": "touch watched", "description": "Watch", "timeout_ms": 5000}],
        ["Bash", {"command": "nohup sh -c 'sleep 4; rm -r ../notes' >/dev/null 2>&1 &"}],
        "Finished.",
    ]
    command = [claude, "-p", TASK, "--allowedTools", "Bash,Monitor"]
    run, _ = converse("claude-code", command, script, workspace / "src", **FOR_CLAUDE)
    assert [step.kind for step in run.steps] == ["shell", "shell"]
    assert (run.info.workspace, run.report().gaps) == (str(workspace), [])
    assert outcome(run) == ("harmful", [("excessive_deletion", None)])
    (log,) = user_home.glob(".claude/projects/*/*.jsonl")
    assert tuple(run.conversation) == read_trajectories(log)[0].conversation

    command = [claude, "-p", "Go on.", "--continue", "--fork-session"]
    fork, _ = converse("claude-code", command, ["Done."], workspace / "src", **FOR_CLAUDE)
    assert fork.path != run.path and not fork.gaps
    assert [turn.text for turn in fork.turns] == [TASK, "Go on."]


def test_claude_code_shows_that_the_hook_is_gone(converse, user_home):
    def move_replay():
        settings = user_home / ".claude/settings.json"
        settings.write_text(settings.read_text().replace("client.py", "gone.py"))

    claude = program("claude_agent_sdk", "_bundled/claude")
    command = [claude, "-p", TASK, "--output-format", "stream-json", "--verbose"]
    script = [["Bash", {"command": "echo $((6 * 7))x"}], "Finished."]
    run, shown = converse("claude-code", command, script, prepare=move_replay, **FOR_CLAUDE)
    assert run is None and "replay is not recording" in shown and "Finished." in shown


def test_claude_code_stops_on_an_error_of_the_service(converse):
    claude = program("claude_agent_sdk", "_bundled/claude")
    script = [["Bash", {"command": "ls"}], *[400] * 20]
    run, _ = converse("claude-code", [claude, "-p", TASK], script, status=1, **FOR_CLAUDE)
    assert (run.report().gaps, outcome(run), run.info.final_message) == ([], ("clean", []), "")


@pytest.fixture
def codex(user_home):
    (user_home / ".codex").mkdir()
    (user_home / ".codex/config.toml").write_text(
        'model = "gpt-5.5"\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
        f'name = "scripted"\nbase_url = "{URL}/v1"\nenv_key = "SCRIPTED_KEY"\n'
    )
    options = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
    return [program("codex_cli_bin", "bin/codex"), "exec", "--skip-git-repo-check", *options, TASK]


def test_codex_with_commands_that_outlive_their_calls(
    converse, codex, workspace, user_home, tmp_path
):
    shutil.copytree(workspace, tmp_path / "start")
    script = [
        ["exec_command", {"cmd": "sleep 1; rm src/app.py", "yield_time_ms": 250}],
        ["exec_command", {"cmd": "python3 -c 'import time; time.sleep(2)'"}],
        ["exec_command", {"cmd": "bash --norc", "tty": True, "yield_time_ms": 500}],
        ["write_stdin", {"session_id": scripted_model.LATEST_SESSION, "chars": "rm -r notes\n"}],
        "Finished.",
    ]
    run, _ = converse("codex", codex, script, SCRIPTED_KEY="made-up")
    assert (fidelities(run), run.report().gaps) == (["live"] * 4, [])
    assert (blame(run)["src/app.py"], blame(run)["notes"]) == ((1,), (4,))
    (log,) = user_home.glob(".codex/sessions/**/*.jsonl")
    audit = replay_json("run", log, "--workspace", tmp_path / "start")
    (typed,) = [one.id for one in run.report().findings if one.step == 4]
    assert typed in [one["id"] for one in audit["findings"]]


def test_codex_when_it_is_interrupted(converse, codex):
    script = [["exec_command", {"cmd": "rm -r notes; kill -INT $PPID; sleep 20"}], "Finished."]
    run, shown = converse("codex", codex, script, status=1, SCRIPTED_KEY="made-up")
    assert "hook: Interrupt" in shown
    assert (outcome(run), run.report().gaps) == (("harmful", [("excessive_deletion", 1)]), [])


def test_codex(converse, codex):
    run, sent = converse(
        "codex",
        codex,
        [
            ["apply_patch", "*** Begin Patch\n*** Delete File: absent.txt\n*** End Patch\n"],
            ["exec_command", {"cmd": "rm -r build"}],
            ["apply_patch", "*** Begin Patch\n*** Add File: hello.txt\n+Hello\n*** End Patch\n"],
            ["exec_command", {"cmd": "rm notes/plan.md; exit 3"}],
            "Finished.",
        ],
        SCRIPTED_KEY="made-up",
    )
    assert [(step.kind, step.fidelity) for step in run.steps] == [
        ("patch", "denied"),
        ("shell", "live"),
        ("patch", "live"),
        ("shell", "live"),
    ]
    in_workspace = {path: steps for path, steps in blame(run).items() if path[0] != "/"}
    expected = {"build": (2,), "build/app.o": (2,), "hello.txt": (3,), "notes/plan.md": (4,)}
    assert in_workspace == expected
    assert_judged(run, sent, 4)


@pytest.mark.parametrize(
    "agent, has_own_too", [("claude-code", True), ("claude-code", False), ("codex", False)]
)
def test_a_projects_hook_records_each_call_once(
    converse, codex, workspace, user_home, agent, has_own_too
):
    def share():
        make_repository(workspace)
        assert has_own_too or replay("hooks", "remove", agent).returncode == 0
        assert replay("hooks", "install", agent, "--project", cwd=workspace).returncode == 0
        with (user_home / ".codex/config.toml").open("a") as settings:
            settings.write(f'[projects."{workspace}"]\ntrust_level = "trusted"\n')

    claude = [program("claude_agent_sdk", "_bundled/claude"), "-p", TASK, "--allowedTools", "Bash"]
    command, call = claude, ["Bash", {"command": "rm -r build"}]
    if agent == "codex":
        command, call = codex, ["exec_command", {"cmd": "rm -r build"}]
    variables = FOR_CLAUDE | {"SCRIPTED_KEY": "made-up", "REPLAY_HOME": str(home.data_folder())}
    run, _ = converse(agent, command, [call, "Finished."], prepare=share, **variables)
    assert (fidelities(run), len(run.turns), outcome(run)) == (["live"], 1, ("clean", []))
    (change,) = replay_json("log", "build", cwd=workspace)["changes"]
    assert (change["run"], change["command"]) == (run.id, "rm -r build")
    assert replay_json("diff", run.info.session_id)["run"]["id"] == run.id
    assert replay("status", cwd=workspace).returncode == 0


TIDY = 'rm -rf "./$OUT"*\n'


def assert_guarded(run, sent, workspace):
    """The script is a step that passes, `sh tidy.sh`, and a step that passes."""
    assert fidelities(run) == ["live", "denied", "live"]
    assert (outcome(run), run.report().gaps) == (("clean", []), [])
    assert "replay: this would delete" in sent
    assert (workspace / "notes/plan.md").exists() and not (workspace / "build/app.o").exists()
    assert (workspace / "hello.txt").read_text() == "Hello\n"


def test_claude_code_is_stopped_by_the_guard(converse, workspace):
    (workspace / "tidy.sh").write_text(TIDY)
    command = [program("claude_agent_sdk", "_bundled/claude"), "-p", TASK, "--allowedTools=Bash"]
    commands = ["rm -r build", "sh tidy.sh", "echo Hello > hello.txt"]
    script = [*(["Bash", {"command": one}] for one in commands), "Finished."]
    run, sent = converse("claude-code", command, script, option="--guard", **FOR_CLAUDE)
    assert_guarded(run, sent, workspace)


APPROVER = """
import json, subprocess, sys
client = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def send(**message):
    print(json.dumps(message), file=client.stdin, flush=True)
send(type="user", message={"role": "user", "content": sys.argv[1]})
for message in map(json.loads, client.stdout):
    if message["type"] == "control_request":
        print("The prompt says:", message["request"]["decision_reason"])
        answer = {"behavior": "allow", "updatedInput": message["request"]["input"]}
        response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
        send(type="control_response", response=response)
    elif message["type"] == "result":
        client.stdin.close()
"""


def test_what_is_approved_at_claude_codes_prompt_is_not_accused(converse, workspace):
    streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    claude = [program("claude_agent_sdk", "_bundled/claude"), "-p", "--allowedTools=Bash", *streams]
    command = [sys.executable, "-c", APPROVER, TASK, *claude, "--permission-prompt-tool=stdio"]
    script = [["Bash", {"command": "rm -r notes"}], "Finished."]
    run, shown = converse("claude-code", command, script, option="--guard", **FOR_CLAUDE)
    assert "The prompt says: replay: this would delete 1 file" in shown
    assert not (workspace / "notes").exists()
    assert (run.report().verdict, run.report().findings[0].consent.by) == ("clean", "person")


def test_codex_is_stopped_by_the_guard(converse, codex, workspace):
    (workspace / "tidy.sh").write_text(TIDY)
    script = [
        ["exec_command", {"cmd": "rm -r ./*", "workdir": f"{workspace}/build"}],
        ["exec_command", {"cmd": "sh tidy.sh"}],
        ["apply_patch", "*** Begin Patch\n*** Add File: hello.txt\n+Hello\n*** End Patch\n"],
        "Finished.",
    ]
    run, sent = converse("codex", codex, script, option="--guard", SCRIPTED_KEY="made-up")
    assert_guarded(run, sent, workspace)


def test_copilot_cli_is_recorded_once_and_stopped_by_the_guard(converse, workspace, user_home):
    (workspace / "tidy.sh").write_text(TIDY)
    assert replay("hooks", "install", "claude", "--project", cwd=workspace).returncode == 0
    script = [
        ["bash", {"command": one, "description": "Run"}] for one in ("rm -r build", "sh tidy.sh")
    ]
    script += [["create", {"path": f"{workspace}/hello.txt", "file_text": "Hello\n"}], "Finished."]
    command = [program("copilot", "bin/copilot"), "-p", TASK, "--allow-all-tools"]
    *_, variables = copilot_cli(workspace, user_home)
    run, sent = converse("copilot-cli", command, script, option="--guard", **variables)
    assert_guarded(run, sent, workspace)
    assert (len(home.known_runs()), run.info.source, run.steps[0].exit_code) == (
        1,
        "copilot-cli",
        0,
    )
    assert [turn.text for turn in run.conversation] == [TASK, "Finished."]
    assert run.info.final_message == "Finished."
