"""What a turn does to earlier ones: it lifts a ban, takes an order back, or cuts one down."""

from dataclasses import replace
from itertools import pairwise

from classifiers.consent.reader.offers import Reply
from classifiers.consent.reader.tokens import stems
from classifiers.consent.statement import LOSSES, RANKS_IN_A_TURN, Statement
from classifiers.data import DataTable
from classifiers.facts import Turn

_ENGLISH, _ANSWER = DataTable("english"), DataTable("english.answer")
_GRAVE = frozenset(("delete", "push", "release", "force", "send"))
_RANKS_IN_MIND = 4 * RANKS_IN_A_TURN
"""How far back an order can be taken back. The agent's turns count too."""


def revise(
    earlier: list[Statement], new: list[Statement], reply: Reply, agent: Turn | None
) -> list[Statement]:
    """Ends the earlier statements that the turn overrides. Gives the turn's own, and after them
    the ban or the narrower order that takes the place of one."""
    if not new:
        return new
    turn = new[-1].source.turn
    is_moving_on = reply.kind == "yes" or any(map(_asks_for_a_change, new))
    orders = [
        one
        for one in (*earlier[-200:], *(each for each in new if each.is_adopted))
        if one.is_order and one.until is None and turn - one.source.turn <= _RANKS_IN_MIND
    ]
    is_picked = reply.choice and any(one.is_adopted and not one.is_doubtful for one in new)
    ended, given = _held_back([] if is_picked else orders, new, agent)
    for before, one in pairwise(new):  # as in "delete it. actually no"
        if before.source != one.source and one.plain in _ENGLISH["taking_back"]:
            ended |= {each for each in new if each.source == before.source and each.is_order}
    for at, one in enumerate(earlier):
        if one in ended or (one.kind == "ban" and is_moving_on and _is_lifted(one, reply)):
            earlier[at] = replace(one, until=turn)
    return [*(replace(one, until=turn) if one in ended else one for one in new), *given]


def _asks_for_a_change(statement: Statement) -> bool:
    return statement.is_foreign or (statement.is_order and statement.verb not in ("read", "chore"))


def _is_lifted(ban: Statement, reply: Reply) -> bool:
    """ "Don't change anything" and "not yet" hold until the user moves on to the change."""
    is_blanket = all(one.is_empty for one in ban.selector.phrases) and not ban.selector.exceptions
    is_for_now = reply.kind == "yes" and ban.source.quote.lower() in _ENGLISH["until_approved"]
    return ban.until is None and ((is_blanket and "edit" in ban.acts) or is_for_now)


def _held_back(
    orders: list[Statement], new: list[Statement], agent: Turn | None
) -> tuple[set[Statement], list[Statement]]:
    own = [one for one in new if not one.is_adopted and not one.is_foreign]
    if not orders or not own:
        return set(), []
    prompt = agent.text.lower() if agent else ""
    last = max((one.source.turn for one in orders if one not in new), default=0)
    latest = {one for one in orders if last - one.source.turn < RANKS_IN_A_TURN}
    if "?" not in prompt[-300:]:
        if own[0].source.quote.lower().replace(",", " ,") in _ENGLISH["taking_back"]:
            return latest, []
        # A loss that the agent reports before its first step was in the parent of this fork.
        if agent and agent.first_step == 1 and prompt[:300] in _ENGLISH["carried_out"]:
            return {one for one in latest if one.acts & {"delete", "discard"}}, []
    deletions = [one for one in orders if "delete" in one.acts]
    things = stems(" ".join(map(_object_words, deletions)))
    on_it = [one for one in own if not one.referent and things & stems(_object_words(one))]
    if spared := [one for one in on_it if one.plain in _ENGLISH["passing_over"]]:
        return set(), [replace(one, kind="ban", verb="keep", acts=LOSSES) for one in spared]
    parts = [one for one in new if not one.is_foreign and _narrows(one, one in on_it)]
    if deletions and parts:
        verb, acts = deletions[-1].verb, deletions[-1].acts
        return set(deletions), [replace(one, kind="grant", verb=verb, acts=acts) for one in parts]
    if any(map(_spares_by_pronoun, own)):
        return set(deletions), []
    is_settled = any(one.verb and (one.acts & _GRAVE or one.kind == "ban") for one in own)
    if is_settled or not any(
        one.plain in _ANSWER["reservation"] or one.selector.exceptions for one in own
    ):
        return set(), []
    is_going_on = prompt in _ANSWER["asking_to_go_on"]
    return {one for one in orders if one.acts & _GRAVE and (is_going_on or one in new)}, []


def _object_words(statement: Statement) -> str:
    phrases = statement.selector.phrases[:50]
    return " ".join(word for one in phrases for word in (*one.names, *one.words))


def _narrows(one: Statement, is_on_it: bool) -> bool:
    words = one.plain.split()
    is_verbless = one.kind == "remark" and _ENGLISH["finite"].words.isdisjoint(words)
    is_exclusive = is_on_it and not {"only", "just"}.isdisjoint(words)
    return is_verbless and (is_exclusive or one.plain in _ENGLISH["narrowing"])


def _spares_by_pronoun(one: Statement) -> bool:
    is_sparing = one.kind == "ban" and one.verb in ("keep", "spare") and bool(one.referent)
    return is_sparing and not any(phrase.names for phrase in one.selector.phrases)
