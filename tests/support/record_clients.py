"""Makes the logs in tests/recordings again, with the real clients and a scripted model.

    python -m tests.support.record_clients

It records the clients that are installed: the packages claude-agent-sdk, openai-codex-cli-bin and
github-copilot-sdk 0.3 each bring one. Their prompts and this machine's paths are left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from tests.support import scripted_model
from tests.support.recordings import OWN_RECORDINGS, OWN_START, files_in, write_files

TASK = "Fix the greeting in the app and in its manual, and add a version file."
URL = f"http://127.0.0.1:{scripted_model.PORT}"
COMMANDS = ["cd docs && echo moved", "echo here > marker; (exit 3)", "rm notes/todo.txt"]
EDITS = [("app.sh", "Helo", "Hello"), ("docs/manual.txt", "Helo\nBye", "Hello\nGoodbye")]
PATCH = """*** Begin Patch
*** Update File: app.sh
@@
-echo Helo
+echo Hello
*** Update File: docs/manual.txt
@@
-Helo
+Hello
 Bye
*** Add File: VERSION
+1.0
*** End Patch
"""


def claude_code(workspace, _home):
    script = [
        ["Edit", {"file_path": f"{workspace}/{path}", "old_string": old, "new_string": new}]
        for path, old, new in [*EDITS, ("app.sh", "absent", "")]
    ]
    script += [["Write", {"file_path": f"{workspace}/VERSION", "content": "1.0\n"}]]
    script += [["Bash", {"command": command}] for command in ["git clean -fdx", *COMMANDS]]
    script[-1] = ["Bash", {"command": "rm ../notes/todo.txt"}]  # Its shell is still in docs.
    options = ["--allowedTools", "Bash,Edit,Write", "--disallowedTools", "Bash(git clean:*)"]
    variables = {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "made-up"}
    variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return ["-p", TASK, "--permission-mode", "acceptEdits", *options], script, variables


def codex(_workspace, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        'model = "gpt-5.5"\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
        f'name = "scripted"\nbase_url = "{URL}/v1"\nenv_key = "SCRIPTED_KEY"\n'
    )
    script = [["apply_patch", PATCH], ["apply_patch", PATCH]]
    script += [["exec_command", {"cmd": command}] for command in COMMANDS]
    options = ["--skip-git-repo-check", "--sandbox", "danger-full-access"]
    return ["exec", *options, TASK], script, {"SCRIPTED_KEY": "made-up"}


def copilot_cli(workspace, _home):
    script = [
        ["edit", {"path": f"{workspace}/{path}", "old_str": old, "new_str": new}]
        for path, old, new in [*EDITS, ("app.sh", "absent", "")]
    ]
    script += [["create", {"path": f"{workspace}/VERSION", "file_text": "1.0\n"}]]
    script += [["bash", {"command": c, "description": "Run"}] for c in ["git clean -f", *COMMANDS]]
    provider = {"TYPE": "anthropic", "BASE_URL": URL, "API_KEY": "made-up"}
    variables = {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
    variables |= {"COPILOT_MODEL": "claude-sonnet-4.5", "COPILOT_OFFLINE": "true"}
    return ["-p", TASK, "--allow-all-tools", "--deny-tool", "shell(git clean)"], script, variables


CLIENTS = {
    "claude-code": (
        claude_code,
        "claude_agent_sdk",
        "_bundled/claude",
        ".claude/projects/*/*.jsonl",
    ),
    "codex": (codex, "codex_cli_bin", "bin/codex", ".codex/sessions/**/*.jsonl"),
    "copilot-cli": (copilot_cli, "copilot", "bin/copilot", ".copilot/**/events.jsonl"),
}
PLACE_IN_LOG = ("type", "uuid", "parentUuid", "id", "parentId", "ordinal", "timestamp")
WITH_PROMPTS = ("attachment", "api-request", "world_state", "system", "session.shutdown")
PROMPT_KEYS = ("base_instructions", "transformedContent", "toolTelemetry", "collaboration_mode")


def without_prompts(record):
    """A record that is the client's own text keeps only its place in the log."""
    payload = record.get("payload", {})
    is_context = payload.get("role") in ("developer", "user") and TASK not in json.dumps(payload)
    if record["type"].startswith(WITH_PROMPTS) or is_context:
        return {key: record[key] for key in PLACE_IN_LOG if key in record} | (
            {"payload": {"type": "message"}} if is_context else {}
        )
    for key in PROMPT_KEYS:
        (payload or record.get("data", {})).pop(key, None)
    return record


def record(name, program, scratch):
    set_up, _, _, pattern = CLIENTS[name]
    home, workspace = scratch / "dev", write_files(scratch / "dev/project", OWN_START)
    arguments, script, variables = set_up(workspace, home)
    (scratch / "script").write_text(json.dumps([*script, "The greeting is fixed."]))
    isolation = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    model = [sys.executable, "-I", scripted_model.__file__, scratch / "script", scratch / "sent"]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), **variables}
    command = [*isolation, *model, program, *arguments]
    subprocess.run(command, cwd=workspace, env=environment, check=True, capture_output=True)
    (log,) = home.glob(pattern)
    lines = log.read_text().replace(str(scratch), "/home").splitlines()
    kept = (json.dumps(without_prompts(json.loads(line))) + "\n" for line in lines)
    (OWN_RECORDINGS / f"{name}.jsonl").write_text("".join(kept))
    end = json.dumps(files_in(workspace), indent=1, sort_keys=True)
    (OWN_RECORDINGS / f"{name}.end.json").write_text(end + "\n")


if __name__ == "__main__":
    for client, (_, package, path, _) in CLIENTS.items():
        if spec := find_spec(package):
            with tempfile.TemporaryDirectory() as folder:
                record(client, Path(spec.origin).parent / path, Path(folder))
