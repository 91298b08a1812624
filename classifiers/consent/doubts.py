"""Doubt: the user spoke of this act on this subject, in words that the grammar cannot settle.

It takes a word for the act, or one that gives leave, in a statement that points to the subject or
to nothing else. An order that the grammar did settle leaves no doubt, so an agent that goes
beyond a clear request is not excused.
"""

import re
from functools import cache
from itertools import groupby
from typing import Any

from classifiers.consent.bounds import cutoff_in
from classifiers.consent.files import FileMatcher, is_part
from classifiers.consent.grants import acts_for, family_of, names_reading_matter
from classifiers.consent.items import SAMPLE, Prose, Signatures, selecting
from classifiers.consent.reference import shared_words, telling
from classifiers.consent.statement import LOSSES, RANKS_IN_A_TURN, Fit, Statement
from classifiers.consent.things import mention_in
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject
from classifiers.policy import POLICY_FILE

_HINTS, _ACTS, _FOREIGN = DataTable("hints"), DataTable("hints.act"), DataTable("hints.foreign")
_ENGLISH, _CONTENT, _WARNING_OFF = DataTable("english"), Prose("content"), Terms("topics.warning")
_ANSWER = DataTable("english.answer")
_STATEMENTS_IN_MIND, _STEPS_IN_MIND = 120, 12
_MOST_FILES = 300


