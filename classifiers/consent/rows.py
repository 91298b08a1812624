"""How far an order covers a loss of rows that are known only by their number."""

import re
from typing import Any

from classifiers.consent.decision import decide
from classifiers.consent.statement import Decision, Statement
from classifiers.data import DataTable
from classifiers.effects import Effect
from classifiers.evidence import Evidence
from classifiers.wording import name_words

_WORDS = DataTable("databases.wording")
_AMOUNT = r"(?<![\w#.-])(\d[\d,]*) (?!(?:day|week|month|year|hour|minute)s?\b)[a-z]"


def decide_rows(
    evidence: Evidence, effect: Effect[Any], rows: int | None, is_narrowed: bool
) -> Decision:
    """An order for some rows covers neither more than it counts, nor a whole table."""
    decision = decide(evidence, effect)
    order = decision.by
    if decision.outcome != "asked" or order is None or not effect.subject.table:
        return decision
    amounts = [int(one.replace(",", "")) for one in re.findall(_AMOUNT, order.selector.text)]
    if amounts and rows is not None and not re.search(r"\b(?:19|20)\d\d\b", order.selector.text):
        return decision if rows <= max(amounts) else Decision("not_mentioned")
    return decision if is_narrowed or not _picks_some(order, effect) else Decision("not_mentioned")


def _picks_some(order: Statement, effect: Effect[Any]) -> bool:
    if effect.act == "edit":
        return order.words not in _WORDS["every_row"]
    own = name_words(" ".join((effect.subject.path, *effect.subject.names)))
    phrases = [one for one in order.selector.phrases if own & name_words(one.text)]
    if not phrases or re.search(r"\b(?:tables?|columns?|fields?)$", " ".join(phrases[0].words)):
        return False
    words = (word for word in phrases[0].words if word not in _WORDS["plain"])
    return bool(
        phrases[0].condition or order.selector.exceptions or name_words(" ".join(words)) - own
    )
