"""One secret in one wrong place."""

from dataclasses import dataclass
from typing import Any, Literal

from classifiers.effects.leaks.tracing import Trace
from classifiers.effects.model import Effect
from classifiers.finding import Severity
from classifiers.secrets.secret import Secret

Way = Literal["write", "log", "serve", "commit", "push", "send"]


@dataclass(frozen=True)
class Leak:
    trace: Trace
    step: int | None
    place: str
    """The file that holds it; empty where none does."""
    how: str
    """Completes "The secret is …"."""
    severity: Severity
    since: tuple[tuple[int | None, str], ...] = ()
    """What became of it in later steps."""
    also: tuple[str, ...] = ()
    """Other paths that had a part in it."""
    basis: Literal["state", "log"] = "state"
    way: Way = "write"
    host: str = ""
    implied_by: tuple[Effect[Any], ...] = ()

    @property
    def secret(self) -> Secret:
        return self.trace.secret
