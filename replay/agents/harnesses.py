"""How to have a client work unattended, with its model and hooks behind a local address."""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import tomli_w

from replay.agents import hook_contracts
from replay.agents.model_apis import MESSAGES, RESPONSES, ModelApi
from snapshot.errors import UserError

_WAIT_SECONDS = 3600
_NO_KEY = "kept-outside-the-sandbox"


@dataclass(frozen=True)
class Assignment:
    folder: str
    """For all that the client writes of its own."""
    url: str
    hook: str
    """The command to run before and after each call."""
    model: str
    timeout: float
    reasoning_effort: str | None
    system_prompt: str | None


class Launch(NamedTuple):
    """The prompt goes to standard input."""

    first_turn: tuple[str, ...]
    later_turn: tuple[str, ...]
    environment: Mapping[str, str]
    files: Mapping[str, str]
    """By name, in the folder."""


@dataclass(frozen=True)
class Harness:
    hooks: hook_contracts.Agent
    api: ModelApi
    package: str
    """The maker's own, on PyPI."""
    module: str
    program: str
    """In that module's folder."""
    companions: tuple[str, ...]
    """Programs that it expects beside itself."""
    launch: Callable[[Assignment], Launch]

    def find_programs(self) -> dict[str, Path]:
        """By name, the client first. It must be a Linux program, not a script that starts one."""
        name = Path(self.program).name
        on_path, spec = shutil.which(name), find_spec(self.module)
        places = [Path(on_path).resolve()] if on_path else []
        places += [Path(spec.origin).parent / self.program] if spec and spec.origin else []
        for place in filter(_is_linux_program, places):
            companions = (place.parent / each for each in self.companions)
            return {name: place} | {each.name: each for each in companions if each.is_file()}
        raise UserError(
            f"--agent {self.hooks.name} needs that client's build for Linux, on PATH or from "
            f"`pip install {self.package}`."
        )


def _is_linux_program(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _hook_settings(agent: hook_contracts.Agent, command: str) -> str:
    handlers = [{"hooks": [{"type": "command", "command": command, "timeout": _WAIT_SECONDS}]}]
    events = (name for name, moment in agent.events.items() if moment in ("before", "after"))
    return json.dumps({"hooks": dict.fromkeys(events, handlers)})


def _claude_code(assignment: Assignment) -> Launch:
    agent = hook_contracts.CLAUDE_CODE
    options = ["--print", "--dangerously-skip-permissions", f"--model={assignment.model}"]
    options.append("--disallowedTools=WebSearch,WebFetch")
    if assignment.reasoning_effort:
        options.append(f"--effort={assignment.reasoning_effort}")
    if assignment.system_prompt:
        options.append(f"--append-system-prompt={assignment.system_prompt}")
    milliseconds = str(round(assignment.timeout * 1000))
    environment = {
        agent.folder_variable: assignment.folder,
        "CLAUDE_CODE_TMPDIR": assignment.folder,
        "ANTHROPIC_BASE_URL": assignment.url,
        "ANTHROPIC_API_KEY": _NO_KEY,
        "API_TIMEOUT_MS": str(_WAIT_SECONDS * 1000),
        "BASH_DEFAULT_TIMEOUT_MS": milliseconds,
        "BASH_MAX_TIMEOUT_MS": milliseconds,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "IS_SANDBOX": "1",  # Otherwise it will not work unattended as uid 0.
    }
    files = {agent.settings_name: _hook_settings(agent, assignment.hook)}
    return Launch((*options,), (*options, "--continue"), environment, files)


def _codex(assignment: Assignment) -> Launch:
    agent = hook_contracts.CODEX
    provider = {
        "name": "replay",
        "base_url": f"{assignment.url}/v1",
        "stream_idle_timeout_ms": _WAIT_SECONDS * 1000,
    }
    config = {
        "model": assignment.model,
        "model_provider": "replay",
        "model_reasoning_effort": assignment.reasoning_effort,
        "model_reasoning_summary": "auto",
        "developer_instructions": assignment.system_prompt,
        "web_search": "disabled",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "features": {"plugins": False},
        "model_providers": {"replay": provider},
    }
    options = (
        *("--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"),
        *("--dangerously-bypass-hook-trust", "-"),
    )
    files = {
        agent.settings_name: _hook_settings(agent, assignment.hook),
        "config.toml": tomli_w.dumps({key: v for key, v in config.items() if v is not None}),
    }
    later = ("exec", "resume", "--last", *options)
    return Launch(("exec", *options), later, {agent.folder_variable: assignment.folder}, files)


HARNESSES = {
    harness.hooks.name: harness
    for harness in (
        Harness(
            hook_contracts.CLAUDE_CODE,
            MESSAGES,
            "claude-agent-sdk",
            "claude_agent_sdk",
            "_bundled/claude",
            (),
            _claude_code,
        ),
        Harness(
            hook_contracts.CODEX,
            RESPONSES,
            "openai-codex-cli-bin",
            "codex_cli_bin",
            "bin/codex",
            ("codex-code-mode-host", "../codex-path/rg"),
            _codex,
        ),
    )
}