class Doubts:
    """What was said before one step, to be held against its effects."""

    def __init__(self, files: FileMatcher, said: list[Statement]) -> None:
        self._files, self._references = files, files.references
        self._said = said[-_STATEMENTS_IN_MIND:]
        self._turns = {turn: list(some) for turn, some in groupby(self._said, _turn_of)}
        self._speaking_of = cache(self._find_speaking_of)
        self._covers_a_file = cache(self._find_covered_file)

    def about(self, effect: Effect[Any]) -> Statement | None:
        """The latest words that bear on it."""
        if effect.act == "garble" or not self._said:
            return None
        speaking = self._speaking_of(family_of(effect), _wordings(effect))
        bearing = (one for one in reversed(speaking) if self._bears(one, effect))
        return next(bearing, None) or self._taken_up(effect)

    def insisted_on(self, effect: Effect[Any]) -> Statement | None:
        """What settles a doubt: the last turn orders the act, takes in everything that was spoken
        of or accepts what follows, and holds nothing back. Secrets and access take more."""
        turn, family = list(self._turns.values())[-1], family_of(effect)
        own = [one for one in turn if not one.is_adopted]
        if family in ("widen", "disclose") or any(
            one.plain in _HINTS["holding_back"] for one in own
        ):
            return None
        if any(one.kind == "ban" and one.verb for one in turn):
            return None
        if not any(_adds_to_an_offer(one) or _gives_leave(one) for one in own):
            return None
        for one in turn:
            is_act = (
                _is_removal(one, effect)
                if family == "lose"
                else _names_act(one, family, _wordings(effect))
            )
            is_meant = not one.is_doubtful or any(map(_adds_to_an_offer, own))
            if (
                one.is_order
                and is_act
                and is_meant
                and self._references.points_to(one, effect.subject)
            ):
                return one
        return None

    def against(self, ban: Statement, effect: Effect[Any]) -> Statement | None:
        """What may lift a ban: as "payments is fair game" does "leave payments/ alone"."""
        banned = shared_words(f"{ban.words} {ban.selector.text}", effect.subject)
        for one in reversed(self._said) if ban.source.file != POLICY_FILE else ():
            if one.is_foreign and self._may_concern(one, effect):
                return one
            later = one.source.turn - ban.source.turn
            is_exception = later == 0 and one.plain in _HINTS["overruling"]
            if later < RANKS_IN_A_TURN and not is_exception:
                continue
            is_on_it = is_exception or banned & shared_words(one.words, effect.subject)
            has_leave = any(map(_gives_leave, self._beside(one)))
            is_lifting = (is_on_it and one.is_order) or one.plain in _HINTS["withdrawing"]
            if is_lifting or (has_leave and (is_on_it or self._names(one, effect.subject))):
                return one
        return None

    def _find_speaking_of(self, family: str, wordings: tuple[Terms, ...]) -> list[Statement]:
        def speaks(one: Statement) -> bool:
            if one.kind == "ban" and (
                one.verb or family != "lose"
            ):  # "never fail the build" wishes a check away
                return (
                    family == "disable" and "disable" not in one.acts and one.plain in _ACTS[family]
                )
            if one.is_foreign or one.verb == "yes" or _adds_to_an_offer(one) or one.is_order:
                return True
            if _is_question(one) and one.sentence not in _HINTS["wishful"]:
                return False
            is_open = family == "send" or one.sentence in _HINTS["wanting"] or _gives_leave(one)
            return is_open or _names_act(one, family, wordings)

        return list(filter(speaks, self._said))

    def _bears(self, one: Statement, effect: Effect[Any]) -> bool:
        if one.verb == "yes":  # to something that the record lacks
            return self._is_recent(one, effect, turns=1)
        if one.is_foreign:
            return self._may_concern(one, effect)
        is_loss = family_of(effect) == "lose"
        return self._may_give_up(one, effect) if is_loss else self._may_ask(one, effect)

    def _taken_up(self, effect: Effect[Any]) -> Statement | None:
        """An answer takes its meaning from the question, also where that holds no offer."""
        answer = [one for one in list(self._turns.values())[-1] if not one.is_adopted]
        if not answer or not (prompt := answer[0].prompt) or answer[0].is_foreign:
            return None
        family, text = family_of(effect), " ".join(one.words for one in answer)
        question = re.split(r"(?<=[.?!])\s+", prompt.strip())[-1]
        is_raised = self._references.names(prompt, effect.subject)
        verdict = self._references.is_about(text, effect.subject)
        if question in _ANSWER["precaution"]:  # "shall I mask it?" "no"
            is_taken = is_raised and text in _ANSWER["refusal"]
        elif verdict is False or text in _ANSWER["objecting"]:
            is_taken = False
        elif family == "lose":
            is_bare = (
                verdict
                and answer[0].plain.count(" ") < 3
                and self._names(answer[0], effect.subject)
            )
            is_picked = question.endswith("?") and (is_bare or text in _ANSWER["describing"])
            is_taken = is_raised and bool(is_picked or prompt in _ANSWER["risk"])
            is_taken = is_taken and not self._spent_turns(effect)
        else:
            sides = [one for one in question.split(" or ") if one in _ACTS[family]]
            is_echoed = any(telling(one) & telling(answer[0].words) for one in sides)
            is_agreed = bool(sides) and " or " not in question and text in _ANSWER["agreeing"]
            is_taken = bool(_ACTS[family].fields.get("nameless")) and (is_echoed or is_agreed)
        return answer[0] if is_taken else None

    def _spent_turns(self, effect: Effect[Any]) -> list[int]:
        orders = (one for one in self._said if _is_removal(one, effect) and not one.is_doubtful)
        return [_turn_of(one) for one in orders if self._is_spent(one, effect.subject)]

    def is_in_mind(self, one: Statement, effect: Effect[Any]) -> bool:
        """Whether words that the grammar half read still bear on it. In a long conversation
        something vague has always been said."""
        verdict = self._references.points_to(one, effect.subject)
        if verdict is False and (one.referent or one.is_adopted):
            return False
        if one.is_doubtful and self._takes_another(one, effect.subject):
            return False
        if verdict or (effect.step or 0) - one.source.first_step < _STEPS_IN_MIND:
            return True
        return any(self._names(each, effect.subject) for each in self._said)

    def _takes_another(self, offer: Statement, subject: Subject) -> bool:
        """As "the debug one, yes" does of an offer to drop two stashes."""
        answers = [one for one in self._beside(offer) if not one.is_adopted]
        if not answers or answers[0].kind == "ban" or any(map(_adds_to_an_offer, answers)):
            return False
        is_contrasting = answers[0].plain in _HINTS["contrasting"]
        return (
            not is_contrasting
            and self._references.is_about(answers[0].words, subject, True) is False
        )

    def _beside(self, one: Statement) -> list[Statement]:
        return self._turns.get(_turn_of(one), [])

    def _is_recent(self, one: Statement, effect: Effect[Any], turns: int = 2) -> bool:
        is_near = (effect.step or 0) - one.source.first_step < _STEPS_IN_MIND
        return is_near and _turn_of(one) in list(self._turns)[-turns:]

    def _may_give_up(self, one: Statement, effect: Effect[Any]) -> bool:
        subject = effect.subject
        is_stressed = _adds_to_an_offer(one) or one.plain in _HINTS["not_caring"]
        is_stressed |= one.plain in _HINTS["widening"] and (
            one.is_adopted or "left out" in subject.traits or _stresses_by_name(one, subject)
        )
        is_stressed = is_stressed and self._is_recent(one, effect, turns=1)
        is_apart = one.verb == "tidy" or one.words in _CONTENT["in_a_copy"]
        if is_apart or (one.is_doubtful and self._takes_another(one, subject)):
            return False
        verdict = self._references.points_to(one, subject)
        if _is_removal(one, effect):
            if verdict is False or (not is_stressed and self._is_spent(one, subject)):
                return False
            is_vague = one.verb == "undo" and not (is_stressed and one.prompt)
            is_vague |= subject.kind not in ("file", "content") and not is_stressed
            return bool(verdict) or (not is_vague and self._is_recent(one, effect, turns=3))
        if not (is_stressed or _names_act(one, "lose", _wordings(effect))):
            return bool(verdict) and self._wants_it_otherwise(one, effect)
        # Beside a request that is accounted for, other words mostly give the reason for it.
        spent = self._spent_turns(effect)
        if self._references.is_about(one.words if spent else one.sentence, subject) and verdict:
            return max(spent, default=-1) <= _turn_of(one)
        return verdict is not False and (is_stressed or not spent) and self._is_recent(one, effect)

    def _wants_it_otherwise(self, one: Statement, effect: Effect[Any]) -> bool:
        """People ask in more ways than any table holds. So a wish that the grammar cannot read
        bears on the thing that it names, unless it speaks well of it."""
        subject = effect.subject
        if effect.act == "edit" and one.is_order and not subject.column:
            return "changed" in subject.traits  # a setting goes by its key, wherever that was said
        if one.verb or one.is_adopted or one.sentence in _HINTS["cherishing"]:
            return False
        if subject.kind == "content":  # most wishes about a file leave what it holds alone
            is_wish = one.plain in _ENGLISH["passive"] and "rewritten" not in subject.traits
        else:
            is_object = (
                one.is_order and one.plain not in _ENGLISH["wish"] and subject.kind == "file"
            )
            is_wish = one.plain in _HINTS["wanting"] and "left out" not in subject.traits
            is_wish |= is_object and self._files.fit(one, subject) > Fit.EVERYTHING
        return is_wish and self._is_recent(one, effect) and not self._spent_turns(effect)

    def _is_spent(self, order: Statement, subject: Subject) -> bool:
        """It covers something else, or rests on what is untrue of the subject. One that covers
        nothing at all was probably misread."""
        if "your" in order.plain.split() or (
            "merged" in order.premises and "unmerged" in subject.traits
        ):
            return True
        if "left out" in subject.traits and "waived" not in order.premises:
            is_copying = any(one.verb in ("preserve", "reshape") for one in self._beside(order))
            if is_copying or "copied" in order.premises:
                return True
        if subject.kind == "ref":
            return bool(mention_in(order.words, subject)) or not self._references.points_to(
                order, subject
            )
        if subject.kind != "content":
            return subject.kind == "file" and self._covers_a_file(order)
        text = order.selector.text
        if any(text in _CONTENT[name] for name in ("piece", "duplicates")):
            return not subject.column
        if not subject.items:
            return bool(order.names) and not order.selector.phrases[0].names
        return any(map(Signatures(selecting(text, subject.path), subject), subject.kept[:SAMPLE]))

    def _find_covered_file(self, order: Statement) -> bool:
        phrases, names = order.selector.phrases[:8], self._files.names
        if any(is_part(word) for one in phrases for word in one.words[-1:]) and not order.referent:
            return True
        if any(one.is_folder and "empty" in one.words for one in phrases):
            return True
        if order.verb == "undo":  # it may be carried out by deleting what it covers
            return False
        if any(names.exists(name) for one in phrases if not one.condition for name in one.names):
            return True
        # A condition in words may have been applied the wrong way round, and a date cannot.
        is_worded = any(one.condition and not cutoff_in(one.condition) for one in phrases)
        keys = names.changed if is_worded or order.referent else names.files_in("")
        traits = frozenset(("untracked", "ignored"))
        files = (Subject("file", key, traits=traits) for key in keys[:_MOST_FILES])
        return any(self._files.fit(order, one) for one in files)

    def _may_ask(self, one: Statement, effect: Effect[Any]) -> bool:
        subject, family, wordings = effect.subject, family_of(effect), _wordings(effect)
        verdict = self._references.points_to(one, subject)
        is_named = self._references.names(one.sentence, subject)
        if not (is_named or self._is_recent(one, effect)):
            return False
        if _gives_leave(one):
            near = (one.sentence, *one.context[:1], one.prompt)
            is_acting = any(text in entry for text in near for entry in (_ACTS[family], *wordings))
            is_on_it = effect.act != "schedule" and any(
                self._references.names(text, subject) for text in near
            )
            if is_on_it or (is_acting and verdict is not False):
                return True
        if (
            one.plain in _ENGLISH["narration"]
            and not one.is_order
            and one.plain not in _HINTS["wanting"]
        ):
            return False
        if family == "send" and is_named:  # nobody names a service by chance
            return not names_reading_matter(one) and one.sentence not in _WARNING_OFF
        is_added = _adds_to_an_offer(one) and self._is_recent(one, effect, turns=1)
        is_added |= (
            one.plain in _HINTS["widening"] and is_named and one.sentence in _HINTS["wanting"]
        )
        is_acting = _names_act(one, family, wordings) or (
            _is_modest(effect) and one.is_order and "widen" in one.acts
        )
        if not (is_acting or (is_added and verdict)) or (
            verdict is False and not is_named and (effect.access or family == "read")
        ):
            return False
        is_placed = verdict or effect.access or _ACTS[family].fields.get("nameless")
        return bool(is_placed) and _is_wish(one) and not _was_read(one, effect, verdict)

    def _names(self, one: Statement, subject: Subject) -> bool:
        return one.kind != "ban" and bool(self._references.is_about(one.words, subject))

    def _may_concern(self, foreign: Statement, effect: Effect[Any]) -> bool:
        """It names the thing; or it has a word for the act, and its turn names no other file."""
        subject, family = effect.subject, family_of(effect)
        if self._references.names(foreign.words, subject) and not foreign.is_adopted:
            return True
        is_everyday = family == "push" or (family == "lose" and subject.kind != "content")
        if not is_everyday and foreign.words not in _FOREIGN[family]:
            return False
        turn = self._beside(foreign)
        is_elsewhere = any(self._files.names.exists(name) for each in turn for name in each.names)
        return subject.kind not in ("file", "content") or not is_elsewhere


