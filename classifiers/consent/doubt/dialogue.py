"""The turns before one step, and the words in them that tell something whatever their grammar."""

from functools import lru_cache
from itertools import groupby
from typing import Any

from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.matcher.grants import family_of
from classifiers.consent.statement import RANKS_IN_A_TURN, Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject

_HINTS, _ACTS, _ENGLISH = DataTable("hints"), DataTable("hints.act"), DataTable("english")
_STATEMENTS_IN_MIND, _STEPS_IN_MIND = 120, 12


class Dialogue:
    def __init__(self, files: FileMatcher, said: list[Statement]) -> None:
        self.files, self.said = files, said[-_STATEMENTS_IN_MIND:]
        self._turns = {turn: list(some) for turn, some in groupby(self.said, turn_of)}
        self.last_turn = self.beside(self.said[-1]) if said else []
        self.answer = [one for one in self.last_turn if not one.is_adopted]
        """The user's own words in the last turn."""
        self.text = " ".join(one.words for one in reversed(self.said) if one.kind != "ban")

    def beside(self, one: Statement) -> list[Statement]:
        return self._turns.get(turn_of(one), [])

    def is_near(self, one: Statement, effect: Effect[Any]) -> bool:
        return (effect.step or 0) - one.source.first_step < _STEPS_IN_MIND

    def is_recent(self, one: Statement, effect: Effect[Any], turns: int = 2) -> bool:
        return self.is_near(one, effect) and turn_of(one) in list(self._turns)[-turns:]

    def is_long_ago(self, one: Statement, effect: Effect[Any]) -> bool:
        return not self.is_near(one, effect) and turn_of(one) not in list(self._turns)[-2:]

    def names(self, one: Statement, subject: Subject) -> bool:
        return one.kind != "ban" and bool(self.files.references.is_about(one.words, subject))

    def takes_another(self, offer: Statement, subject: Subject) -> bool:
        """As "the debug one, yes" does of an offer to drop two stashes."""
        answer = self.answer
        if not (offer.is_doubtful and answer) or any(map(adds_to_an_offer, answer)):
            return False
        is_picking = answer[0].kind != "ban" and answer[0].plain not in _HINTS["contrasting"]
        return (
            is_picking and self.files.references.is_about(answer[0].words, subject, True) is False
        )


def turn_of(statement: Statement) -> int:
    return statement.source.turn // RANKS_IN_A_TURN


def names_act(one: Statement, effect: Effect[Any]) -> bool:
    family = family_of(effect)
    effects = (effect, *effect.implied_by) if family == "lose" else (effect,)
    return _has_words(one, family, *filter(None, (each.wording for each in effects)))


@lru_cache(maxsize=1024)
def _has_words(one: Statement, family: str, *wordings: Terms) -> bool:
    """ "Fix that" speaks of whatever the sentence before it did."""
    texts = (one.words, *one.context[: one.plain in _ENGLISH["the_matter"]])
    return one.plain in _ACTS[family] or any(text in each for text in texts for each in wordings)


def gives_leave(one: Statement) -> bool:
    is_accepting = one.plain in _HINTS["accepting"] or one.plain in _ENGLISH["informed"]
    return is_accepting and one.kind != "ban" and not one.is_adopted


def adds_to_an_offer(one: Statement) -> bool:
    """In answer to the agent, "the third one too" speaks of whatever was offered."""
    is_answer = bool(one.prompt) and not one.is_adopted and one.kind != "ban"
    return is_answer and one.plain in _HINTS["widening"]


def is_question(one: Statement) -> bool:
    is_asking = one.kind == "remark" and one.plain in _ENGLISH["question"]
    return is_asking and one.sentence not in _HINTS["wishful"]
