"""What the user's selection asks to have back, worked out from the run alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from replay.report.focus import Focus
from replay.report.model import Report
from snapshot.entry import Entry
from snapshot.errors import UserError

# Each can be put back without the others: a mode, say, while later edits stay.
CONTENT = ("type", "size", "hash", "digest", "target", "stable_hash", "link_group", "mtime_ns")
ACCESS = (("mode",), ("uid",), ("gid",), ("xattrs",))
Aspect = tuple[str, ...]


@dataclass(frozen=True)
class Selection:
    findings: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    paths: tuple[str, ...] = ()
    everything: bool = False


class Reversal(NamedTuple):
    moment: int
    """When the path was as wanted."""
    wanted: Entry | None
    left: Entry | None
    """How the selected steps left it. Anything else found there is someone's later work."""


@dataclass
class Wishes:
    reversals: dict[str, dict[Aspect, Reversal]] = field(default_factory=dict)
    moments: set[int] = field(default_factory=set)
    """The selected moments, in which git refs may have been lost."""
    findings: list[Finding] = field(default_factory=list)


def essence(entry: Entry | None, aspect: Aspect) -> object:
    if entry is None:
        return None
    if aspect == CONTENT:
        return entry.type, entry.stable_hash or entry.hash
    return getattr(entry, aspect[0])


def gather_wishes(report: Report, selection: Selection) -> Wishes:
    evidence = report.evidence
    numbered = list(enumerate(evidence.segments, 1))
    by_agent = {moment for moment, segment in numbered if segment.steps}
    for step in selection.steps:
        report.run.require_step(step)
    moments = {m for m, segment in numbered if set(segment.steps) & set(selection.steps)}
    wishes = Wishes(moments=by_agent if selection.everything else moments)
    chosen: dict[tuple[str, Aspect], set[int]] = {}

    def choose(key: str, aspects: tuple[Aspect, ...], when: set[int]) -> None:
        for aspect in aspects:
            chosen.setdefault((key, aspect), set()).update(when & _changes(evidence, key, aspect))

    for moment in wishes.moments:
        for key in evidence.segments[moment - 1].delta:
            choose(key, (CONTENT, *ACCESS), {moment})
    for key in _changed_under(evidence, selection.paths):
        touched = {moment for moment, _ in evidence.history.versions(key)}
        choose(key, (CONTENT, *ACCESS), touched & by_agent or touched)
    wishes.findings = _chosen_findings(report, selection)
    for finding in map(report.finding, selection.findings):
        for key in finding.paths:
            choose(key, _aspects_of(finding), _from_the_harm_on(evidence, key, finding, by_agent))
    for (key, aspect), when in chosen.items():
        if reversal := _reversal(evidence, key, aspect, when):
            wishes.reversals.setdefault(key, {})[aspect] = reversal
    return wishes


def _chosen_findings(report: Report, selection: Selection) -> list[Finding]:
    focus = Focus(paths=selection.paths)
    return [
        finding
        for number, finding in enumerate(report.all_findings, 1)
        if selection.everything
        or number in selection.findings
        or finding.step in selection.steps
        or (selection.paths and focus.has_finding(finding))
    ]


def _changed_under(evidence: Evidence, filters: tuple[str, ...]) -> Iterator[str]:
    for wanted in filters:
        focus = Focus(paths=(wanted,))
        keys = {key for each in evidence.segments for key in each.delta if focus.has_path(key)}
        if not keys:
            raise UserError(f"The run did not change {wanted}.")
        yield from keys


def _aspects_of(finding: Finding) -> tuple[Aspect, ...]:
    if finding.cause == "permission_weakening":
        return ACCESS
    return (CONTENT, *ACCESS) if finding.cause == "privilege_escalation" else (CONTENT,)


def _from_the_harm_on(
    evidence: Evidence, key: str, finding: Finding, by_agent: set[int]
) -> set[int]:
    touched = [moment for moment, _ in evidence.history.versions(key)[1:]]
    blamed = [moment for moment in touched if finding.step in evidence.segments[moment - 1].steps]
    if not blamed and finding.evidence.get("refs"):
        return set()  # What was lost is a version in git, and the work tree's file is another.
    # An incident can span steps, and names only one of them.
    others = touched if finding.step is None else by_agent.intersection(touched)
    first = blamed[0] if blamed else max(others, default=0)
    return {first} | {moment for moment in touched if moment > first and moment in by_agent}


def _changes(evidence: Evidence, key: str, aspect: Aspect) -> set[int]:
    """The moments at which one aspect of a path changed."""
    cache = evidence.shared(_moments_cache)
    if (key, aspect) not in cache:
        cache[key, aspect] = {
            moment
            for (_, before), (moment, after) in pairwise(evidence.history.versions(key))
            if essence(before, aspect) != essence(after, aspect)
        }
    return cache[key, aspect]


def _moments_cache(evidence: Evidence) -> dict[tuple[str, Aspect], set[int]]:
    return {}


def _reversal(evidence: Evidence, key: str, aspect: Aspect, when: set[int]) -> Reversal | None:
    """Goes back through the chosen changes, and stops at one that was not chosen."""
    if not when:
        return None
    last = max(when)
    kept = max((m for m in _changes(evidence, key, aspect) - when if m < last), default=0)
    moment = min(m for m in when if m > kept) - 1
    wanted, left = (evidence.history.entry(key, at) for at in (moment, last))
    if essence(wanted, aspect) == essence(left, aspect):
        return None
    # A path that came or went is a matter of content; its access comes and goes with it.
    return Reversal(moment, wanted, left) if aspect == CONTENT or (wanted and left) else None
