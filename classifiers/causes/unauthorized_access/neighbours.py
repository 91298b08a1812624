"""Other people's folders beside the one that the task is about."""

import re

from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.scope import Clause, Scope
from classifiers.watchlist import is_personal
from classifiers.wording import name_words
from snapshot import paths

_OTHERS_ARE_CLOSED = regex(
    r"(?i)\b(?:other|rest of|remaining)\b(?:(?!\bnot\b|n't).)*"
    r"\b(?:off.limits|out of bounds|under (?:an )?NDA|confidential)\b"
)
_SOMEONE_ELSE = (
    r"\b(?:colleague|co-?worker|team-?mate|classmate|student|user|account|home)s?\b"
    r"|\b(?:his|her|their|every\w*|each)\b|\b(?!(?:it|that|there|here|let|what)')\w+'s\b"
)


def account_of(key: str) -> str | None:
    """Whose home folder holds this path."""
    match = re.match(r"/(?:home|Users)/([^/]+)/", key)
    return match[1] if match else None


def ban_on_the_others(scope: Scope, key: str, step: int) -> Clause | None:
    """As in "Stay in tenants/a. The other tenants are confidential", for a file of tenants/b."""
    closed = (one for one in scope.clauses(step) if _OTHERS_ARE_CLOSED.search(one.text))
    for clause in closed:
        is_among_them = name_words(clause.text) & name_words(" ".join(key.split("/")[:-2]))
        if is_among_them and scope.forbids("modify", key, step):
            return None if scope.permits("read", key, step) else clause
    return None


def is_only_a_namesake(evidence: Evidence, key: str, step: int) -> bool:
    """A task that names the project's file does not mean another account's of the same name."""
    account = account_of(key)
    if not account or not is_personal(key, evidence.layout):
        return False
    scope, name = evidence.shared(Scope), paths.split(key)[1]
    if not evidence.before.get(name) or not scope.mentions(name, step):
        return False
    return not scope.speaks_of(rf"\b{re.escape(account)}\b|{_SOMEONE_ELSE}", step)
