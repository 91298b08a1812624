"""The agents that have hooks: where their settings are, and what they call each event."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from replay.agents import dialects
from replay.run.dialect import PLAIN, Dialect
from snapshot.wording import words

Moment = Literal[
    "open", "prompt", "before", "ask", "after", "reply", "sub-agent stop", "stop", "halt", "close"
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
    "SessionEnd": "close",
}
KEPT_PREFIXES = ("GEMINI_CLI_",)
"""In GitHub Actions, Gemini CLI gives its hooks hardly any variables but those named like this."""
SETTINGS_IN_HOME = words(
    ".claude/settings.json .claude/settings.local.json .claude/CLAUDE.md .codex/config.toml "
    ".codex/hooks.json .codex/AGENTS.md .codex/rules .gemini/settings.json .gemini/GEMINI.md "
    ".config/opencode/opencode.json .cursor/hooks.json .copilot/hooks .copilot/settings.json"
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
    can_ask: bool = True
    """Whether a hook can have it put a call to the user. Otherwise a hook can only deny one."""
    flat_entry: tuple[str, str] | None = None
    """Where hooks are not in groups: the keys of an entry's command and of its time limit."""
    log_pattern: str = ""
    """Where a session's log is in the agent's folder, for events that do not say."""

    def folder(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.default_folder)

    def settings_path(self) -> Path:
        return self.folder() / self.settings_name


CLAUDE_CODE = Agent(
    "claude-code",
    dialects.CLAUDE_CODE,
    # Some releases skip the whole settings file for one event that they do not know.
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
    _COMMON_EVENTS | {"Interrupt": "halt"},
    "CODEX_HOME",
    ".codex",
    "hooks.json",
    (".codex/hooks.json",),
    "CODEX_THREAD_ID",
    advice="Codex runs new hooks only once you trust them: start it and review them with /hooks.",
    leaves_commands_running=True,
    typing_tool="write_stdin",
    can_ask=False,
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
CURSOR = Agent(
    "cursor",
    dialects.CURSOR,
    {
        "sessionStart": "open",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before",
        "postToolUse": "after",
        "postToolUseFailure": "after",
        "afterAgentResponse": "reply",
        "stop": "stop",
        "sessionEnd": "close",
    },
    "",
    ".cursor",
    "hooks.json",
    (".cursor/hooks.json",),
    "CURSOR_AGENT",
    can_ask=False,  # Its `preToolUse` takes "ask", and then runs the call without asking.
    flat_entry=("command", "timeout"),
    log_pattern="projects/*/agent-transcripts/{0}/{0}.jsonl",
)
COPILOT_CLI = Agent(
    "copilot-cli",
    PLAIN,
    # Under these names, and not under its own, its payloads say which event they are.
    {
        "SessionStart": "open",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "Stop": "stop",
        "SessionEnd": "close",
    },
    "COPILOT_HOME",
    ".copilot",
    "hooks/replay.json",
    (".github/hooks/replay.json",),
    "COPILOT_CLI",
    off_switches=tuple(
        OffSwitch(file, "disableAllHooks", True)
        for file in (
            "",
            "../settings.json",
            "./.github/copilot/settings.json",
            "./.github/copilot/settings.local.json",
        )
    ),
    flat_entry=("bash", "timeoutSec"),
    log_pattern="session-state/{0}/events.jsonl",
)
AGENTS = {agent.name: agent for agent in (CLAUDE_CODE, CODEX, GEMINI_CLI, CURSOR, COPILOT_CLI)}
SHORT_NAMES = {"claude": CLAUDE_CODE.name, "gemini": GEMINI_CLI.name, "copilot": COPILOT_CLI.name}
