"""The one report on a batch, as a page."""

from replay.audit.batch import report as words
from replay.audit.batch.outcome import Batch
from replay.report.html.page import render_page


def batch_html(batch: Batch) -> str:
    numbers = {entry.summary.name: number for number, entry in enumerate(batch.entries, 1)}
    styles = "base.css", "overview.css"
    return render_page("batch.html.j2", styles, batch=batch, numbers=numbers, words=words)
