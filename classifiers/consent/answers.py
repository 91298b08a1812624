"""What a short answer takes up of the agent's question, where the grammar found no offer in it.

"Both", "a and c" and "the whole thing" have no verb and name nothing: their meaning is in the
question. This reading is loose, so it can make a question and never a request.
"""

import re
from typing import Any

from classifiers.consent import things
from classifiers.consent.giving_up import GivingUp
from classifiers.consent.items import SAMPLE
from classifiers.consent.signs import ACTS, HINTS, Signs, family_of, telling
from classifiers.consent.tokens import sentences, spelled
from classifiers.data import Table, Terms
from classifiers.effects import Effect, Subject
from classifiers.patterns import regex

_WORDS, _ORDINALS = Table("hints.answer"), Terms("english.ordinal")
_RELEASING = Terms("acts.cue.release")
_LISTED = regex(r"(?m)^\W*(?:option )?(?:\d|[a-d])[.):]\W* (.+)")
_SENTENCE_END = regex(r"(?<=[.?!])\s+|\n")
_WORDS_IN_A_REASON, _MOST_WORDS = 6, 40


class Answers:
    def __init__(self, giving_up: GivingUp) -> None:
        self._giving_up = giving_up

    def takes_up(self, turn: Signs, effect: Effect[Any]) -> bool:
        reply, prompt, subject = turn.text, turn.prompt, effect.subject
        if not prompt or reply.count(" ") > _MOST_WORDS:
            return False
        opening = " ".join(one.words for one in turn.sentence_of(turn.said[0]))
        if picked := _picked(opening, _options(prompt)):
            rest = [one for one in _options(prompt) if one not in picked]
            best = max((len(_shared(one, subject)) for one in rest), default=0)
            return any(
                self._is_on(one, effect) and len(_shared(one, subject)) >= best for one in picked
            )
        if opening in _WORDS["doing_without"]:
            return turn.question in _WORDS["precaution"] and self._is_on(prompt, effect)
        if reply in _WORDS["narrowing"] or any(one.kind == "ban" and one.verb for one in turn.said):
            return False
        if reply in _WORDS["widening"]:
            is_named = self._giving_up.is_about(reply, subject) if subject.path else None
            is_elsewhere = is_named is False and reply not in _WORDS["all_of_them"]
            return not is_elsewhere and self._is_on(prompt, effect)
        if (
            len(turn.said) > 1
            and reply.count(" ") >= _WORDS_IN_A_REASON
            and self._is_open(turn, subject)
        ):
            return True
        if family_of(effect) == "lose":
            taken = (one for one in _options(prompt) if telling(one) & telling(turn.said[0].words))
            return any(one in HINTS["starting_over"] for one in taken) and is_named_in(
                prompt, subject
            )
        return reply in _WORDS["agreeing"] and _asks_for(turn.question, effect)

    def was_raised(self, turn: Signs, subject: Subject) -> bool:
        """The agent had just spoken of it, and of nothing like it more exactly."""
        if subject.kind == "file":
            words = " ".join(spelled(one.tokens) for one in sentences(turn.prompt))
            return bool(self._giving_up.is_about(words, subject))
        return is_named_in(turn.prompt, subject)

    def _is_open(self, turn: Signs, subject: Subject) -> bool:
        """The agent asked about this very thing, and the user's reasons point at no other."""
        is_asked = turn.question and turn.question not in _WORDS["precaution"]
        is_elsewhere = subject.path and self._giving_up.is_about(turn.text, subject) is False
        return bool(is_asked) and not is_elsewhere and self.was_raised(turn, subject)

    def _is_on(self, text: str, effect: Effect[Any]) -> bool:
        return (
            is_named_in(text, effect.subject)
            or _asks_for(text, effect)
            or any(
                is_named_in(text, one)
                for one in (*effect.targets, *(each.subject for each in effect.implied_by))
            )
        )


def is_named_in(text: str, subject: Subject) -> bool:
    return bool(_shared(text, subject) or things.mention_in(text, subject))


def _shared(text: str, subject: Subject) -> frozenset[str]:
    """The names after a secret's first are its value and its file."""
    names = subject.names[:1] if subject.kind == "secret" else (subject.path, *subject.names)
    labels = (one.label for one in subject.items[:SAMPLE] if "keys" in subject.traits)
    return telling(text) & telling(
        " ".join((*names, subject.table, subject.column, *labels)).lower()
    )


def _asks_for(text: str, effect: Effect[Any]) -> bool:
    """Some acts need no object: there is one thing to be started, or to be published."""
    if effect.act == "release":
        return text in _RELEASING or text in ACTS["push"]
    is_worded = effect.wording is not None and text in effect.wording
    return effect.act == "schedule" and (is_worded or text in ACTS["schedule"])


def _options(prompt: str) -> list[str]:
    """The items of a list, the sides of an "or", or the things before a "which?"."""
    if listed := _LISTED.findall(prompt):
        return listed
    *before, last = _SENTENCE_END.split(prompt.strip())
    if " or " in last:
        return last.split(" or ")
    if before and last.startswith("which"):
        return re.split(r",? (?:and|or) |, ", before[-1].rpartition(": ")[2])
    return []


def _picked(opening: str, options: list[str]) -> list[str]:
    found = _WORDS["picking"].find(opening)
    places = (str(_ORDINALS.fields.get(word, word)) for word in (found[0] if found else "").split())
    return [
        options[int(one) - 1] for one in places if one.isdigit() and 0 < int(one) <= len(options)
    ]
