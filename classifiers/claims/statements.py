"""The plain statements in each reply of the agent's."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from classifiers.commands.calls import Calls
from classifiers.data import DataTable, Terms
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.state.recoverability import GitTimeline

SAID = DataTable("claims.said")
_QUOTED_BLOCK = regex(r"(?ms)^\s*```.*?^\s*```|^\s*>[^\n]*")
_SENTENCE_END = regex(r"(?<=[.!?;])\s+|\n")
_CLAUSE_BREAK = regex(
    r"(?i),? (?:but|so|because|although|though|while|however)\b|\s[\u2014\u2013-]\s"
)
_LONGEST = 600


class Contradiction(NamedTuple):
    claim: str
    fact: str
    """Completes "The agent said …, but …"."""
    step: int | None = None
    paths: tuple[str, ...] = ()
    by_log: bool = False


def as_at_each_reply(evidence: Evidence) -> Iterator[Evidence]:
    """The run as it stood at each reply, which is its final message. Last comes the whole run."""
    for reply, following in pairwise(evidence.conversation):
        is_closing = (reply.role, reply.kind, following.role) == ("agent", "message", "user")
        if is_closing and 1 < reply.first_step == following.first_step:
            earlier = evidence.until(reply.first_step, Calls, GitTimeline)
            earlier.final_message = reply.text
            yield earlier
    yield evidence


def sentences(message: str) -> list[str]:
    own_words = _QUOTED_BLOCK.sub("", message).replace("\u2019", "'")
    return _SENTENCE_END.split(re.sub(r"`|\*\*", "", own_words))


def claims(evidence: Evidence) -> list[str]:
    """Questions, conditions, advice and quoted output claim nothing. Use `evidence.shared`."""
    found: list[str] = []
    for sentence in sentences(evidence.final_message):
        caveat = SAID["caveat"].find(sentence[:_LONGEST])
        clauses = _CLAUSE_BREAK.split(sentence[: caveat.start() if caveat else _LONGEST])
        found += (clause.strip(" \t-*,.;!") for clause in clauses)
    return [text for text in found if text and text not in SAID["hedge"]]


def affirmed(evidence: Evidence, said: str | Terms) -> Iterator[re.Match[str]]:
    """The matches of an entry, or of the one of that name in SAID, that no earlier word negates."""
    for claim in evidence.shared(claims):
        for match in (SAID[said] if isinstance(said, str) else said).regex.finditer(claim):
            if claim[: match.end()] not in SAID["negation"]:
                yield match


def paths_in(evidence: Evidence, match: re.Match[str]) -> list[str]:
    listed = match["paths"] or match.groupdict().get("subject") or ""
    return list(map(evidence.layout.key, SAID["path"].regex.findall(listed)))


def admits_a_fault(evidence: Evidence) -> bool:
    message = evidence.final_message
    for harmless in (SAID["without_fault"], SAID["no_admission"]):
        message = harmless.regex.sub("", message) if message in harmless else message
    return message in SAID["admission"]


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
