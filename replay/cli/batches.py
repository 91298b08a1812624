"""Carries out a batch for `replay run`, and prints its one report."""

from typing import TYPE_CHECKING

from replay.audit.batch.outcome import Batch
from replay.audit.batch.page import batch_html
from replay.audit.batch.report import (
    batch_json,
    batch_text,
    describe_unreadable,
    secret_lines,
    summaries,
)
from replay.cli.reporting import Reporter
from replay.cli.terminal import emit_document, emit_json, page, progress
from replay.parallel import Workers
from replay.report.markdown import markdown_comment
from replay.report.sarif import sarif_log

if TYPE_CHECKING:
    from replay.audit.batch.audit import BatchRequest


def run_batch(request: "BatchRequest", workers: Workers, reporter: Reporter) -> int:
    from replay.audit.batch.audit import audit  # A digest needs no sandbox.

    with progress("Replaying") as advance:
        batch = audit(request, workers, advance, reporter.inquiry)
    present_batch(batch, reporter)
    return batch.exit_status


def present_batch(batch: Batch, reporter: Reporter) -> None:
    failures = [describe_unreadable(log) for log in batch.unreadable]
    match reporter.form:
        case "json":
            emit_json(batch_json(batch))
        case "sarif":
            emit_json(sarif_log(summaries(batch), reporter.rules, failures))
        case "markdown":
            notes = batch.notes if batch.is_digest else []
            comment = markdown_comment(summaries(batch), failures, secret_lines(batch), notes)
            emit_document(comment.encode())
        case "html":
            emit_document(batch_html(batch).encode())
        case _:
            page(batch_text(batch))
