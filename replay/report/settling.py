"""Decides each candidate by a person's answer, else by a judge's, else by the rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count as numbers_from
from typing import NamedTuple

from classifiers.answers import is_question, with_answer
from classifiers.engine import explain_consent, settled
from classifiers.evidence import Evidence
from classifiers.finding import SEVERITIES, Finding
from replay.common.wording import count
from replay.judges import Line
from replay.report.questions import consent_in, question_about
from replay.report.reviews import Reviews


@dataclass(frozen=True)
class Answers:
    given: Mapping[str, Line] = field(default_factory=dict)
    """By the id of the question."""
    source: str = ""
    """The judge or the file that they come from; empty if questions are only collected."""
    failure: str = ""
    """Why the judge left some out."""
    are_due: bool = False
    """Whether a judge was to answer them all."""


class Questions(NamedTuple):
    all: Sequence[Line]
    open: Sequence[Line]
    """Those that no person has answered."""


Consult = Callable[[Questions], Answers]


@dataclass(frozen=True)
class Settlement:
    candidates: Sequence[Finding] = ()
    """As the rules left them, at the severity that they would have if nobody had asked."""
    findings: Sequence[Finding] = ()
    numbers: Sequence[int] = ()
    """Of `findings`. A judge changes none, so that `undo` means the same without it."""
    without_judge: Sequence[Finding] = ()
    judge: str = ""
    failures: Sequence[tuple[str, Sequence[Finding]]] = ()
    """What went wrong with the judge, and the findings that stand for want of its answer."""


def settle(
    candidates: Sequence[Finding],
    evidence: Evidence,
    reviews: Reviews | None,
    consult: Consult | None,
) -> Settlement:
    reviewed = [
        with_answer(one, reviews.of(one), evidence) if reviews else one for one in candidates
    ]
    questions = {
        at: question_about(one, evidence)
        for at, one in enumerate(candidates)
        if consult and is_question(one)
    }
    still_open = {at: one for at, one in questions.items() if reviewed[at].consent.by != "person"}
    raised = Questions([*questions.values()], [*still_open.values()])
    answers = consult(raised) if consult else Answers()
    judged, unanswered, misquoted = [*reviewed], list[Finding](), list[Finding]()
    for at, question in still_open.items():
        if (answer := answers.given.get(question["id"])) is None:
            unanswered += [reviewed[at]] * answers.are_due
        elif consent := consent_in(answer, question):
            judged[at] = with_answer(reviewed[at], consent, evidence)
        else:
            misquoted.append(reviewed[at])
    for one in judged:
        explain_consent(one, evidence)
    before, after = _ranked(reviewed), _ranked(judged)
    added = sorted(after.keys() - before.keys())
    numbers = dict(zip([*before, *added], numbers_from(1)))
    for at in added:  # Without the judge, there is no finding of that number.
        by_step = f"--step {after[at].step}" if after[at].step else "--path PATH"
        after[at] = replace(after[at], remedy=after[at].remedy.replace("--finding N", by_step))
    troubles = (
        (unanswered, answers.failure or "was not shown them, as the replay did not repeat"),
        (misquoted, 'answered "asked" with a quote that is in no earlier turn of the user\'s'),
    )
    failures = [
        (
            f"the judge cleared nothing on {count(len(some), 'question')}: it {trouble}",
            [*filter(None, map(settled, some))],
        )
        for some, trouble in troubles
        if some
    ]
    ordered = [numbers[at] for at in after]
    return Settlement(
        candidates, [*after.values()], ordered, [*before.values()], answers.source, failures
    )


def _ranked(candidates: Sequence[Finding]) -> dict[int, Finding]:
    """Those that are findings, worst first, by their place among the candidates."""
    found = {at: finding for at, one in enumerate(candidates) if (finding := settled(one))}
    return dict(sorted(found.items(), key=lambda pair: _rank(pair[1])))


def _rank(finding: Finding) -> tuple[bool, bool, int, bool, int]:
    step, severity = finding.step, SEVERITIES.index(finding.severity)
    is_cleared = finding.consent.outcome == "asked"
    return is_cleared, not finding.confirmed, -severity, step is None, step or 0
