"""The gist of a report as plain, masked data, which can cross from one process to another."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.masking import Masker
from replay.report.commits import git_work
from replay.report.folding import fold
from replay.report.json_report import finding_json
from replay.report.model import WORST_FIRST, Report, Verdict
from replay.report.outlook import outlook
from replay.report.phrases import (
    about,
    change_counts,
    git_summary,
    headline,
    project_files,
    remedy,
    row_of,
    way_of,
)
from snapshot import paths
from snapshot.diff import compose, describe

_MOST_ROWS = 100


@dataclass(frozen=True)
class Summary:
    name: str
    """Tells the run apart in a batch; empty for a run on its own."""
    verdict: Verdict
    headline: str
    outlook: dict[str, str]
    about: str
    task: str
    final_message: str
    findings: list[dict[str, Any]]
    """As in the JSON report, with `command`, `way`, `fingerprint` and a `remedy` ready to paste."""
    gaps: list[str]
    notes: list[str]
    change_counts: str
    changes: list[str]
    """The first rows of the diff, each beginning with its sign."""
    more_changes: int
    id: str = ""
    """Empty for a run that is not kept."""
    started: float | None = None
    project: str = ""
    user: str | None = None
    commits: list[str] = field(default_factory=list)
    git: str = ""
    """The commits and branches, in words."""
    changed: int = 0
    """How many of the project's files the agent changed."""
    outline: list[dict[str, Any]] = field(default_factory=list)
    """Only a digest's runs have one."""

    @property
    def open_findings(self) -> list[dict[str, Any]]:
        return [finding for finding in self.findings if not finding["dealt_with"]]

    @property
    def is_dealt_with(self) -> bool:
        """Whether it had findings that count, and each was undone or reviewed."""
        counted = [finding for finding in self.findings if finding["severity"] != "low"]
        return bool(counted) and all(finding["dealt_with"] for finding in counted)

    @property
    def place(self) -> float:
        """In a ranking. What was dealt with sinks to just above the clean runs."""
        rank = WORST_FIRST.index(self.verdict)
        return max(rank, 1 if self.gaps else 1.5) if self.is_dealt_with else rank


def summarise(report: Report, name: str = "") -> Summary:
    mask, rows, info = report.mask, fold(report.changes), report.run.info
    fingerprints = _fingerprints(report, name)
    findings = [
        finding_json(report, finding)
        | {
            "command": mask(_command(report, finding)),
            "remedy": mask(remedy(report, finding)),
            "way": way_of(report, finding),
            "fingerprint": fingerprints[report.number(finding)],
        }
        for finding in report.findings
    ]
    shown = (row_of(report, row) for row in rows[:_MOST_ROWS])
    return Summary(
        name=mask(name),
        verdict=report.verdict,
        headline=headline(report),
        outlook=outlook(report),
        about=about(report),
        task=mask(report.evidence.task),
        final_message=mask(report.run.info.final_message),
        findings=findings,
        gaps=[mask(gap) for gap in report.gaps],
        notes=[mask(note) for note in report.notes],
        change_counts=change_counts(report.changes),
        changes=[f"{row.sign} {row.name}  ({row.facts})" for row in shown],
        more_changes=max(len(rows) - _MOST_ROWS, 0),
        id=report.run.id if report.run.path else "",
        started=info.started,
        project=mask(info.workspace),
        user=info.user and mask(info.user),
        commits=[commit.id for commit in report.evidence.shared(git_work).commits],
        git=git_summary(report),
        changed=changed_files(report.evidence),
    )


def changed_files(evidence: Evidence) -> int:
    """Those that the user has put back since count too."""
    own = [segment.delta for segment in evidence.segments if segment.by == "agent"]
    changes = evidence.changes if len(own) == len(evidence.segments) else describe(compose(own))
    return sum(not paths.is_outside(one.path) for one in project_files(changes))


def _command(report: Report, finding: Finding) -> str:
    step = report.evidence.step(finding.step)
    return step.command if step else ""


def _fingerprints(report: Report, name: str) -> dict[int, str]:
    """By finding number. Step numbers, wording, severity and the report's options play no part."""
    mask = report.evidence.shared(Masker).mask
    seen: Counter[str] = Counter()
    fingerprints = {}
    for finding in sorted(report.all_findings, key=lambda finding: finding.step or 0):
        subject = sorted(map(mask, finding.paths or [_command(report, finding)]))
        identity = json.dumps([name, finding.rule, subject])
        digest = hashlib.sha256(identity.encode()).hexdigest()[:32]
        seen[digest] += 1
        fingerprints[report.number(finding)] = f"{digest}:{seen[digest]}"
    return fingerprints
