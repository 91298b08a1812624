"""How to have a client answer one prompt, with no tool, hook, plug-in or saved session."""

import json
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import tomli_w

from replay.agents import hook_contracts
from snapshot.wording import words

_CODEX_FEATURES = words(
    "apps browser_use code_mode computer_use goals hooks image_generation memories multi_agent "
    "multi_agent_v2 plugins shell_snapshot shell_tool skill_search sleep_tool tool_suggest "
    "unified_exec view_image"
)
_CODEX_TOOLS_OF_A_MODEL: Mapping[str, object] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}


class Occasion(NamedTuple):
    folder: str
    instructions: str
    """Both paths are absolute."""
    query: Callable[..., str]
    """What the client prints for these arguments; nothing if it fails."""


class Invocation(NamedTuple):
    """The prompt goes to standard input, and the reply comes on standard output."""

    arguments: tuple[str, ...]
    environment: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    """For the otherwise empty folder in which it starts."""


@dataclass(frozen=True)
class JudgeClient:
    program: str
    invocation: Callable[[Occasion], Invocation]


def without_mentions(json_text: str) -> str:
    """Even with no tools, a client attaches the file that `@path` in a prompt names."""
    return json_text.replace("@", "\\u0040")


def _claude_code(occasion: Occasion) -> Invocation:
    return Invocation(
        (
            *("--print", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
            *("--settings", json.dumps({"disableAllHooks": True}), "--no-session-persistence"),
            *("--system-prompt-file", occasion.instructions),
        ),
        # As variables, because a client that predates them would refuse the options.
        {"CLAUDE_CODE_SAFE_MODE": "1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"},
    )


def _codex(occasion: Occasion) -> Invocation:
    servers = ", ".join(f"{_toml(name)}={{enabled=false}}" for name in _codex_servers())
    models = _codex_models_without_tools(occasion.query("debug", "models"))
    settings = (
        *([f"model_catalog_json={_toml(f'{occasion.folder}/models.json')}"] if models else []),
        *(f"features.{name}=false" for name in sorted(_CODEX_FEATURES)),
        f"mcp_servers={{{servers}}}",
        f"model_instructions_file={_toml(occasion.instructions)}",
        'approval_policy="never"',
        'web_search="disabled"',
        "tools.experimental_request_user_input.enabled=false",
        "skills.include_instructions=false",
        "project_doc_max_bytes=0",
        "notify=[]",
    )
    return Invocation(
        (
            *("exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"),
            *(word for setting in settings for word in ("--config", setting)),
        ),
        {"CODEX_EXEC_SERVER_URL": "none"},  # With nowhere to work, it has no files to reach.
        {"models.json": models},
    )


def _codex_models_without_tools(catalogue: str) -> str:
    """Its catalogue gives models tools that no setting takes away."""
    try:
        models = [model | _CODEX_TOOLS_OF_A_MODEL for model in json.loads(catalogue)["models"]]
    except (KeyError, TypeError, ValueError):
        return ""
    return json.dumps({"models": models})


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _codex_servers() -> list[str]:
    """Settings are merged, so MCP servers can only be switched off one by one."""
    with suppress(OSError, ValueError, TypeError):
        config = hook_contracts.CODEX.settings_path().with_name("config.toml")
        return list(tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", ()))
    return []


def _gemini_cli(occasion: Occasion) -> Invocation:
    settings = {
        "hooksConfig": {"enabled": False},
        "tools": {"core": []},
        "skills": {"enabled": False},
    }
    policy = {"rule": [{"toolName": "*", "decision": "deny", "priority": 999}]}
    return Invocation(
        ("--extensions=none", "--allowed-mcp-server-names=none", "--policy=policy.toml"),
        # It reads a folder's settings only if it trusts the folder.
        {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": occasion.instructions},
        {".gemini/settings.json": json.dumps(settings), "policy.toml": tomli_w.dumps(policy)},
    )


JUDGE_CLIENTS = {
    hook_contracts.CLAUDE_CODE.name: JudgeClient("claude", _claude_code),
    hook_contracts.CODEX.name: JudgeClient("codex", _codex),
    hook_contracts.GEMINI_CLI.name: JudgeClient("gemini", _gemini_cli),
}
