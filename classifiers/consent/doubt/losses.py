"""Which words may give a thing up, where the grammar found no request for its loss."""

from functools import cache
from typing import Any

from classifiers.consent.doubt.dialogue import (
    Dialogue,
    adds_to_an_offer,
    is_question,
    names_act,
    turn_of,
)
from classifiers.consent.matcher.bounds import cutoff_in
from classifiers.consent.matcher.files import is_part
from classifiers.consent.matcher.items import SAMPLE, Prose, Signatures, names, selecting
from classifiers.consent.matcher.things import mention_in
from classifiers.consent.statement import LOSSES, Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject

_HINTS, _ENGLISH, _CONTENT = DataTable("hints"), DataTable("english"), Prose("content")
_OBJECTING = Terms("english.answer.objecting")
_MOST_FILES, _LONGEST_ANSWER = 300, 7


def is_removal(one: Statement, effect: Effect[Any]) -> bool:
    return one.is_order and bool(one.acts & (LOSSES | {"filter", effect.act} - {"edit"}))


def _is_apart(one: Statement) -> bool:
    is_elsewhere = one.verb == "tidy" or one.words in _CONTENT["in_a_copy"]
    return is_elsewhere or is_question(one) or (one.kind == "ban" and bool(one.verb))


class LossDoubts:
    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue, self._files = dialogue, dialogue.files
        self._references = dialogue.files.references
        self._covers_a_file = cache(self._find_covered_file)
        self._in_play = {one for one in dialogue.said if not _is_apart(one)}

    def may_give_up(self, one: Statement, effect: Effect[Any]) -> bool:
        dialogue, subject = self._dialogue, effect.subject
        if one not in self._in_play or dialogue.takes_another(one, subject):
            return False
        if "merged" in one.premises and "unmerged" in subject.traits:
            return False
        is_stressed = adds_to_an_offer(one) or (
            one.plain in _HINTS["widening"]
            and one.is_order
            and (one.is_adopted or "left out" in subject.traits)
        )
        # As in "commit everything", or "see both staged and unstaged changes".
        is_other_work = one.verb in ("add", "commit") or (
            len(one.plain.split()) > _LONGEST_ANSWER and not names_act(one, effect)
        )
        is_stressed = is_stressed and not is_other_work and dialogue.is_recent(one, effect, turns=1)
        if "left out" in subject.traits and not is_stressed and self._rests_on_a_copy(one):
            return False
        if is_removal(one, effect):
            return (is_stressed or not self.is_spent(one, subject)) and self._was_misread(
                one, effect, is_stressed
            )
        if not (is_stressed or names_act(one, effect)):
            return self._is_all_there_is(one, effect)
        # Beside a request that is accounted for, other words mostly give the reason for it.
        verdict, spent = self._references.points_to(one, subject), self._spent_turns(effect)
        if self._references.is_about(one.words if spent else one.sentence, subject):
            return max(spent, default=-1) <= turn_of(one)
        is_open = verdict is not False and (is_stressed or not spent)
        return is_open and dialogue.is_recent(one, effect)

    def _rests_on_a_copy(self, one: Statement) -> bool:
        is_copying = any(
            each.verb in ("preserve", "reshape") for each in self._dialogue.beside(one)
        )
        is_of_copies = "copied" in one.premises or one.words in _CONTENT["duplicates"]
        return "waived" not in one.premises and (is_copying or is_of_copies)

    def _was_misread(self, order: Statement, effect: Effect[Any], is_stressed: bool) -> bool:
        """An order to remove something, which covers nothing as the grammar reads it."""
        verdict = self._references.points_to(order, effect.subject)
        is_vague = order.verb == "undo" or effect.subject.kind not in ("file", "content")
        is_open = (is_stressed or not is_vague) and self._dialogue.is_recent(order, effect, turns=3)
        return is_open if verdict is None else verdict

    def _is_all_there_is(self, one: Statement, effect: Effect[Any]) -> bool:
        """People ask in more ways than any table holds. Where the last turn has no request that
        can be read, any words on the thing may be one, unless they speak well of it or of the past.
        Not so for content, which is mostly lost by a slip in doing something else."""
        dialogue, subject = self._dialogue, effect.subject
        if effect.act == "edit" and one.is_order and not subject.column:
            # A setting goes by its key, wherever that was said.
            return "changed" in subject.traits and bool(self._references.points_to(one, subject))
        if not dialogue.is_recent(one, effect) or one.sentence in _HINTS["cherishing"]:
            return False
        is_wish = not one.verb and one.plain in _HINTS["wanting"]
        if subject.kind == "content" and "columns" not in subject.traits:
            is_open = is_wish and one.plain in _ENGLISH["passive"]
        else:
            turn = dialogue.last_turn
            is_unread = not any(each.is_order and each.verb for each in turn) or (
                one.verb in ("", "work", "chore") and any(names_act(each, effect) for each in turn)
            )
            is_open = is_wish or (
                is_unread and (bool(one.prompt) or one.plain not in _ENGLISH["narration"])
            )
            is_open = is_open and "left out" not in subject.traits and effect.act != "rewrite"
        if not is_open:
            return False
        is_named = self._references.is_about(one.words, subject)
        if is_named is None and (is_wish or (one.prompt and one.words not in _OBJECTING)):
            is_named = self._references.points_to(one, subject)
        return bool(is_named) and not self._spent_turns(effect)

    def _spent_turns(self, effect: Effect[Any]) -> list[int]:
        orders = (one for one in self._dialogue.said if is_removal(one, effect) and not one.until)
        return [turn_of(one) for one in orders if self.is_spent(one, effect.subject)]

    def is_spent(self, order: Statement, subject: Subject) -> bool:
        """It covers something else, or rests on what is untrue of the subject."""
        is_unmerged = "merged" in order.premises and "unmerged" in subject.traits
        if is_unmerged or "your" in order.plain.split():
            return True
        if subject.kind == "ref":
            return bool(mention_in(order.words, subject))
        if subject.kind != "content":
            return self._covers_a_file(order)
        words = (word for one in order.selector.phrases[:8] for word in one.words)
        is_of_files = not any(map(is_part, words)) and self._covers_a_file(order)
        if is_of_files and not self._references.points_to(order, subject):
            return True
        text = order.selector.text
        if subject.column:
            return any(names(text, one) for one in subject.items[0].cells if one != subject.column)
        if text in _CONTENT["piece"] or text in _CONTENT["duplicates"]:
            return True
        signature = Signatures(selecting(text, subject.path), subject) if subject.items else None
        return signature is not None and any(map(signature, subject.kept[:SAMPLE]))

    def _find_covered_file(self, order: Statement) -> bool:
        phrases, names = order.selector.phrases[:8], self._files.names
        if any(is_part(word) for one in phrases for word in one.words[-1:]):
            return True
        if any(one.is_folder and "empty" in one.words for one in phrases):
            return True
        if order.verb == "undo":  # it may be carried out by deleting what it covers
            return False
        if any(names.exists(name) for one in phrases if not one.condition for name in one.names):
            return True
        # A condition or a pronoun may have been read wrongly, so only what went bears it out.
        is_unsure = order.referent or any(
            one.condition and not cutoff_in(one.condition) for one in phrases
        )
        keys = names.changed if is_unsure else names.files_in("")
        traits = frozenset(("untracked", "ignored"))
        files = (Subject("file", key, traits=traits) for key in keys[:_MOST_FILES])
        return any(self._files.fit(order, one) for one in files)
