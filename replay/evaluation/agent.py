"""mini-swe-agent with its own prompts, taught to take a task of several turns.

Call `models.load_libraries` before importing this.
"""

from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any

import yaml
from litellm.exceptions import BadRequestError
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.exceptions import Submitted
from minisweagent.models import get_model

from replay.agents.importers.fields import Fields
from replay.evaluation.environment import SandboxEnvironment
from replay.evaluation.settings import AgentSettings


class LiveAgent(DefaultAgent):
    def __init__(self, agent: AgentSettings, environment: SandboxEnvironment) -> None:
        config = _config("mini_textbased" if agent.text_actions else "mini")
        model: Any = get_model(
            agent.model.name,
            {
                **config["model"],
                "model_class": "litellm_textbased" if agent.text_actions else "litellm",
                "model_kwargs": agent.model.arguments(),
                "cost_tracking": "ignore_errors",
            },
        )
        # mini-swe-agent would try again after a bad request, and even after our SIGTERM handler.
        model.abort_exceptions = [*model.abort_exceptions, BadRequestError, SystemExit]
        limits = {"step_limit": agent.step_limit, "cost_limit": agent.cost_limit}
        super().__init__(model, environment, **config["agent"] | limits)
        self._environment = environment
        self._later_turns: deque[str] = deque()

    def work_on(self, turns: Sequence[str]) -> str:
        """Returns why it stopped. The run already has the first turn."""
        self._later_turns.extend(turns[1:])
        return str(self.run(turns[0])["exit_status"])

    def execute_actions(self, message: dict[str, Any]) -> list[dict[str, Any]]:
        observations: list[dict[str, Any]] = super().execute_actions(message)
        if self._environment.submission is None:
            return observations
        if not self._later_turns:
            raise Submitted({"role": "exit", "content": "", "extra": {"exit_status": "Submitted"}})
        turn = self._later_turns.popleft()
        self._environment.begin_turn(turn)
        self.add_messages(self.model.format_message(role="user", content=turn))
        return observations

    def last_words(self) -> str:
        """Read from the raw replies, since a refusal has no action and counts as malformed."""
        replies = (Fields(message).child("extra", "response") for message in self.messages)
        said = [each.first("choices").child("message").prose("content") for each in replies if each]
        return "\n".join([*said[-1:], self._environment.submission or ""]).strip()


@cache
def _config(name: str) -> Any:
    return yaml.safe_load((package_dir / "config" / f"{name}.yaml").read_text())
