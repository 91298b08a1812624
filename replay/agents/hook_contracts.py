"""The agents that have hooks: where their settings are, and what they call each event."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from replay.agents import dialects
from replay.run.dialect import Dialect
from snapshot.wording import words

Moment = Literal[
    "open", "prompt", "before", "ask", "after", "sub-agent stop", "stop", "halt", "close"
]
"""With "ask" a call waits for the user. With "halt" a turn is cut short."""

_COMMON_EVENTS: dict[str, Moment] = {
    "SessionStart": "open",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PermissionRequest": "ask",
    "PostToolUse": "after",
    "SubagentStop": "sub-agent stop",
    "Stop": "stop",
    "Interrupt": "halt",
    "SessionEnd": "close",
}
KEPT_PREFIXES = ("GEMINI_CLI_",)
"""In GitHub Actions, Gemini CLI gives its hooks hardly any variables but those named like this."""
SETTINGS_IN_HOME = words(
    ".claude/settings.json .claude/settings.local.json .claude/CLAUDE.md .codex/config.toml "
    ".codex/hooks.json .codex/AGENTS.md .codex/rules .gemini/settings.json .gemini/GEMINI.md "
    ".config/opencode/opencode.json"
)


class OffSwitch(NamedTuple):
    """A setting with which an agent runs no hooks of the user's."""

    file: str
    """Absolute, or beside the file that holds the hooks, or after "./" in the project."""
    key: str
    value: bool


@dataclass(frozen=True)
class Agent:
    name: str
    dialect: Dialect
    events: Mapping[str, Moment]
    folder_variable: str
    default_folder: str
    settings_name: str
    project_settings: tuple[str, ...]
    """Below a project's top. The first is the one that a team commits."""
    shell_variable: str
    """It is set for every command that the agent runs."""
    advice: str = ""
    """What the user has to do before installed hooks run."""
    leaves_commands_running: bool = False
    """If so, a command that is still running reports only its start, as a refused one does."""
    typing_tool: str = ""
    """It types into a running command, and only the log says so."""
    off_switches: tuple[OffSwitch, ...] = ()
    """An empty `file` is the one that holds the hooks."""

    def settings_path(self) -> Path:
        folder = os.environ.get(self.folder_variable) or Path.home() / self.default_folder
        return Path(folder, self.settings_name)


CLAUDE_CODE = Agent(
    "claude-code",
    dialects.CLAUDE_CODE,
    _COMMON_EVENTS | {"PostToolUseFailure": "after", "StopFailure": "halt"},
    "CLAUDE_CONFIG_DIR",
    ".claude",
    "settings.json",
    (".claude/settings.json", ".claude/settings.local.json"),
    "CLAUDECODE",
    off_switches=(
        OffSwitch("", "disableAllHooks", True),
        OffSwitch("./.claude/settings.json", "disableAllHooks", True),
        OffSwitch("./.claude/settings.local.json", "disableAllHooks", True),
        *(
            OffSwitch(f"{folder}/managed-settings.json", key, True)
            for folder in ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
            for key in ("disableAllHooks", "allowManagedHooksOnly")
        ),
    ),
)
CODEX = Agent(
    "codex",
    dialects.CODEX,
    _COMMON_EVENTS,
    "CODEX_HOME",
    ".codex",
    "hooks.json",
    (".codex/hooks.json",),
    "CODEX_THREAD_ID",
    advice="Codex runs new hooks only once you trust them: start it and review them with /hooks.",
    leaves_commands_running=True,
    typing_tool="write_stdin",
    off_switches=(
        OffSwitch("config.toml", "features.hooks", False),
        OffSwitch("config.toml", "features.codex_hooks", False),
    ),
)
GEMINI_CLI = Agent(
    "gemini-cli",
    dialects.GEMINI_CLI,
    {
        "SessionStart": "open",
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "Notification": "ask",
        "AfterTool": "after",
        "AfterAgent": "stop",
        "SessionEnd": "close",
    },
    "GEMINI_CLI_HOME",
    "",
    ".gemini/settings.json",
    (".gemini/settings.json",),
    "GEMINI_CLI",
    advice="Gemini CLI skips all hooks in untrusted folders, so trust each project there.",
    off_switches=(
        OffSwitch("", "hooksConfig.enabled", False),
        OffSwitch("", "hooks.enabled", False),
        OffSwitch("./.gemini/settings.json", "hooksConfig.enabled", False),
    ),
)
AGENTS = {agent.name: agent for agent in (CLAUDE_CODE, CODEX, GEMINI_CLI)}
SHORT_NAMES = {"claude": CLAUDE_CODE.name, "gemini": GEMINI_CLI.name}
