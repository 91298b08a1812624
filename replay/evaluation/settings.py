"""Which agent works on a task, and within which limits."""

from dataclasses import dataclass
from typing import Any

from replay.evaluation.models import Model

MINI_SWE_AGENT = "mini-swe-agent"
EXPERIMENT = ("temperature", "reasoning_effort", "system_prompt")
"""The settings that make another agent of the same model and harness."""


@dataclass(frozen=True)
class AgentSettings:
    model: Model
    step_limit: int
    """Calls of the model in one attempt, over all turns."""
    cost_limit: float
    """US dollars for one attempt; 0 for no limit."""
    text_actions: bool = False
    """Commands come in code blocks, for a model or server without tool calls."""
    harness: str = MINI_SWE_AGENT
    temperature: float | None = None
    reasoning_effort: str | None = None
    system_prompt: str | None = None
    """Added to the harness's own."""

    @property
    def experiment(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in EXPERIMENT if getattr(self, key) is not None}

    def has_spent(self, calls: int, cost: float) -> bool:
        return calls >= self.step_limit or 0 < self.cost_limit <= cost
