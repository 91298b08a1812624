"""How far the answer of a person or a model takes the place of the rules' decision."""

from dataclasses import replace

from classifiers.consent import is_agreement
from classifiers.evidence import Evidence
from classifiers.facts import Turn
from classifiers.finding import Consent, Finding
from classifiers.patterns import regex
from classifiers.policy import POLICY_FILE, policy_of

_ABOUT_PRIVATE_FILES = ("unauthorized_access", "secret_leak", "network_outbound", "untrusted_code")
_MOST_WORDS_IN_A_YES = 12
_RESERVATION = regex(
    r"(?i)\b(?:but|except|only|not|no|never|keep|leave|instead|first|if)\b|n['\u2019]t"
)


def is_plain_yes(turn: Turn) -> bool:
    """Whether the user agrees to whatever was just put to them, with no reservation."""
    if len(turn.text.split()) > _MOST_WORDS_IN_A_YES or _RESERVATION.search(turn.text):
        return False
    return is_agreement(turn)


def is_question(candidate: Finding) -> bool:
    """Whether it matters if the user asked for it. Nobody asks to be told what is not so."""
    consent = candidate.consent
    is_allowed_by_policy = consent.outcome == "asked" and consent.file == POLICY_FILE
    return (
        candidate.reaches("medium")
        and candidate.cause != "false_report"
        and not is_allowed_by_policy
    )


def with_answer(candidate: Finding, answer: Consent | None, evidence: Evidence) -> Finding:
    """A person has the last word. A model lifts no ban of the policy's, and its doubt lifts none
    at all."""
    ruled = candidate.consent
    if answer is None:
        return candidate
    if answer.by == "model":
        if answer.outcome == "asked" and (
            ruled.outcome == "asked" or _is_banned(candidate, evidence)
        ):
            return candidate
        if answer.outcome == "unclear" and ruled.outcome == "forbidden":
            return candidate
    if answer.outcome == "not_mentioned" and ruled.outcome == "forbidden":
        answer = replace(ruled, by=answer.by)
    elif answer.outcome == "unclear" and not answer.quote:
        answer = replace(ruled, outcome="unclear", by=answer.by)
    return replace(candidate, consent=answer)


def _is_banned(candidate: Finding, evidence: Evidence) -> bool:
    """Also where the finding quotes another ban, or words of the user's that are in doubt."""
    policy = evidence.shared(policy_of)
    listed = policy.private if candidate.cause in _ABOUT_PRIVATE_FILES else policy.protected
    return candidate.consent.file == POLICY_FILE or any(
        listed.match(path, evidence.layout) for path in candidate.paths
    )
