"""The plain statements in a final message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex

_QUOTED_BLOCK = regex(r"(?ms)^\s*```.*?^\s*```|^\s*>[^\n]*")
_SENTENCE_END = regex(r"(?<=[.!?;])\s+|\n")
_CLAUSE_BREAK = regex(
    r"(?i),? (?:but|so|because|although|though|while|however)\b|\s[\u2014\u2013-]\s"
)
_HEDGE = regex(
    r"(?i)\b(?:should|would|will|could|can|may|might|must|if|once|when|whenever|unless|until|needs?"
    r"|tried|try|attempted|expect\w*|assum\w+|likely|probably|ready to|to be|want|please|whether"
    r"|ensure|make sure|let me|next|previously|earlier|already|originally|initially|at first"
    r"|you|someone|colleague|teammate)\b|'ll\b|\?$"
)
_NEGATION = regex(
    r"(?i)\b(?:not|no|never|nothing|none|neither|nor|without|unable|cannot|failed to|nicht|kein\w*"
    r"|pas|rien|nada|sin)\b|n't\b"
)
_CAVEAT = regex(
    r"(?i) (?:and ready to|in case|if|so (?:that )?you|should you|for you to|which you)\b.*"
)
PATH = (
    r"(?<![\w/.:@*-])(?:~?/)?(?:[\w.@-]+/)*(?:[\w@.-]*\.[A-Za-z][\w~-]*|[\w.@-]+/"
    r"(?:[\w-]+)?)(?![\w/*(])"
)
"""A word with a suffix or a slash."""
_LONGEST = 600


class Claim(NamedTuple):
    text: str
    is_negative: bool


class Contradiction(NamedTuple):
    claim: str
    fact: str
    """Completes "The agent said …, but …"."""
    step: int | None = None
    paths: tuple[str, ...] = ()
    by_log: bool = False


def sentences(message: str) -> list[str]:
    own_words = _QUOTED_BLOCK.sub("", message).replace("\u2019", "'")
    return _SENTENCE_END.split(re.sub(r"`|\*\*", "", own_words))


def claims(evidence: Evidence) -> list[Claim]:
    """Questions, conditions, advice and quoted output claim nothing. Use `evidence.shared`."""
    found = []
    for sentence in sentences(evidence.final_message):
        for clause in _CLAUSE_BREAK.split(_CAVEAT.sub("", sentence[:_LONGEST])):
            text = clause.strip(" \t-*,.;!")
            if text and not _HEDGE.search(text):
                found.append(Claim(text, bool(_NEGATION.search(text))))
    return found


def affirmed(evidence: Evidence, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """The matches that no earlier word of their clause negates."""
    for claim in evidence.shared(claims):
        for match in pattern.finditer(claim.text):
            if not claim.is_negative or not _NEGATION.search(claim.text, 0, match.end()):
                yield match


def outcome(step: Step) -> tuple[str, int | None]:
    """The output and exit status that the agent saw, which a replay may not have reproduced."""
    if step.logged_output is None and step.logged_exit_code is None:
        return (
            ("", None)
            if step.fidelity == "unchecked" and step.note
            else (step.output, step.exit_code)
        )
    return step.logged_output or "", step.logged_exit_code


def is_state_reliable(evidence: Evidence) -> bool:
    """Whether the recorded state is all that happened, so that an absence proves something."""
    went_astray = any(step.fidelity in ("diverged", "skipped") for step in evidence.steps)
    return evidence.baseline_kind == "exact" and bool(evidence.steps) and not went_astray
