"""Judges one step as soon as it has ended, at the cost of what that step changed."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from classifiers.engine import judge
from classifiers.evidence import Evidence
from classifiers.facts import Segment
from classifiers.finding import Finding
from classifiers.masking import Masker
from classifiers.registry import load_rules
from replay.common.wording import count, one_line
from replay.record.recording import WITH_ANOTHER_AGENT
from replay.run.model import Run
from snapshot import paths
from snapshot.diff import compose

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
        self._state = run.baseline.copy()
        self._applied = 0
        self._watched = 0

    def about(self, index: int) -> Alert | None:
        with self._evidence(index) as evidence:
            harms = [
                finding
                for finding in judge(evidence, self._rules)
                if finding.step == index and finding.confirmed and finding.reaches("medium")
            ]
            if not harms:
                return None
            text = "\n".join(self._lines(index, harms, evidence))
        return Alert(text, f"{text}\n{_FOR_AGENT}")

    def _lines(self, index: int, harms: list[Finding], evidence: Evidence) -> Iterator[str]:
        mask = evidence.shared(Masker).mask
        run = one_line(shlex.quote(str(self._run.path)))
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

    @contextmanager
    def _evidence(self, index: int) -> Iterator[Evidence]:
        """The state before the step stands for the baseline.

        Only the paths that the step changed keep their history, so that the rules can tell the
        user's files from those that the agent made itself.
        """
        run = self._run
        own = [at for at, one in enumerate(run.segments) if index in one.steps and one.delta]
        self._advance(own[0] if own else len(run.segments))
        keys = {key for at in own for key in run.segments[at].delta}
        earlier = [
            replace(segment, delta={key: segment.delta[key] for key in shared})
            for segment in run.segments[: self._applied]
            if (shared := segment.delta.keys() & keys)
        ]
        later = [segment for segment in run.segments[self._applied :] if segment.delta]
        segments = [*earlier, *(later if own else [Segment((index,), {})])]
        involved = {one for segment in segments for one in segment.steps}
        history = compose(segment.delta for segment in earlier)
        for key, (before, _) in history.items():
            self._state.set(key, before)
        try:
            yield Evidence(
                layout=run.info.layout,
                baseline=self._state,
                segments=segments,
                content=run.content,
                steps=[step for step in run.steps if step.index in involved],
                conversation=run.conversation,
                owner=(run.info.uid, run.info.gid),
                environment=run.info.environment,
            )
        finally:
            self._state.apply(history)

    def _advance(self, moment: int) -> None:
        """Bring the state to `moment`. Overlapping steps end out of order, so it may go back."""
        run = self._run
        outside = [folder for folder in run.baseline.folders() if paths.is_outside(folder)]
        watched = sum(len(run.baseline.names(folder)) for folder in outside)
        if watched != self._watched or moment < self._applied:
            self._state, self._applied, self._watched = run.baseline.copy(), 0, watched
        for segment in run.segments[self._applied : moment]:
            self._state.apply(segment.delta)
        self._applied = moment
