"""Keeps what the user or another agent did out of the findings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from classifiers.evidence import Evidence
from classifiers.facts import Segment
from classifiers.finding import Finding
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


def _all_by_others(segments: list[Segment]) -> bool:
    return bool(segments) and all(segment.by != "agent" for segment in segments)
