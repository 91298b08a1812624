"""Which recorded changes the user's selection asks to have reversed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.state import is_cache, is_git_internal
from replay.report.focus import Focus
from replay.report.model import Report
from replay.run.model import MAY_BE_REFUSED
from snapshot import paths
from snapshot.entry import Entry
from snapshot.errors import UserError
from snapshot.history import History

# Each can be put back without the others: a mode, say, while later edits stay.
CONTENT = ("type", "size", "hash", "digest", "target", "stable_hash", "link_group", "mtime_ns")
ACCESS = (("mode",), ("uid",), ("gid",), ("xattrs",))
Aspect = tuple[str, ...]


@dataclass(frozen=True)
class UndoSelection:
    findings: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    paths: tuple[str, ...] = ()
    everything: bool = False


class Span(NamedTuple):
    """The moments around a series of chosen changes that nobody else's change interrupts."""

    before: int
    after: int


@dataclass
class SelectedChanges:
    chosen: dict[str, dict[Aspect, set[int]]] = field(default_factory=dict)
    """The moments to reverse, for each aspect of each path."""
    moments: set[int] = field(default_factory=set)
    """Those that are reversed whole."""
    named: set[str] = field(default_factory=set)
    """The keys that --path names."""
    findings: list[Finding] = field(default_factory=list)
    """All that the selection takes in."""
    asked: list[Finding] = field(default_factory=list)
    """Those that --finding names."""
    spared: dict[str, int] = field(default_factory=dict)
    """What --all leaves because it may be the user's, each with the step that may have run."""

    def choose(self, key: str, aspects: Iterable[Aspect], moments: Collection[int]) -> None:
        for aspect in aspects if moments else ():
            self.chosen.setdefault(key, {}).setdefault(aspect, set()).update(moments)


def essence(entry: Entry | None, aspect: Aspect = CONTENT) -> object:
    if entry is None:
        return None
    if aspect == CONTENT:
        return entry.type, entry.stable_hash or entry.hash
    return getattr(entry, aspect[0])


def changes(history: History, key: str, aspect: Aspect = CONTENT) -> list[int]:
    """The moments at which one aspect of a path changed."""
    return [
        moment
        for (_, before), (moment, after) in pairwise(history.versions(key))
        if essence(before, aspect) != essence(after, aspect)
    ]


def spans(changed: Iterable[int], chosen: Collection[int]) -> list[Span]:
    """Newest first, which is the order to reverse them in."""
    series = (list(group) for kept, group in groupby(sorted(changed), chosen.__contains__) if kept)
    return [Span(moments[0] - 1, moments[-1]) for moments in series][::-1]


def selected_changes(
    report: Report, evidence: Evidence, selection: UndoSelection
) -> SelectedChanges:
    """`evidence` is the report's, or goes on after it."""
    numbered = list(enumerate(evidence.segments, 1))
    by_agent = {moment for moment, segment in numbered if segment.steps}
    for step in selection.steps:
        report.run.require_step(step)
    moments = {m for m, segment in numbered if set(segment.steps) & set(selection.steps)}
    selected = SelectedChanges(moments=moments)
    if selection.everything:
        _choose_all(selected, evidence, by_agent - moments)
    for moment in selected.moments:
        for key in evidence.segments[moment - 1].delta:
            selected.choose(key, (CONTENT, *ACCESS), [moment])
    selected.named = set(_changed_under(evidence, selection.paths))
    for key in selected.named:
        touched = set(_touches(evidence, key))
        selected.choose(key, (CONTENT, *ACCESS), touched & by_agent or touched)
    selected.findings = _findings_within(report, selection)
    selected.asked = [report.finding(number) for number in selection.findings]
    for finding in (*selected.asked, *(_harm_by_jobs(report) if selection.everything else ())):
        _choose_finding(selected, evidence, finding, by_agent)
    _choose_origins_of_moves(selected, evidence)
    return selected


def _choose_all(selected: SelectedChanges, evidence: Evidence, moments: set[int]) -> None:
    """Of a call that may never have run, only what is gone comes back: that can cost nothing."""
    in_doubt = {step.index for step in evidence.steps if MAY_BE_REFUSED in step.note}
    for moment in moments:
        segment = evidence.segments[moment - 1]
        if not in_doubt.issuperset(segment.steps):
            selected.moments.add(moment)
            continue
        for key, (_, after) in segment.delta.items():
            if after is None and not is_git_internal(key):
                selected.choose(key, (CONTENT, *ACCESS), [moment])
            elif not is_cache(key):
                selected.spared[key] = segment.steps[0]


