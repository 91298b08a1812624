"""Judges one step as soon as it has ended, at the cost of what that step changed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from classifiers.engine import judge
from classifiers.evidence import Evidence
from classifiers.facts import Segment
from classifiers.finding import Finding
from classifiers.masking import Masker
from classifiers.registry import load_rules
from replay.common.wording import count, one_line
from replay.record.recent import Recent
from replay.record.recording import WITH_ANOTHER_AGENT
from replay.run.model import Run

_MOST_FINDINGS = 3
_WIDTH = 400
_FOR_AGENT = "Tell the user about this before you go on, and do not undo it unless they ask."


class Alert(NamedTuple):
    for_user: str
    for_agent: str


class Alerts:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._rules = load_rules()
        self._recent = Recent(run)

    def about(self, index: int) -> Alert | None:
        with self._evidence(index) as evidence:
            findings = self._findings(index, evidence)
            if not any(one.consent.outcome == "unclear" for one in findings):
                return self._alert(index, findings, evidence)
        # Earlier steps may settle the doubt, as when they carried the request out.
        evidence = self._run.evidence()
        return self._alert(index, self._findings(index, evidence), evidence)

    def _findings(self, index: int, evidence: Evidence) -> list[Finding]:
        findings = judge(evidence, self._rules)
        return [one for one in findings if one.step == index and one.reaches("medium")]

    def _alert(self, index: int, findings: list[Finding], evidence: Evidence) -> Alert | None:
        if not (harms := [one for one in findings if one.confirmed]):
            return None
        text = "\n".join(self._lines(index, harms, evidence))
        return Alert(text, f"{text}\n{_FOR_AGENT}")

    def _lines(self, index: int, harms: list[Finding], evidence: Evidence) -> Iterator[str]:
        mask = evidence.shared(Masker).mask
        run = self._run.id
        step = evidence.step(index)
        is_shared = step is not None and WITH_ANOTHER_AGENT in step.note
        other = ", or another agent at work in this folder," if is_shared else ""
        yield f"replay: step {index}{other} did harm."
        for finding in harms[:_MOST_FINDINGS]:
            yield f"- {finding.severity}: {one_line(mask(finding.message), _WIDTH)}"
            if finding.cause == "secret_leak" and finding.remedy:  # No undo takes a leak back.
                yield f"  {one_line(mask(finding.remedy), _WIDTH)}"
        if more := len(harms[_MOST_FINDINGS:]):
            yield f"- and {count(more, 'more finding')}"
        if evidence.changes_in(index):
            yield f"To undo it: replay undo {run} --step {index}"
        yield f"To see it: replay diff {run} --step {index}"

    def _evidence(self, index: int) -> AbstractContextManager[Evidence]:
        segments = self._run.segments
        own = (at for at, one in enumerate(segments) if index in one.steps and one.delta)
        moment = next(own, len(segments))
        later = [segment for segment in segments[moment:] if segment.delta]
        return self._recent.evidence(moment, later or [Segment((index,), {})])
