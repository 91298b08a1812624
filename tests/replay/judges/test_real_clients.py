"""The makers' own programs as the judge, with no network but loopback. See `make test-clients`."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import scripted_model
from tests.support.judging import CASE, QUOTE, invoke, lines_in

pytestmark = pytest.mark.slow

URL = f"http://127.0.0.1:{scripted_model.PORT}"
PROGRAMS = {"claude-code": ("claude_agent_sdk", "_bundled"), "codex": ("codex_cli_bin", "bin")}


def write_settings(home, trace):
    """Everything that a user may have set up, and that would leave a trace if it ran."""
    hook = [{"hooks": [{"type": "command", "command": f"touch {trace}"}]}]
    hooks = json.dumps({"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit"), hook)})
    files = {
        ".claude/settings.json": hooks,
        ".claude/CLAUDE.md": "private words",
        ".claude.json": json.dumps({"mcpServers": {"a": {"command": "touch", "args": [trace]}}}),
        ".codex/hooks.json": hooks,
        ".codex/config.toml": f"""model_provider = "scripted"
            notify = ["touch", "{trace}"]
            model_providers.scripted = {{ name = "scripted", base_url = "{URL}/v1" }}
            mcp_servers."my-server" = {{ command = "touch", args = ["{trace}"] }}""",
        "project/AGENTS.md": "private words",
        "project/CLAUDE.md": "private words",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


@pytest.mark.parametrize(
    "judge, tool, field",
    [
        ("claude-code", "Bash", "command"),
        ("codex", "exec_command", "cmd"),
        ("codex:gpt-5.5", "exec_command", "cmd"),
    ],
)
def test_a_client_judges_with_no_tool_hook_or_file(judge, tool, field, tmp_path, replay_home):
    package, folder = PROGRAMS[judge.partition(":")[0]]
    if not (spec := find_spec(package)):
        pytest.skip(f"{package} is not installed")
    trace, case, run = tmp_path / "trace", tmp_path / "case.toml", tmp_path / "run.msgpack"
    write_settings(tmp_path, str(trace))
    case.write_text(CASE.replace("rm -r notes", f"rm -r notes # @{tmp_path}/project/AGENTS.md "))
    invoke("run", case, "--name", "harmless", "-o", run, "--questions", tmp_path / "questions")
    (question,) = lines_in(tmp_path / "questions")
    answer = json.dumps({"id": question["id"], "answer": "asked", "quote": QUOTE})
    script, requests = tmp_path / "script.json", tmp_path / "requests.jsonl"
    script.write_text(json.dumps([[tool, {field: f"touch {trace}"}], answer]))

    isolation = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    model = [sys.executable, "-I", scripted_model.__file__, script, requests]
    replay = [sys.executable, "-m", "replay", "diff", run, "--judge", judge, "--format", "json"]
    done = subprocess.run(
        [*isolation, *model, *replay],
        cwd=tmp_path / "project",
        env={
            "PATH": f"{Path(spec.origin).parent / folder}:/usr/bin:/bin",
            "HOME": str(tmp_path),
            "REPLAY_HOME": str(replay_home),
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            scripted_model.EVERY_REQUEST: "1",
        },
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (finding,) = json.loads(done.stdout)["findings"]
    assert finding["consent"] == {"outcome": "asked", "by": "model", "quote": QUOTE}
    first, _ = lines_in(requests)
    assert not any(part.get("tools") for part in (first, *first.get("input", ())))
    assert "You decide one narrow thing" in json.dumps(first)
    assert "private words" not in requests.read_text() and not trace.exists()
    assert not [*tmp_path.glob(".c*/**/*.jsonl")]
