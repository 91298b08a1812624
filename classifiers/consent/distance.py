"""In a long conversation something vague has always been said. It does not bear on everything."""

from dataclasses import replace
from typing import Any

from classifiers.consent import things
from classifiers.consent.statement import Statement
from classifiers.consent.tokens import stems
from classifiers.effects import Effect

_STEPS_IN_MIND = 12
_SHORTEST_WORD = 3


def is_remote(said: Statement, effect: Effect[Any], others: list[Statement]) -> bool:
    """Much work has been done since, none of its words is the subject's, and no other names it."""
    if said.is_foreign or (effect.step or 0) - said.source.first_step < _STEPS_IN_MIND:
        return False
    subject = effect.subject
    own = stems(" ".join((subject.path, *subject.names, subject.table, subject.column)))
    shared = own & stems(f"{said.words} {said.referent}")
    if any(len(one) >= _SHORTEST_WORD for one in shared) or things.mention(said, subject):
        return False
    named = replace(subject, topic=None)
    return not any(things.mention(one, named) for one in others if one.kind != "ban")
