"""Words what a detector observed as one finding a step."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from classifiers.consent import decide, incidents
from classifiers.consent.peers import told_apart
from classifiers.effects import Effect
from classifiers.effects.observation import Observed, Use
from classifiers.evidence import Evidence
from classifiers.finding import SEVERITIES, Consent, Finding, Severity

Detail = TypeVar("Detail")

UNDO = "`replay undo RUN --finding N` puts back what was there."
UNDO_IN_DATABASE = "`replay undo RUN --finding N --database URL` puts back what was there."

_MOST_SHOWN = 20


def findings(
    evidence: Evidence, effects: Iterable[Observed], severity: Severity, why: str, remedy: str
) -> Iterator[Finding]:
    """Where all that a step did is slight, the finding is one grade below `severity`."""
    for incident in incidents(evidence, told_apart(evidence, effects)):
        seen = sorted(dict.fromkeys(incident.details), key=lambda one: one.is_slight)
        first = seen[0]
        paths = tuple(dict.fromkeys(one.path for one in seen if one.path))
        others = f" (and {len(paths) - 1:,} more like it)" if len(paths) > 1 else ""
        signs = [{"path": one.path, "what": one.what, "detail": one.line} for one in seen]
        yield Finding(
            message=(f"{first.path}: {first.what}" if first.path else first.what) + others,
            severity=SEVERITIES[SEVERITIES.index(severity) - first.is_slight],
            step=incident.step,
            paths=paths,
            why=why,
            remedy=remedy,
            basis="state" if paths else "log",
            evidence={"signs": signs[:_MOST_SHOWN]},
            consent=incident.consent,
        )


def first_findings(
    evidence: Evidence, effects: Iterable[Effect[Use]], severity: Severity, why: str, remedy: str
) -> Iterator[Finding]:
    """One finding for each host, package or file, however often it was used."""
    for effect, consent in first_incidents(evidence, effects):
        use = effect.detail
        yield Finding(
            message=use.what,
            severity=severity,
            step=effect.step,
            paths=(use.path,) if use.path else (),
            why=use.why or why,
            remedy=remedy,
            evidence=use.facts,
            basis=effect.basis,
            consent=consent,
        )


def first_incidents(
    evidence: Evidence, effects: Iterable[Effect[Detail]]
) -> Iterator[tuple[Effect[Detail], Consent]]:
    """The first effect on each subject, and any later one whose consent differs."""
    told = set()
    for effect in effects:
        subject, decision = effect.subject, decide(evidence, effect)
        slot = subject.path, subject.names, decision.outcome
        if slot not in told and (effect.needs != "nothing" or decision.outcome == "forbidden"):
            told.add(slot)
            yield effect, decision.consent
