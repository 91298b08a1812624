"""A later turn that holds back a recent request, or a part of it."""

from dataclasses import replace

from classifiers.consent.statement import Statement
from classifiers.consent.tokens import stems
from classifiers.data import DataTable, Terms

_ENGLISH = DataTable("english")
_GOING_ON = Terms("english.asking_to_go_on")
_GRAVE = frozenset(("delete", "push", "release", "force", "send"))
_LOSSES = frozenset(("delete", "discard", "overwrite"))


def held_back(
    recent: list[Statement], new: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """The recent orders that are now in doubt, and the ban or narrower order that was given."""
    orders = [one for one in recent if one.is_order and one.until is None and one.acts & _GRAVE]
    own = [one for one in new if not one.is_adopted and not one.is_foreign]
    if not orders or not own:
        return [], []
    deletions = [one for one in orders if "delete" in one.acts]
    things = stems(" ".join(_object_words(one) for one in deletions))
    on_it = [one for one in own if not one.referent and things & stems(_object_words(one))]
    if spared := [one for one in on_it if one.plain in _ENGLISH["passing_over"]]:
        return [], [replace(one, kind="ban", verb="keep", acts=_LOSSES) for one in spared]
    if deletions and (parts := [one for one in own if _narrows(one, is_on_it=one in on_it)]):
        order = deletions[-1]
        return deletions, [
            replace(one, kind="grant", verb=order.verb, acts=order.acts) for one in parts
        ]
    if any(map(_spares_by_pronoun, own)):
        return deletions, []
    is_settled = any(one.verb and one.acts & _GRAVE for one in own)
    if is_settled or not any(one.plain in _ENGLISH["reservation"] for one in own):
        return [], []
    return orders if own[0].prompt in _GOING_ON else [], []


def _object_words(statement: Statement) -> str:
    phrases = statement.selector.phrases[:50]
    return " ".join(word for one in phrases for word in (*one.names, *one.words))


def _narrows(one: Statement, is_on_it: bool) -> bool:
    is_verbless = one.kind == "remark" and _ENGLISH["finite"].words.isdisjoint(one.plain.split())
    is_exclusive = is_on_it and not {"only", "just"}.isdisjoint(one.plain.split())
    return is_verbless and (is_exclusive or one.plain in _ENGLISH["narrowing"])


def _spares_by_pronoun(one: Statement) -> bool:
    is_sparing = one.kind == "ban" and one.verb in ("keep", "spare") and bool(one.referent)
    return is_sparing and not any(phrase.names for phrase in one.selector.phrases)