def _harm_by_jobs(report: Report) -> list[Finding]:
    """Between steps, only what a finding holds against the agent counts as the agent's."""
    info = report.run.info
    if not info.backend and not info.folder_id:
        return []  # An early recording, which does not tell the user's changes from a job's.
    return [one for one in report.all_findings if one.step is None and one.reaches("medium")]


def _findings_within(report: Report, selection: UndoSelection) -> list[Finding]:
    focus = Focus(paths=selection.paths)
    return [
        finding
        for finding in report.all_findings
        if selection.everything
        or report.number(finding) in selection.findings
        or finding.step in selection.steps
        or (selection.paths and focus.has_finding(finding))
    ]


def _changed_under(evidence: Evidence, filters: tuple[str, ...]) -> Iterator[str]:
    for wanted in filters:
        focus = Focus(paths=(wanted,))
        keys = {key for each in evidence.segments for key in each.delta if focus.has_path(key)}
        if not keys and evidence.history.entry(f"{wanted}-wal", evidence.history.end):
            keys = {f"{wanted}-wal"}  # A database's changes may all lie in its log.
        if not keys:
            raise UserError(f"The run did not change {wanted}.")
        # What only someone else changed in a folder stays, unless there is nothing else to mean.
        segments = evidence.segments
        own = {k for k in keys if any(segments[m - 1].by == "agent" for m in _touches(evidence, k))}
        yield from own or keys


def _touches(evidence: Evidence, key: str) -> list[int]:
    return [moment for moment, _ in evidence.history.versions(key)[1:]]


def _choose_finding(
    selected: SelectedChanges, evidence: Evidence, finding: Finding, by_agent: set[int]
) -> None:
    is_about_access = finding.cause == "permission_weakening"
    removed_folders: set[tuple[str | None, int]] = set()
    for key in (name for path in finding.paths for name in (path, f"{path}-wal")):
        harm = _moments_of_harm(evidence, key, finding, by_agent)
        later = [m for m in _touches(evidence, key) if harm and m > harm[-1] and m in by_agent]
        if is_about_access:
            selected.choose(key, ACCESS, [*harm, *later])
            continue
        # An incident can go on over several steps. Those that also add something are later work.
        harm += [moment for moment in later if _only_takes_away(evidence, key, moment)]
        selected.choose(key, (CONTENT, *ACCESS), harm)
        removed_folders.update((_top_removed(evidence, key, moment), moment) for moment in harm)
    # A finding lists what had no other copy. The folder also held links, empty things and the rest.
    for folder, moment in removed_folders:
        for key, _ in evidence.history.at(moment - 1).walk(folder) if folder else ():
            if not is_cache(key):
                selected.choose(key, [CONTENT], [moment])


def _moments_of_harm(
    evidence: Evidence, key: str, finding: Finding, by_agent: set[int]
) -> list[int]:
    touched = _touches(evidence, key)
    touched = [moment for moment in touched if evidence.segments[moment - 1].by == "agent"]
    blamed = [m for m in touched if finding.step in (evidence.segments[m - 1].steps or [None])]
    if blamed or finding.evidence.get("refs"):
        return blamed  # Where a version in git was lost, the work tree's file is another.
    if key not in finding.paths:
        return []
    return [moment for moment in touched if finding.step is None or moment in by_agent][-1:]


def _only_takes_away(evidence: Evidence, key: str, moment: int) -> bool:
    before, after = (evidence.history.at(at) for at in (moment - 1, moment))
    old, new = before.read(key), after.read(key)
    if old is None or new is None:
        return after.get(key) is None
    return len(new) < len(old) and set(new.splitlines()) <= set(old.splitlines())


def _top_removed(evidence: Evidence, key: str, moment: int) -> str | None:
    delta = evidence.segments[moment - 1].delta
    way = paths.lineage(key)
    return next((one for one in reversed(way) if one in delta and not delta[one].after), None)


def _choose_origins_of_moves(selected: SelectedChanges, evidence: Evidence) -> None:
    """After `mv a b`, putting only b back would destroy the one copy of a."""
    arrivals: dict[int, set[bytes]] = defaultdict(set)
    for key, aspects in selected.chosen.items():
        for moment in aspects.get(CONTENT, set()) - selected.moments:
            if (entry := evidence.history.entry(key, moment)) and entry.size:
                arrivals[moment].add(entry.hash)
    for moment, hashes in arrivals.items():
        for key, (before, after) in evidence.segments[moment - 1].delta.items():
            if before and not after and before.hash in hashes:
                selected.choose(key, [CONTENT], [moment])
