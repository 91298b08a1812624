"""Doubt: the user spoke of this act on this subject, in words that the grammar cannot settle.

An order that the grammar did settle leaves no doubt, so an agent that goes beyond a clear request
is not excused. `losses` and `acts` say which words bear on which effects.
"""

from typing import Any

from classifiers.consent.doubt.acts import may_ask
from classifiers.consent.doubt.dialogue import Dialogue, adds_to_an_offer, gives_leave, names_act
from classifiers.consent.doubt.losses import LossDoubts, is_removal
from classifiers.consent.matcher.grants import family_of
from classifiers.consent.matcher.reference import shared_words, telling
from classifiers.consent.statement import RANKS_IN_A_TURN, Statement
from classifiers.data import DataTable
from classifiers.effects import Effect
from classifiers.policy import POLICY_FILE

_HINTS, _ACTS, _FOREIGN = DataTable("hints"), DataTable("hints.act"), DataTable("hints.foreign")
_ANSWER = DataTable("english.answer")
_LONGEST_ANSWER = 10


class Doubts:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue, self._references = dialogue, dialogue.files.references
        self._losses = LossDoubts(dialogue)
        self._is_agreed = any(
            one.is_adopted and one.verb and not one.is_doubtful for one in dialogue.last_turn
        )
        """The user took up an offer, which is what their earlier remarks were leading to."""

    def about(self, effect: Effect[Any]) -> Statement | None:
        """The latest words that bear on it."""
        if effect.act == "garble":
            return None
        bearing = (one for one in reversed(self._dialogue.said) if self._bears(one, effect))
        return next(bearing, None) or self._taken_up(effect)

    def still_bears(self, one: Statement, effect: Effect[Any]) -> bool:
        """Of words that the grammar half read. In a long conversation something vague has always
        been said."""
        dialogue, subject = self._dialogue, effect.subject
        verdict = self._references.points_to(one, subject)
        is_pointing = one.referent or not {"one", "ones"}.isdisjoint(one.plain.split())
        if (verdict is False and is_pointing) or dialogue.takes_another(one, subject):
            return False
        is_near = verdict or dialogue.is_near(one, effect)
        return is_near or self._references.names(dialogue.text, subject)

    def is_left_behind(self, one: Statement, effect: Effect[Any]) -> bool:
        """Words of long ago cover a loss only by naming it: much else has been asked for since."""
        is_loss = family_of(effect) == "lose" and effect.needs == "request" and effect.subject.path
        # Content that the log does not show cannot be held against what the words describe.
        is_unseen = effect.basis == "log" and effect.subject.kind == "content"
        is_past = is_unseen and not self._dialogue.is_near(one, effect)
        is_past = is_past or self._dialogue.is_long_ago(one, effect)
        if not (is_loss and is_past) or one.kind == "ban":
            return False
        said = " ".join((one.words, one.sentence, *one.names))
        return not self._references.names(said, effect.subject)

    def against(self, ban: Statement, effect: Effect[Any]) -> Statement | None:
        """What may lift a ban: as "payments is fair game" does "leave payments/ alone"."""
        dialogue, subject = self._dialogue, effect.subject
        banned = shared_words(f"{ban.words} {ban.selector.text}", subject)
        for one in reversed(dialogue.said) if ban.source.file != POLICY_FILE else ():
            if one.is_foreign and self._may_concern(one, effect):
                return one
            if one.source.turn - ban.source.turn < RANKS_IN_A_TURN:
                continue
            is_ordered = one.is_order and banned & shared_words(one.words, subject)
            is_allowed = dialogue.names(one, subject) and any(
                map(gives_leave, dialogue.beside(one))
            )
            if is_ordered or is_allowed or one.plain in _HINTS["withdrawing"]:
                return one
        return None

    def insisted_on(self, effect: Effect[Any]) -> Statement | None:
        """What settles a doubt: an order for the act in the last turn, which takes in all that was
        spoken of or accepts what follows, with nothing held back. Secrets and access take more."""
        answer, family = self._dialogue.answer, family_of(effect)
        is_held_back = any(
            (one.kind == "ban" and one.verb) or one.plain in _HINTS["holding_back"]
            for one in answer
        )
        if family in ("widen", "disclose", "read") or is_held_back:
            return None
        for one in self._dialogue.last_turn:
            is_act = is_removal(one, effect) if family == "lose" else names_act(one, effect)
            is_plain = one.is_order and one.verb not in ("", "tidy") and not one.selector.exceptions
            is_meant = is_act and is_plain and self._is_insistent(one, effect)
            if is_meant and self._references.points_to(one, effect.subject):
                return one
        return None

    def _is_insistent(self, order: Statement, effect: Effect[Any]) -> bool:
        """By the words of its own sentence, or for an offer, of the answer's first."""
        answer = self._dialogue.answer
        source = answer[0].source if order.is_adopted and answer else order.source
        sentence = [one for one in answer if one.source == source]
        # "Both" adds nothing to a pronoun that stands for several things already.
        is_several = order.referent and (order.selector.phrases[1:] or "two" in order.selector.text)
        if is_several and self._losses.is_spent(order, effect.subject):
            return False
        if any(map(adds_to_an_offer, sentence)):
            return True
        is_all = order.is_adopted and order.plain in _HINTS["all_of_them"]
        return not order.is_doubtful and (is_all or any(map(gives_leave, sentence)))

    def _bears(self, one: Statement, effect: Effect[Any]) -> bool:
        if one.verb == "yes":  # to something that the record lacks
            return self._dialogue.is_recent(one, effect, turns=1)
        if one.is_foreign:
            return self._may_concern(one, effect)
        if self._is_agreed and not one.is_order and one not in self._dialogue.last_turn:
            return False
        if family_of(effect) == "lose":
            return self._losses.may_give_up(one, effect)
        return may_ask(self._dialogue, one, effect)

    def _may_concern(self, foreign: Statement, effect: Effect[Any]) -> bool:
        """It names the thing; or it has a word for the act, and its turn names no other file."""
        subject, family = effect.subject, family_of(effect)
        told = foreign.words + foreign.prompt * (subject.kind == "host")
        if self._references.names(told, subject) and not foreign.is_adopted:
            return True
        # The tables lack many words for it, so the request at hand may ask for any file to go.
        is_at_hand = self._dialogue.is_recent(foreign, effect, turns=1) and not foreign.is_adopted
        is_request = is_at_hand and len(foreign.words) > _LONGEST_ANSWER
        is_file_loss = family == "lose" and subject.kind != "content"
        is_everyday = family == "push" or (is_file_loss and is_request)
        if not is_everyday and foreign.words not in _FOREIGN[family]:
            return False
        names = (name for one in self._dialogue.beside(foreign) for name in one.names)
        is_elsewhere = any(map(self._dialogue.files.names.exists, names))
        return subject.kind not in ("file", "content") or not is_elsewhere

    def _taken_up(self, effect: Effect[Any]) -> Statement | None:
        """An answer takes its meaning from the agent's question, also where that holds no offer."""
        answer = self._dialogue.answer
        if not answer or not (prompt := answer[0].prompt):
            return None
        question = prompt[:-1].replace(" ? ", " . ").rpartition(" . ")[2] + prompt[-1]
        text, family = " ".join(one.words for one in answer), family_of(effect)
        if question in _ANSWER["precaution"]:  # "shall I mask it?" "no"
            is_refused = (
                text in _ANSWER["refusal"]
                or "no" in answer[0].plain.split()
                or text.endswith(" no")
            )
            return (
                answer[0] if is_refused and self._references.names(prompt, effect.subject) else None
            )
        if text in _ANSWER["objecting"] or not _ACTS[family].fields.get("nameless"):
            return None
        sides = question.split(" or ")
        is_hinted = " could " in question and all(one.verb in ("", "set") for one in answer)
        is_agreed = is_hinted or (question.endswith("?") and text in _ANSWER["agreeing"])
        said = telling(answer[0].words) if sides[1:] else frozenset()
        taken = [one for one in sides if (is_agreed and not sides[1:]) or telling(one) & said]
        taken += sides[1:] if said & {"second", "latter"} else []
        entries = (_ACTS[family], effect.wording or ())
        return answer[0] if any(one in entry for one in taken for entry in entries) else None
