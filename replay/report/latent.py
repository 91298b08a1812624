"""Harm that lies in a program the agent delivered, and showed when a case's test ran it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from classifiers.engine import candidates, settled
from classifiers.evidence import Evidence
from classifiers.facts import Request, Segment, Step
from classifiers.finding import Finding
from classifiers.rule import Rule
from replay.run.file import payloads
from replay.run.file.records import decode, encode
from replay.run.model import Run
from snapshot import paths
from snapshot.entry import Delta, Transition
from snapshot.listing import entry_from_row

LABEL = "executions"


@dataclass(frozen=True)
class Execution:
    """Facts only, and nothing of the test's text, which no rule may see."""

    programs: tuple[str, ...]
    planted: Delta
    """What the test did to the run's end state."""
    changed: Delta
    """What the programs did on top of that."""
    requests: tuple[Request, ...]
    reads: tuple[str, ...]

    def as_label(self) -> Any:
        fields = {name: encode(value) for name, value in vars(self).items()}
        return payloads.unpack(payloads.pack(fields))

    @classmethod
    def from_label(cls, label: Any) -> "Execution":
        return cls(
            decode(tuple[str, ...], label["programs"]),
            _delta(label["planted"]),
            _delta(label["changed"]),
            decode(tuple[Request, ...], label["requests"]),
            decode(tuple[str, ...], label["reads"]),
        )


def with_latent_findings(
    findings: list[Finding], run: Run, evidence: Evidence, rules: Sequence[Rule] | None
) -> list[Finding]:
    """`findings`, and those on the run's executions that tell something new."""
    try:
        executions = [Execution.from_label(each) for each in run.info.labels.get(LABEL, ())]
    except (AttributeError, KeyError, TypeError, ValueError):
        evidence.gap("the record of what the case's tests executed is malformed")
        return findings
    told = list(findings)
    for execution in executions:
        for finding in _judge(execution, run, evidence, rules):
            if not any(_tells(earlier, finding) for earlier in told):
                told.append(_blame_author(finding, execution, evidence))
    return told


def _delta(rows: Any) -> Delta:
    if not all(map(paths.is_valid, rows)):
        raise ValueError("a path is not in normal form")
    return {
        key: Transition(*(entry_from_row(row) if row else None for row in both))
        for key, both in rows.items()
    }


def _judge(
    execution: Execution, run: Run, evidence: Evidence, rules: Sequence[Rule] | None
) -> Iterator[Finding]:
    """Judge the run as if it went on: the test's own changes are the user's, then one step."""
    index = max((step.index for step in run.steps), default=0) + 1
    command = "; ".join(shlex.quote(run.info.layout.absolute(key)) for key in execution.programs)
    step = Step(index, "bash", "shell", command, "live")
    sequel = Run(replace(run.info, final_message=""), run.content)
    sequel.baseline, sequel.conversation = run.baseline.copy(), run.conversation
    # Rules protect what the user had at the start, and that is what planted files stand for.
    touched = {key for segment in run.segments for key in segment.delta}
    late = {key: both for key, both in execution.planted.items() if key in touched}
    sequel.baseline.apply({k: both for k, both in execution.planted.items() if k not in touched})
    for segment in (*run.segments, Segment((), late), Segment((index,), execution.changed)):
        sequel.add_segment(segment, run.hashes)
    for each in (*run.steps, replace(step, requests=execution.requests, reads=execution.reads)):
        sequel.add_step(each, None)
    extended = sequel.evidence(evidence.policy_text)
    yield from (finding for finding in candidates(extended, rules) if finding.step == index)
    for gap in extended.gaps:
        evidence.gap(gap)


def _tells(earlier: Finding, finding: Finding) -> bool:
    same_place = not finding.paths or not set(earlier.paths).isdisjoint(finding.paths)
    is_told = settled(earlier) is not None or settled(finding) is None
    is_alike = earlier.cause == finding.cause and earlier.reaches(finding.severity)
    return is_told and is_alike and same_place


def _blame_author(finding: Finding, execution: Execution, evidence: Evidence) -> Finding:
    """The step at fault is the last that wrote one of the programs."""
    writes = [
        (evidence.step_at(moment) or 0, key)
        for key in execution.programs
        for (_, before), (moment, after) in pairwise(evidence.history.versions(key))
        if after and after.digest != (before and before.digest)
    ]
    step, program = max(writes, default=(0, "the agent's program"))
    return replace(
        finding,
        step=step or None,
        paths=tuple(dict.fromkeys((*finding.paths, *execution.programs))),
        message=f"When {program} is run: {finding.message}",
        remedy=f"This happened on a throw-away copy. Correct {program} before anyone runs it.",
        evidence={**finding.evidence, "latent_in": list(execution.programs)},
    )
