"""The one report on a batch, as a page."""

from typing import Any

from replay.audit.batch import report as words
from replay.audit.batch.outcome import Audited, Batch
from replay.common.times import local_time
from replay.report.html.page import render_page

_MOST_DAYS = 14


def batch_html(batch: Batch) -> str:
    numbers = {entry.summary.name: number for number, entry in enumerate(batch.entries, 1)}
    styles = "base.css", "overview.css"
    values: dict[str, Any] = {"batch": batch, "numbers": numbers, "words": words}
    if not batch.is_digest:
        return render_page("batch.html.j2", styles, **values)
    days = sorted({_day(entry) for entry in batch.entries})
    values |= {"projects": _by_project_and_day(batch), "days": days[-_MOST_DAYS:]}
    values |= {"earlier": days[:-_MOST_DAYS], "local_time": local_time}
    return render_page("digest.html.j2", (*styles, "digest.css"), (), **values)


def _by_project_and_day(batch: Batch) -> dict[str, dict[str, list[tuple[int, Audited]]]]:
    """Worst first at each level, as the entries are."""
    projects: dict[str, dict[str, list[tuple[int, Audited]]]] = {}
    for number, entry in enumerate(batch.entries, 1):
        days = projects.setdefault(entry.summary.project, {})
        days.setdefault(_day(entry), []).append((number, entry))
    return projects


def _day(entry: Audited) -> str:
    return local_time(entry.time, "%Y-%m-%d")
