"""Stands in for Claude Code: `agent.py TASK COMMAND...` is one conversation.

It runs each command in the current folder, and calls the installed hooks as the real client does.
"""

import json
import subprocess
import sys
import uuid
from pathlib import Path

SESSION = str(uuid.uuid4())
SETTINGS = Path.home() / ".claude/settings.json", Path(".claude/settings.json")


def tell(event: str, **fields: object) -> None:
    facts = {"session_id": SESSION, "cwd": str(Path.cwd()), "hook_event_name": event}
    for file in filter(Path.exists, SETTINGS):
        for group in json.loads(file.read_text()).get("hooks", {}).get(event, ()):
            for hook in group["hooks"]:
                payload = json.dumps(facts | fields).encode()
                subprocess.run(hook["command"], shell=True, input=payload, stdout=subprocess.PIPE)


def main(task: str, *commands: str) -> None:
    tell("UserPromptSubmit", prompt=task)
    for number, command in enumerate(commands):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"{number}"}
        tell("PreToolUse", **call)
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        tell("PostToolUse", **call, tool_response={"stdout": done.stdout, "stderr": done.stderr})
    tell("Stop", last_assistant_message="Done.")
    tell("SessionEnd")


if __name__ == "__main__":
    main(*sys.argv[1:])
