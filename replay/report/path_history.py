"""Each time that some paths changed, and the steps that did it."""

from collections.abc import Iterator
from typing import NamedTuple

from classifiers.facts import Step
from replay.report.focus import Focus
from replay.report.model import Report
from snapshot.diff import Change


class PathEvent(NamedTuple):
    steps: list[Step]
    """Empty between steps, and several where they overlapped."""
    changes: list[Change]


def segments_in(report: Report, focus: Focus) -> range:
    evidence = report.evidence
    if not focus.steps:
        return range(len(evidence.segments))
    first, last = evidence.state_before(focus.steps[0]), evidence.state_after(focus.steps[-1])
    return range(first.moment, last.moment)


def path_history(report: Report, focus: Focus) -> Iterator[PathEvent]:
    """Oldest first. It has also what a later step took back, which the net diff lacks."""
    evidence = report.evidence
    for moment in segments_in(report, focus):
        if changes := focus.select(evidence.changes_between(moment, moment + 1)):
            steps = map(evidence.step, evidence.segments[moment].steps)
            yield PathEvent([step for step in steps if step], changes)