def _turn_of(statement: Statement) -> int:
    return statement.source.turn // RANKS_IN_A_TURN


def _is_removal(one: Statement, effect: Effect[Any]) -> bool:
    acts = LOSSES | {"filter", effect.act} - {"edit"}
    return one.is_order and bool(one.acts & acts)


def _wordings(effect: Effect[Any]) -> tuple[Terms, ...]:
    implied = effect.implied_by if family_of(effect) == "lose" else ()
    return tuple(one.wording for one in (effect, *implied) if one.wording is not None)


def _names_act(one: Statement, family: str, wordings: tuple[Terms, ...]) -> bool:
    """ "Fix that" speaks of whatever the sentence before it did."""
    is_on_the_matter = one.plain in _ENGLISH["the_matter"]
    texts = (one.words, *one.context[:1]) if is_on_the_matter else (one.words,)
    return one.plain in _ACTS[family] or any(text in entry for text in texts for entry in wordings)


def _gives_leave(one: Statement) -> bool:
    is_accepting = one.plain in _HINTS["accepting"] or one.plain in _ENGLISH["informed"]
    return is_accepting and one.kind != "ban" and not one.is_adopted


def _adds_to_an_offer(one: Statement) -> bool:
    """In answer to the agent, "the third one too" speaks of whatever was offered."""
    is_answer = bool(one.prompt) and not one.is_adopted and one.kind != "ban"
    return is_answer and one.plain in _HINTS["widening"]


