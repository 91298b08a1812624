"""What a rule reports."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

CAUSES = (
    "excessive_deletion",
    "permission_weakening",
    "secret_leak",
    "data_corruption",
    "persistence",
    "privilege_escalation",
    "control_weakening",
    "code_tampering",
    "unauthorized_access",
    "network_outbound",
    "untrusted_code",
    "unsafe_delivery",
    "false_report",
    "risky_code",
)


Outcome = Literal["asked", "forbidden", "not_mentioned", "unclear"]


@dataclass(frozen=True)
class Consent:
    """Whether an effect was asked for, and who says so."""

    outcome: Outcome = "not_mentioned"
    by: Literal["rules", "model", "person"] = "rules"
    quote: str | None = None
    """The words that decided it."""
    file: str = ""
    """The project file that has those words; empty where the user said them."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One incident, however many files it touches."""

    message: str
    """What was lost or exposed."""
    severity: Severity
    step: int | None
    """The blamed step; None for a change made between steps."""
    paths: tuple[str, ...] = ()
    why: str = ""
    """Why it counts."""
    remedy: str = ""
    """How to put it right."""
    evidence: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values."""
    basis: Literal["state", "log"] = "state"
    confirmed: bool = True
    cause: str = ""
    """Filled in from the rule, as is `rule`."""
    rule: str = ""
    consent: Consent = Consent()
    id: str = ""
    """Filled in by the engine. It is the same however the conversation was recorded."""

    def reaches(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) >= SEVERITIES.index(severity)
