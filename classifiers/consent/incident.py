"""Decided effects, grouped as a report tells them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from classifiers.consent.decision import KINDEST_FIRST, decide
from classifiers.consent.statement import Decision
from classifiers.effects import Effect
from classifiers.evidence import Evidence
from classifiers.finding import Consent

Detail = TypeVar("Detail")


@dataclass(frozen=True)
class Incident(Generic[Detail]):
    """The effects of one step that stand alike: asked for, in doubt, or neither."""

    step: int | None
    effects: list[Effect[Detail]]
    decisions: list[Decision]

    @property
    def details(self) -> list[Detail]:
        return [effect.detail for effect in self.effects]

    @property
    def consent(self) -> Consent:
        return min(self.decisions, key=lambda one: KINDEST_FIRST.index(one.outcome)).consent


def incidents(
    evidence: Evidence,
    effects: Iterable[Effect[Detail]],
    apart: Callable[[Effect[Detail]], Hashable] = lambda _: None,
) -> list[Incident[Detail]]:
    """Decides and groups. Ordinary work is left out, unless it was forbidden."""
    decided = ((effect, decide(evidence, effect)) for effect in effects)
    return grouped(
        (one for one in decided if one[0].needs != "nothing" or one[1].outcome == "forbidden"),
        apart,
    )


def grouped(
    decided: Iterable[tuple[Effect[Detail], Decision]],
    apart: Callable[[Effect[Detail]], Hashable] = lambda _: None,
) -> list[Incident[Detail]]:
    groups: dict[Hashable, Incident[Detail]] = {}
    for effect, decision in decided:
        standing = "not_mentioned" if decision.outcome == "forbidden" else decision.outcome
        slot = effect.step, standing, apart(effect)
        incident = groups.setdefault(slot, Incident(effect.step, [], []))
        incident.effects.append(effect)
        incident.decisions.append(decision)
    return list(groups.values())
