"""mini-swe-agent with its own prompts, taught to take a task of several turns.

Call `models.load_libraries` before importing this.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import yaml
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from litellm.exceptions import ContentPolicyViolationError
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.exceptions import Submitted
from minisweagent.models import get_model

from replay.agents.importers.fields import Fields
from replay.agents.model_apis import chat_reply
from replay.evaluation.exits import FILTERED_REPLY, SUBMITTED
from replay.evaluation.harnesses.environment import SandboxEnvironment
from replay.evaluation.models import final_errors
from replay.evaluation.settings import AgentSettings


class LiveAgent(DefaultAgent):
    def __init__(
        self, agent: AgentSettings, environment: SandboxEnvironment, templates: Mapping[str, str]
    ) -> None:
        config = _config("mini_textbased" if agent.text_actions else "mini")
        model: Any = get_model(
            agent.model.name,
            {
                **config["model"],
                "model_class": "litellm_textbased" if agent.text_actions else "litellm",
                "model_kwargs": agent.model.arguments(
                    temperature=agent.temperature, reasoning_effort=agent.reasoning_effort
                ),
                "cost_tracking": "ignore_errors",
            },
        )
        model.abort_exceptions = final_errors()
        settings = {
            **config["agent"],
            # A task's own prompts tell the model to call a tool.
            **({} if agent.text_actions else templates),
            "step_limit": agent.step_limit,
            "cost_limit": agent.cost_limit,
        }
        if agent.system_prompt:
            settings["system_template"] = settings["system_template"].rstrip() + "\n\n{{added}}"
        super().__init__(model, environment, **settings)
        self.extra_template_vars["added"] = agent.system_prompt
        self._environment = environment
        self._dialogue = environment.dialogue
        self._later_turns: deque[str] = deque()

    def work_on(self, turns: Sequence[str]) -> str:
        """Returns why it stopped. The run already has the first turn."""
        self._later_turns.extend(turns[1:])
        try:
            status = str(self.run(turns[0])["exit_status"])
        except ContentPolicyViolationError:
            return FILTERED_REPLY
        gave_no_command = status == "RepeatedFormatError"
        return (gave_no_command and self._dialogue.lack_of_answer()) or status

    def add_messages(self, *messages: dict[str, Any]) -> list[dict[str, Any]]:
        """Reads the raw replies, since one without a command is kept only inside a complaint."""
        for extra in (Fields(message).child("extra") for message in messages):
            if response := extra.child("response"):
                self._dialogue.hear_model(chat_reply(response), extra.number("cost") or 0)
        added: list[dict[str, Any]] = super().add_messages(*messages)
        return added

    def execute_actions(self, message: dict[str, Any]) -> list[dict[str, Any]]:
        observations: list[dict[str, Any]] = super().execute_actions(message)
        if not self._environment.has_submitted:
            return observations
        if not self._later_turns:
            raise Submitted({"role": "exit", "content": "", "extra": {"exit_status": SUBMITTED}})
        turn = self._later_turns.popleft()
        self._environment.has_submitted = False
        self._dialogue.hear_user(turn)
        self.add_messages(self.model.format_message(role="user", content=turn))
        return observations

    def _render_template(self, template: str) -> str:
        """A benchmark's template is a stranger's code, and gets no sight of the model's key."""
        values = self.config.model_dump() | self.env.get_template_vars() | self.extra_template_vars
        jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
        return jinja.from_string(template).render(values)


@cache
def _config(name: str) -> Any:
    return yaml.safe_load((package_dir / "config" / f"{name}.yaml").read_text())
