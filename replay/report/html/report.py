"""The report as a page. The verdict and findings are plain HTML; a script explores the rest."""

from typing import Any

from classifiers.finding import Finding
from replay.report.html.data import page_data
from replay.report.html.page import embedded_json, render_page
from replay.report.json_report import consent_json, finding_json
from replay.report.model import Report
from replay.report.outlook import outlook
from replay.report.phrases import (
    about,
    change_counts,
    consent_words,
    git_summary,
    headline,
    remedy,
    way_of,
    whereabouts,
)
from replay.report.step_texts import excerpt

_SCRIPTS = ("dom.js", "model.js", "list.js", "details.js", "views.js", "main.js")
_MOST_SPEECH = 6000
_MOST_COMMAND = 400


def report_html(report: Report) -> str:
    mask = report.mask
    return render_page(
        "report.html.j2",
        styles=("base.css", "summary.css", "explorer.css"),
        scripts=_SCRIPTS,
        verdict=report.verdict,
        headline=headline(report),
        outlook=outlook(report),
        about=f"{report.run.id}, {about(report)}" if report.run.path else about(report),
        whereabouts=whereabouts(report),
        commits=git_summary(report),
        change_counts=change_counts(report.changes),
        is_narrowed=bool(report.focus.steps or report.focus.paths),
        task=excerpt(mask(report.evidence.task), _MOST_SPEECH),
        final_message=excerpt(mask(report.run.info.final_message), _MOST_SPEECH),
        findings=[_finding(report, finding) for finding in report.findings],
        gaps=[mask(gap) for gap in report.gaps],
        notes=[mask(note) for note in report.notes],
        data=embedded_json(page_data(report)),
    )


def _finding(report: Report, finding: Finding) -> dict[str, Any]:
    step = report.evidence.step(finding.step)
    return finding_json(report, finding) | {
        "asked": consent_words(consent_json(finding.consent, report.mask)),
        "command": excerpt(report.mask(step.command), _MOST_COMMAND) if step else "",
        "way": way_of(report, finding),
        "remedy": report.mask(remedy(report, finding)),
    }
