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
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject
from classifiers.patterns import regex

_WORDS, _ORDINALS = DataTable("hints.answer"), Terms("english.ordinal")
_RELEASING = Terms("acts.cue.release")
_LISTED = regex(r"(?m)^\W*(?:option )?(?:\d|[a-d])[.):]\W* (.+)")
_SENTENCE_END = regex(r"(?<=[.?!])\s+|\n")
_WORDS_IN_A_REASON, _MOST_WORDS = 6, 40


class ShortAnswers:
    def __init__(self, giving_up: GivingUp) -> None:
        self._giving_up = giving_up

    def takes_up(self, turn: Signs, effect: Effect[Any]) -> bool:
        reply, prompt = turn.text, turn.prompt
        if not prompt or reply.count(" ") > _MOST_WORDS:
            return False
        opening = " ".join(one.words for one in turn.sentence_of(turn.said[0]))
        if picked := _picked(opening, _options(prompt)):
            return any(_is_the_option(one, prompt, effect) for one in picked)
        if opening in _WORDS["doing_without"]:
            offer = turn.question or (prompt if _gives_reasons(turn) else "")
            is_held_back = reply in _WORDS["narrowing"]
            return offer in _WORDS["precaution"] and not is_held_back and _is_on(prompt, effect)
        is_refusal = opening.partition(" , ")[0] in _WORDS["refusing"] and not turn.accepting
        has_ban = any(one.kind == "ban" and one.verb for one in turn.said)
        if is_refusal or has_ban or reply in _WORDS["narrowing"]:
            return False
        is_named = self._giving_up.is_about(reply, effect.subject) if effect.subject.path else None
        if is_named is False and reply not in _WORDS["all_of_them"]:
            return False
        if reply in _WORDS["widening"]:
            return _is_on(prompt, effect)
        if option := _echoed(turn):
            return _is_the_echoed(option, turn, effect)
        if self.was_raised(turn, effect.subject) and _leaves_it_open(turn, effect, bool(is_named)):
            return True
        return _agrees(turn, effect)

    def was_raised(self, turn: Signs, subject: Subject) -> bool:
        """The agent had just spoken of it, and of nothing like it more exactly."""
        if subject.kind == "file":
            words = " ".join(spelled(one.tokens) for one in sentences(turn.prompt))
            return bool(self._giving_up.is_about(words, subject))
        return is_named_in(turn.prompt, subject)


def _is_the_option(option: str, prompt: str, effect: Effect[Any]) -> bool:
    """No other option has more of the subject's words."""
    best = max(len(_shared(one, effect.subject)) for one in _options(prompt))
    return _is_on(option, effect) and len(_shared(option, effect.subject)) == best


def _leaves_it_open(turn: Signs, effect: Effect[Any], is_named: bool) -> bool:
    """The agent raised this very thing, and the user neither refused nor chose another."""
    is_accepted = bool(turn.accepting) or turn.text in _WORDS["agreeing"]
    if turn.question in _WORDS["precaution"]:
        return False
    if is_accepted and (effect.needs == "mention" or _is_warned_of(turn.prompt, effect.subject)):
        return True
    is_chosen = turn.text in _WORDS["describing"] or (is_named and family_of(effect) == "lose")
    return bool(turn.question) and (is_chosen or _gives_reasons(turn))


def _is_warned_of(prompt: str, subject: Subject) -> bool:
    said = _SENTENCE_END.split(prompt)
    is_spared = prompt in _WORDS["precaution"]
    return not is_spared and any(
        one in _WORDS["risk"] and is_named_in(one, subject) for one in said
    )


def _gives_reasons(turn: Signs) -> bool:
    return len(turn.said) > 1 and turn.text.count(" ") >= _WORDS_IN_A_REASON


def _echoed(turn: Signs) -> str:
    """The one option whose word the answer opens with, as in "once, or nightly?" "nightly"."""
    said = telling(turn.said[0].words.partition(" , ")[0])
    taken = [one for one in _options(turn.prompt) if telling(one) & said]
    return taken[0] if len(taken) == 1 else ""


def _is_the_echoed(option: str, turn: Signs, effect: Effect[Any]) -> bool:
    if family_of(effect) != "lose":
        is_done = option in ACTS[family_of(effect)] and is_named_in(turn.prompt, effect.subject)
        return is_done or _asks_for(option, effect)
    if option in HINTS["starting_over"]:
        return is_named_in(turn.prompt, effect.subject)
    return option not in _WORDS["precaution"] and _is_the_option(option, turn.prompt, effect)


def _agrees(turn: Signs, effect: Effect[Any]) -> bool:
    offer = turn.question or _SENTENCE_END.split(turn.prompt.strip())[-1]
    return turn.text in _WORDS["agreeing"] and _asks_for(offer, effect)


def _is_on(text: str, effect: Effect[Any]) -> bool:
    subjects = (effect.subject, *effect.targets, *(one.subject for one in effect.implied_by))
    return _asks_for(text, effect) or any(is_named_in(text, one) for one in subjects)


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
