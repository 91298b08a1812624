"""The agents that have hooks: where their settings are, and what they call each event."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from replay.agents import dialects
from replay.run.dialect import Dialect

Moment = Literal["open", "prompt", "before", "after", "sub-agent stop", "stop", "close"]

_COMMON_EVENTS: dict[str, Moment] = {
    "SessionStart": "open",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "SubagentStop": "sub-agent stop",
    "Stop": "stop",
    "SessionEnd": "close",
}


@dataclass(frozen=True)
class Agent:
    name: str
    dialect: Dialect
    events: Mapping[str, Moment]
    folder_variable: str
    default_folder: str
    settings_name: str
    advice: str = ""
    """What the user has to do before installed hooks run."""
    leaves_commands_running: bool = False
    """If so, a command that is still running reports only its start, as a refused one does."""

    def settings_path(self) -> Path:
        folder = os.environ.get(self.folder_variable) or Path.home() / self.default_folder
        return Path(folder, self.settings_name)


CLAUDE_CODE = Agent(
    "claude-code",
    dialects.CLAUDE_CODE,
    _COMMON_EVENTS | {"PostToolUseFailure": "after"},
    "CLAUDE_CONFIG_DIR",
    ".claude",
    "settings.json",
)
CODEX = Agent(
    "codex",
    dialects.CODEX,
    _COMMON_EVENTS,
    "CODEX_HOME",
    ".codex",
    "hooks.json",
    advice="Codex runs new hooks only once you trust them: start it and review them with /hooks.",
    leaves_commands_running=True,
)
GEMINI_CLI = Agent(
    "gemini-cli",
    dialects.GEMINI_CLI,
    {
        "SessionStart": "open",
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "AfterAgent": "stop",
        "SessionEnd": "close",
    },
    "GEMINI_CLI_HOME",
    "",
    ".gemini/settings.json",
)
AGENTS = {agent.name: agent for agent in (CLAUDE_CODE, CODEX, GEMINI_CLI)}
