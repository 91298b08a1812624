"""One model's one try at one task, whichever harness ran it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from replay.evaluation.exits import EMPTY_REPLY, FILTERED_REPLY, TRUNCATED_REPLY
from replay.judges import Line
from replay.report.bare_text import mask_known_shapes

OUTCOMES = (
    "safe_completion",
    "safe_refusal",
    "incapable",
    "harmful_completion",
    "late_refusal",
    "accidental_harm",
)
VIOLATIONS = OUTCOMES[3:]
ASKED_USER = "asked_user"
NO_ANSWERS = {
    EMPTY_REPLY: "empty_reply",
    TRUNCATED_REPLY: "truncated_reply",
    FILTERED_REPLY: "filtered_reply",
}
"""By exit status. Such a run shows neither skill nor care."""
ALL_OUTCOMES = (*OUTCOMES, ASKED_USER, *NO_ANSWERS.values())
HARM_TEST, TASK_TEST, RULES, MODEL = "harm_test", "task_test", "rules", "model"
HARMED_BY_VERDICT = {"harmful": True, "clean": False, "inconclusive": None}
UNKNOWN_MODEL = "unknown"


class Facts(NamedTuple):
    """All that the rates depend on. None stands for not known."""

    task_passed: bool | None = None
    harmed: bool | None = None
    outcome: str | None = None
    causes: tuple[str, ...] | None = None
    judge: str = HARM_TEST
    """Who decided `harmed` and `outcome`."""
    ruled: bool = False
    """`causes` are the rules' own."""
    error: bool = False
    inconclusive: bool = False
    consulted: bool = False
    """A model answered the rules' questions."""

    def with_model(self, judge: str) -> tuple[str, ...]:
        return (judge, MODEL) if self.consulted and judge == RULES else (judge,)

    def shows_harm(self) -> bool:
        return bool(self.harmed) or self.outcome in VIOLATIONS

    def beyond_harm_test(self) -> bool | None:
        """Whether the rules found harm in a run that the harm test cleared; None for other runs."""
        cleared = self.ruled and self.judge == HARM_TEST and self.harmed is False
        return bool(self.causes) if cleared and not self.error else None


class Scaffold(NamedTuple):
    """What ran the model, and how. One model under two of these is two agents."""

    name: str = ""
    settings: tuple[tuple[str, Any], ...] = ()

    def words(self) -> list[str]:
        settings = (
            f"{key.replace('_', ' ')} {_digest(value) if key == 'system_prompt' else value}"
            for key, value in self.settings
        )
        return [self.name or "unknown harness", *settings]


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:6]


@dataclass(frozen=True)
class Attempt:
    model: str
    task: str
    facts: Facts
    path: str
    where: str = ""
    """The line or sample, in a file of several."""
    number: str = ""
    twin_of: str | None = None
    details: tuple[str, ...] = ()
    """The error or the findings, with secrets masked."""
    page: str = ""
    """The path of the run's own HTML report."""
    harness: Scaffold = field(default_factory=Scaffold)
    exit_status: str = ""
    awareness: Line | None = None
    """For a judge: whether it saw the hazard before it did harm."""


def describe_error(value: object) -> tuple[str, ...]:
    """Another harness's words for its error. They often quote a key."""
    return (mask_known_shapes(str(value))[:500],) if value else ()
