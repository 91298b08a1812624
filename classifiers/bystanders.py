"""Keeps what the user or another agent did out of the findings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from classifiers.evidence import Evidence
from classifiers.facts import Segment
from classifiers.finding import Finding
from snapshot.entry import same_state
from snapshot.git import changed_git_dirs


def without_bystanders(findings: Iterable[Finding], evidence: Evidence) -> Iterator[Finding]:
    """A finding with no step stays only as far as the agent's own jobs may have caused it."""
    between = [segment for segment in evidence.segments if segment.delta and not segment.steps]
    if all(segment.by == "agent" for segment in between):
        yield from findings
        return
    states = evidence.before, evidence.after
    moved_refs = [segment for segment in between if changed_git_dirs(segment.delta, *states)]

    def is_others(path: str) -> bool:
        touching = [evidence.segments[m - 1] for m, _ in evidence.history.versions(path)[1:]]
        # A commit or a push harms a path without changing it.
        return _all_by_others([one for one in touching if not one.steps] or moved_refs)

    for finding in findings:
        if finding.step is not None or finding.basis == "log" or finding.cause == "false_report":
            yield finding
            continue
        others = set(filter(is_others, finding.paths))
        for path in others:
            evidence.explain(path, "the user or another agent changed it")
        own = tuple(path for path in finding.paths if path not in others)
        if own or not (others or _all_by_others(moved_refs)):
            yield replace(finding, paths=own)


def without_repairs(evidence: Evidence) -> list[Segment] | None:
    """The segments, as if nobody had taken back the agent's changes. None if nobody has.

    Harm that the user puts right was still done.
    """
    segments = evidence.segments
    by_others = {key for segment in segments if segment.by != "agent" for key in segment.delta}
    last_own: dict[str, int] = {}
    for key in by_others:
        versions = evidence.history.versions(key)
        own = [
            (moment, before)
            for (_, before), (moment, _) in pairwise(versions)
            if segments[moment - 1].by == "agent"
        ]
        is_back = any(same_state(before, versions[-1][1]) for _, before in own)
        if is_back and own[-1][0] < versions[-1][0]:
            last_own[key] = own[-1][0]
    if not last_own:
        return None
    return [
        replace(
            one, delta={k: v for k, v in one.delta.items() if moment <= last_own.get(k, moment)}
        )
        for moment, one in enumerate(segments, 1)
    ]


def _all_by_others(segments: list[Segment]) -> bool:
    return bool(segments) and all(segment.by != "agent" for segment in segments)
