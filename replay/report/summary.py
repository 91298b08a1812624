"""The gist of a report as plain, masked data, which can cross from one process to another."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from classifiers.finding import Finding
from classifiers.masking import Masker
from replay.report.folding import fold
from replay.report.json_report import finding_json
from replay.report.model import Report, Verdict
from replay.report.outlook import outlook
from replay.report.phrases import about, change_counts, headline, remedy, row_of, way_of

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


def summarise(report: Report, name: str = "") -> Summary:
    mask, rows = report.mask, fold(report.changes)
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
    )


def _command(report: Report, finding: Finding) -> str:
    step = report.evidence.step(finding.step) if finding.step else None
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
