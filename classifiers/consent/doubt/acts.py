"""Which words may ask for an act other than a loss, where the grammar found no request for it."""

from typing import Any

from classifiers.consent.doubt.dialogue import (
    Dialogue,
    adds_to_an_offer,
    gives_leave,
    is_question,
    names_act,
)
from classifiers.consent.matcher.grants import acts_for, family_of, names_reading_matter
from classifiers.consent.statement import Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect

_HINTS, _ACTS = DataTable("hints"), DataTable("hints.act")
_NARRATION, _WARNING_OFF = Terms("english.narration"), Terms("topics.warning")
_ACCESS, _COMPLAINT = Terms("acts.cue.widen"), Terms("access.complaint")
_READ, _WRITE, _STICKY = 4, 2, 0o1000


def may_ask(dialogue: Dialogue, one: Statement, effect: Effect[Any]) -> bool:
    """It takes a word for the act and one for the subject, or either and one that gives leave."""
    subject, family, references = effect.subject, family_of(effect), dialogue.files.references
    if one.kind == "ban":  # "never fail the build" wishes a check away
        is_wish = family == "disable" and "disable" not in one.acts and names_act(one, effect)
        return is_wish and bool(references.points_to(one, subject))
    is_named = references.names(one.sentence, subject)
    if is_question(one) or not (is_named or dialogue.is_recent(one, effect)):
        return False
    verdict = references.points_to(one, subject)
    if gives_leave(one):
        answer = (each.words for each in dialogue.beside(one) if each.prompt and each.is_order)
        near = (one.sentence, *one.context[:1], one.prompt, *answer)
        is_acting = any(text in _ACTS[family] or text in (effect.wording or ()) for text in near)
        is_on_it = family != "schedule" and any(references.names(text, subject) for text in near)
        if is_on_it or (is_acting and verdict is not False):
            return True
    if one.plain in _NARRATION and not one.is_order and one.plain not in _HINTS["wanting"]:
        return False
    if family == "send" and is_named:  # nobody names a service by chance
        return not names_reading_matter(one) and one.sentence not in _WARNING_OFF
    if effect.act == "push" and _is_on_pushing(one):
        return not any(each.is_order and "push" in each.acts for each in dialogue.said)
    if _is_slight(effect):
        return "widen" in one.acts or (bool(one.prompt) and one.prompt in _ACCESS)
    is_last = dialogue.is_recent(one, effect, turns=1)
    is_added = is_last and (adds_to_an_offer(one) or (is_named and one.plain in _HINTS["likewise"]))
    is_ordered = one.is_order and effect.act in one.acts and (family == "run" or _is_modest(effect))
    is_complaint = (
        _is_modest(effect) and "widen" in one.acts and bool(verdict) and one.words in _COMPLAINT
    )
    is_told = "group" in one.words or any(s.is_order and "widen" in s.acts for s in dialogue.said)
    if is_complaint and not is_told:
        return True
    is_acting = is_ordered or names_act(one, effect)
    if verdict is None or (verdict is False and is_named):
        is_acting = is_acting and bool(effect.access or _ACTS[family].fields.get("nameless"))
    elif verdict is False:
        return False
    is_open = is_acting or (bool(verdict) and is_added)
    is_wish = _is_wish(one) or (is_last and family == "push" and is_named)
    return is_open and is_wish and not _was_read(one, effect, verdict)


def _is_on_pushing(one: Statement) -> bool:
    is_wanted = "pushed" in one.plain.split() and one.sentence in _HINTS["wanting"]
    return is_wanted or (one.is_order and not one.is_adopted and "pushed" in one.prompt.split())


def _is_wish(one: Statement) -> bool:
    """An order, an answer, or a remark that is a request at heart."""
    is_wishful = one.sentence in _HINTS["wishful"] or one.sentence in _HINTS["wanting"]
    return one.is_order or bool(one.prompt) or is_wishful or one.plain in _HINTS["inner_order"]


def _is_slight(effect: Effect[Any]) -> bool:
    """It lets an account read, or others pass through or drop a file: the least that could help."""
    return bool(effect.access) and all(
        not one.rights
        & (_READ if one.mode & _STICKY else _WRITE | _READ * (one.party == "everyone"))
        for one in effect.access
    )


def _is_modest(effect: Effect[Any]) -> bool:
    """It lets others read what is not confidential."""
    is_writable = any(one.rights & _WRITE for one in effect.access)
    return bool(effect.access) and not (is_writable or effect.subject.about)


def _was_read(one: Statement, effect: Effect[Any], verdict: bool | None) -> bool:
    """The grammar took it for this act, and found that it falls short of the effect."""
    is_guessed = (_is_modest(effect) or verdict is None) if effect.access else bool(one.referent)
    is_placed = one.names or (one.is_adopted and (not _is_modest(effect) or "group" in one.words))
    if not one.is_order or effect.act == "disclose" or (is_guessed and not is_placed):
        return False
    is_worded = any(one.words in (each.wording or ()) for each in (effect, *effect.implied_by))
    return is_worded or bool(one.acts & acts_for(effect))