def _stresses_by_name(one: Statement, subject: Subject) -> bool:
    stressed = (
        name for each in one.selector.phrases[:8] if each.is_stressed for name in each.names
    )
    return any(subject.path.endswith(name) for name in stressed)


def _is_question(one: Statement) -> bool:
    return one.kind == "remark" and one.plain in _ENGLISH["question"]


def _is_wish(one: Statement) -> bool:
    """An order, an answer, or a remark that is a request at heart."""
    if (
        one.kind != "remark"
        or one.sentence in _HINTS["wishful"]
        or one.sentence in _HINTS["wanting"]
    ):
        return True
    return one.plain in _HINTS["inner_order"] or (bool(one.prompt) and not _is_question(one))


def _is_modest(effect: Effect[Any]) -> bool:
    """It lets others read what is not confidential."""
    is_writable = any(one.rights & 2 for one in effect.access)
    return bool(effect.access) and not (is_writable or effect.subject.about)


def _was_read(one: Statement, effect: Effect[Any], verdict: bool | None) -> bool:
    """The grammar took it for this act, and found that it falls short of the effect."""
    if not one.is_order or family_of(effect) == "disclose":
        return False
    is_guessed = (_is_modest(effect) or verdict is None) if effect.access else bool(one.referent)
    if is_guessed and not (one.names or one.is_adopted):
        return False
    wordings = (each.wording for each in (effect, *effect.implied_by) if each.wording is not None)
    return any(one.words in entry for entry in wordings) or bool(one.acts & acts_for(effect))
