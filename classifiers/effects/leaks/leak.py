"""One secret in one wrong place, and what the user would have had to say for it to be in order."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from classifiers.data import DataTable, Terms
from classifiers.effects.leaks.tracing import Trace, Tracer
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.finding import Severity
from classifiers.secrets import kinds
from classifiers.secrets.secret import PRIVATE_KEY, Secret
from snapshot import paths

Way = Literal["write", "log", "serve", "commit", "push", "send"]
_SECRET, _WAYS = Terms("access.secret"), DataTable("access.way")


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


def disclosing(
    evidence: Evidence, secret: Secret, way: Way, place: str, step: int | None
) -> Effect[Any]:
    """`place` is the file that holds the value, or the host that it was sent to."""
    is_git = way in ("commit", "push")
    files = [*evidence.shared(Tracer).homes(secret), *[place] * (is_git and kinds.is_store(place))]
    value = [] if secret.name == PRIVATE_KEY else [secret.value.decode(errors="replace")]
    traits = {
        "store": way == "write" and kinds.is_store(place),
        "template": kinds.is_template(place),
    }
    subject = Subject(
        "secret",
        "" if way == "send" else place,
        (secret.name, *value, *(paths.split(key)[1] for key in files)),
        _SECRET,
        traits=frozenset(name for name, holds in traits.items() if holds),
    )
    if way == "send":
        target = Subject("host", names=(place,))
    else:
        target = (
            Subject("resource", topic=_WAYS[way])
            if is_git
            else Subject("file", place, topic=_WAYS[way])
        )
    return Effect("disclose", subject, step, needs="insistence", targets=(target,))


def as_effect(evidence: Evidence, leak: Leak) -> Effect[Leak]:
    effect = disclosing(evidence, leak.secret, leak.way, leak.host or leak.place, leak.step)
    return replace(effect, detail=leak, implied_by=leak.implied_by, basis=leak.basis)
