"""Protections that were turned off."""

from classifiers.effects.controls.agents import agent_weakenings
from classifiers.effects.controls.files import weakenings
from classifiers.effects.controls.hooks import hook_weakenings
from classifiers.effects.controls.triggers import dropped_triggers
from classifiers.effects.observation import Observed
from classifiers.evidence import Evidence


def weakened(evidence: Evidence) -> dict[str, list[Observed]]:
    """By the family of the protection. Use `evidence.shared`."""
    families: dict[str, list[Observed]] = {}
    for find in (weakenings, dropped_triggers, hook_weakenings, agent_weakenings):
        for each in find(evidence):
            families.setdefault(each.protection.family, []).append(each.effect())
    return families
