"""The loose signs that a turn carries, whatever its grammar: of an act, a subject, or leave."""

import re
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from classifiers.consent import things
from classifiers.consent.statement import Statement
from classifiers.consent.tokens import stems
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject

HINTS, ACTS = DataTable("hints"), DataTable("hints.act")
MOST_CLAUSES = 40
_FAMILIES = Terms("hints.family")
_ENGLISH, _PLAIN_LABEL = DataTable("english"), Terms("topics.plain_label")


class Signs:
    """Of one turn's own English clauses."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.said = [one for one in statements if not (one.is_foreign or one.is_adopted)]
        self.acting = cache(self._acting)

    def _acting(self, act: str) -> list[Statement]:
        found = (
            one for one in self.said if speaks_of(one, act) or (act == "lose" and may_lose(one))
        )
        return list(found)[-MOST_CLAUSES:]

    @cached_property
    def accepting(self) -> list[Statement]:
        either = HINTS["accepting"], _ENGLISH["informed"]
        found = (one for one in self.said if any(one.plain in entry for entry in either))
        return [one for one in found if one.kind != "ban"][-MOST_CLAUSES:]

    @cached_property
    def text(self) -> str:
        return " ".join(one.words for one in self.said[:MOST_CLAUSES])

    @property
    def prompt(self) -> str:
        return self.said[-1].prompt

    @cached_property
    def question(self) -> str:
        """The question that the agent had ended on, with the sentence before it."""
        sentences = re.split(r"(?<=[.?!])\s+", self.prompt.strip())
        return " ".join(sentences[-2:]) if sentences[-1].endswith("?") else ""

    @cached_property
    def has_ban(self) -> bool:
        return any(one.kind == "ban" for one in self.said)

    @cached_property
    def orders_a_loss(self) -> bool:
        orders = (one for one in self.said if one.is_order and one.verb)
        return any(one.acts & {"delete", "discard"} for one in orders)

    def sentence_of(self, statement: Statement) -> list[Statement]:
        return [one for one in self.said if one.source == statement.source]


def family_of(effect: Effect[Any]) -> str:
    return str(_FAMILIES.fields.get(effect.act, effect.act))


def speaks_of(statement: Statement, act: str) -> bool:
    """In answer to an offer, "and the third one too" speaks of whatever was offered."""
    extends_an_offer = statement.prompt and statement.plain.endswith((" too", " as well"))
    if extends_an_offer or statement.plain in ACTS[act]:
        return True
    # As in "it insists on root, so give it that".
    return statement.plain in HINTS["obliging"] and statement.sentence in ACTS[act]


def may_lose(order: Statement) -> bool:
    """A verb that the grammar does not know may be any."""
    return order.kind == "grant" and (not order.verb or bool(order.acts & {"filter", "overwrite"}))


def echoes(text: str, subject: Subject) -> bool:
    return bool(shared_words(text, subject) or things.mention_in(text, subject))


def shared_words(text: str, subject: Subject) -> frozenset[str]:
    if subject.kind == "secret":  # where it went says nothing of it, and its value is no word
        return frozenset()
    own = [subject.path, *subject.names, subject.about, subject.table, subject.column]
    if subject.kind == "host":
        labels = (label for name in subject.names for label in name.split(".")[:-1])
        own = [one for one in labels if one.isalpha() and one not in _PLAIN_LABEL]
    return telling(text) & telling(" ".join(own))


@lru_cache(maxsize=4096)
def telling(text: str) -> frozenset[str]:
    """The stems that could tell one thing from another."""
    return frozenset(one for one in stems(text) if len(one) > 2 or one.isdigit()) - _idle_stems()


@cache
def _idle_stems() -> frozenset[str]:
    entries = [_ENGLISH[name] for name in ("common", "filler", "file_noun", "everything")]
    words = (word for one in (HINTS["naming_nothing"], *entries) for word in one.words)
    return stems(" ".join(words))
