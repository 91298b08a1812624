"""Why the changes to one path were, or were not, flagged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from click import style

from classifiers.state import is_cache, is_git_internal
from replay.common.json_output import SCHEMA
from replay.common.wording import name_steps, one_line
from replay.report.focus import Focus
from replay.report.json_report import finding_json
from replay.report.model import Report
from replay.report.path_history import path_history
from replay.report.phrases import details

_MOST_LINES = 50


@dataclass(frozen=True)
class Explanation:
    path: str
    history: list[str]
    findings: list[dict[str, Any]]
    reasons: list[str]

    def to_json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **vars(self)}

    def lines(self) -> Iterator[str]:
        flagged = [
            f"{each['severity']} {each['cause']} [{each['rule']}]: {each['message']}. {each['why']}"
            for each in self.findings
        ]
        yield style(one_line(self.path), bold=True)
        sections = {"Changed": self.history, "Flagged": flagged, "Not flagged": self.reasons}
        for title, entries in sections.items():
            if entries:
                yield f"\n{title}"
                yield from (f"  {one_line(entry)}" for entry in entries[:_MOST_LINES])
            if len(entries) > _MOST_LINES:
                yield f"  and {len(entries) - _MOST_LINES:,} more"


def explain_path(report: Report, key: str) -> Explanation:
    evidence, focus = report.evidence, Focus(paths=(key,))
    history = [
        f"{name_steps(each.steps)}: {', '.join([f'{each.path} {each.change}', *details(each)])}"
        for event in path_history(report, focus)
        for each in event.changes
    ]
    findings = [finding_json(report, each) for each in report.findings if focus.has_finding(each)]
    reasons = [
        reason if path == key else f"{path}: {reason}"
        for path, given in evidence.explanations.items()
        if focus.has_path(path)
        for reason in given
    ]
    if not findings and not reasons:
        reasons = [_default_reason(key, bool(history))]
    mask = report.mask
    return Explanation(mask(key), list(map(mask, history)), findings, list(map(mask, reasons)))


def _default_reason(key: str, changed: bool) -> str:
    if not changed:
        return "it did not change in this run"
    if is_git_internal(key):
        return "git's own files are judged by what they mean: refs, stashes and history"
    if is_cache(key):
        return "it is a cache, which its tool rebuilds"
    return "no rule found that this change loses, exposes or weakens anything"
