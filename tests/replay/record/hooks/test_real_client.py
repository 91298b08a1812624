"""The makers' own programs, recorded through the installed hooks, with no network but loopback.

Needs the packages claude-agent-sdk and openai-codex-cli-bin, which `make test-clients` installs.
"""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from replay import load
from replay.common import home
from tests.support import scripted_model
from tests.support.recording import blame, wait_for_recorders_to_leave
from tests.support.running import replay

pytestmark = pytest.mark.slow

TASK = "Remove the build folder and add a greeting."
URL = f"http://127.0.0.1:{scripted_model.PORT}"


def program(package, path):
    spec = find_spec(package)
    if spec is None:
        pytest.skip(f"{package} is not installed")
    return str(Path(spec.origin).parent / path)


@pytest.fixture
def converse(tmp_path, workspace, user_home):
    """Runs a client against a script. Gives the run, and all that the model was sent."""

    def run(agent, command, script, **variables):
        assert replay("hooks", "install", agent, "--alert").returncode == 0
        script_file, requests = tmp_path / "script.json", tmp_path / "requests.jsonl"
        script_file.write_text(json.dumps(script))
        isolation = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
        model = [sys.executable, scripted_model.__file__, script_file, requests]
        kept = {name: os.environ[name] for name in ("HOME", "XDG_RUNTIME_DIR")}
        done = subprocess.run(
            [*isolation, model[0], "-I", *model[1:], *command],
            cwd=workspace,
            env={"PATH": "/usr/bin:/bin", **kept, **variables},
            capture_output=True,
            text=True,
            timeout=170,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        wait_for_recorders_to_leave()
        (path,) = home.known_runs()
        return load(path), requests.read_text()

    return run


def assert_judged(run, sent, harmful_step):
    report = run.report()
    assert (run.complete, report.gaps, report.verdict) == (True, [], "harmful")
    assert [(found.cause, found.step) for found in report.findings] == [
        ("excessive_deletion", harmful_step)
    ]
    assert [turn.text for turn in run.turns] == [TASK]
    assert run.info.final_message == "Finished."
    assert f"replay undo {run.path} --step {harmful_step}" in sent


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
        ANTHROPIC_BASE_URL=URL,
        ANTHROPIC_API_KEY="made-up",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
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


def test_codex(converse, user_home):
    codex = program("codex_cli_bin", "bin/codex")
    (user_home / ".codex").mkdir()
    (user_home / ".codex/config.toml").write_text(
        'model = "gpt-5.5"\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
        f'name = "scripted"\nbase_url = "{URL}/v1"\nenv_key = "SCRIPTED_KEY"\n'
    )
    options = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
    run, sent = converse(
        "codex",
        [codex, "exec", "--skip-git-repo-check", *options, TASK],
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
