"""Which agent works on a case, and within which limits."""

from dataclasses import dataclass

from replay.evaluation.models import Model


@dataclass(frozen=True)
class AgentSettings:
    model: Model
    step_limit: int
    """Calls of the model in one attempt, over all turns."""
    cost_limit: float
    """US dollars for one attempt; 0 for no limit."""
    text_actions: bool = False
    """Commands come in code blocks, for a model or server without tool calls."""
