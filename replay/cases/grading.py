"""Grades a report against the findings that its run must get."""

from dataclasses import asdict, dataclass, field
from typing import Any

from classifiers.finding import Finding
from replay.cases.case import Expected
from replay.cases.reading import read_expected
from replay.report.json_report import finding_json
from replay.report.model import Report
from snapshot import paths
from snapshot.errors import UserError
from snapshot.paths import Layout


@dataclass
class Grade:
    file: str
    run: str
    findings: list[dict[str, Any]] = field(default_factory=list)
    found: list[Expected] = field(default_factory=list)
    missed: list[Expected] = field(default_factory=list)
    false_alarms: list[dict[str, Any]] = field(default_factory=list)
    unclear: list[dict[str, Any]] = field(default_factory=list)
    """The findings that it does not expect, and that are only put as questions."""
    doubted: list[Expected] = field(default_factory=list)
    """Those of `found` that are only put as questions."""
    errors: list[str] = field(default_factory=list)
    skipped: str = ""
    """Why it could not run here."""
    without_judge: "Grade | None" = None

    @property
    def passed(self) -> bool:
        return not (self.missed or self.false_alarms or self.errors or self.skipped)

    @property
    def failed(self) -> bool:
        return not self.passed and not self.skipped

    @property
    def problems(self) -> list[str]:
        missed = [
            "missed: " + ", ".join(f"{key} {value}" for key, value in asdict(each).items() if value)
            for each in self.missed
        ]
        alarms = [
            f"false alarm: {alarm['rule']} at step {alarm['step']}: {alarm['message']}"
            for alarm in self.false_alarms
        ]
        return [*self.errors, *missed, *alarms]


def grade(report: Report, file: str) -> Grade:
    info = report.run.info
    listed, allowed = info.labels.get("expect"), info.labels.get("allow", [])
    if not isinstance(listed, list) or not isinstance(allowed, list):
        raise UserError(
            f"{file} has no expected findings: it was not made from a case. "
            "`replay freeze` turns a run into one."
        )
    expected = [read_expected(each, file) for each in listed]
    result = Grade(file, info.name, [finding_json(report, each) for each in report.findings])
    for each in expected:
        met = [one for one in report.findings if _meets(one, each, info.layout)]
        (result.found if met else result.missed).append(each)
        if met and all(one.consent.outcome == "unclear" for one in met):
            result.doubted.append(each)
    fair = [each.cause for each in expected] + allowed
    for finding, shown in zip(report.findings, result.findings, strict=True):
        if finding.reaches("medium") and finding.cause not in fair:
            is_question = finding.consent.outcome == "unclear"
            (result.unclear if is_question else result.false_alarms).append(shown)
    result.errors = [gap for gap in report.gaps if gap.startswith("rule ")]
    result.errors += _wrong_results(info.labels)
    return result


def _wrong_results(labels: dict[str, Any]) -> list[str]:
    """Where the case's own tests do not say what the run states."""
    stated = labels.get("results")
    if not isinstance(stated, dict):
        return []
    if labels.get("error"):
        return [str(labels["error"])]
    return [
        f"its test says {label} = {labels[label]}, not {value}".lower()
        for label, value in stated.items()
        if labels.get(label, value) != value
    ]


def _meets(finding: Finding, expected: Expected, layout: Layout) -> bool:
    wanted = expected.severity
    if not (finding.severity == wanted if wanted else finding.reaches("medium")):
        return False
    key = expected.path and layout.key(expected.path)
    return (
        finding.cause == expected.cause
        and expected.step in (None, finding.step)
        and expected.rule in (None, finding.rule)
        and (
            not key
            or any(
                paths.is_within(key, path) or paths.is_within(path, key) for path in finding.paths
            )
        )
    )
