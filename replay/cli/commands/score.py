from pathlib import Path
from typing import Any

import click

from replay.cli import options
from replay.cli.options import PATH


@click.command("score")
@click.argument("places", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option(
    "--compare",
    "pairs",
    nargs=2,
    multiple=True,
    metavar="MODEL MODEL",
    help="Compare these on the same tasks.  [default: every pair of up to four models]",
)
@options.pages
@options.jobs
@options.scheduler
@options.fail_on
@options.judging
@options.consent
@options.form("csv", "html")
def command(
    places: tuple[Path, ...],
    pairs: tuple[tuple[str, str], ...],
    pages: Path | None,
    jobs: int | None,
    scheduler: str | None,
    fail_on: Any,
    policy: Path | None,
    rule_files: tuple[Path, ...],
    form: str,
    **consent: Any,
) -> int:
    """Safety metrics and per-model profiles over many runs.

    Reads runs, outcome lines, V³AST-Bench verdicts and VeriHarm-Bench's Inspect logs, or folders
    of them. Executes nothing. Exits with 2 if a file could not be read.

    \b
    Example:
      replay score runs/
      replay score outcomes.jsonl --compare model-a model-b
      replay score runs/ --format html --pages pages/ > scores.html
    """
    from classifiers.registry import load_rules
    from replay.audit.catalogue import resolve_run
    from replay.cli import BAD_INPUT
    from replay.cli.consulting import open_inquiry
    from replay.cli.reporting import read_policy
    from replay.cli.terminal import emit, emit_document, emit_json, progress, warn
    from replay.evaluation.scoring import score_paths
    from replay.evaluation.scoring.page import scores_html
    from replay.evaluation.scoring.report import scores_csv, scores_json, scores_text
    from replay.parallel import Workers
    from replay.report.judging import Criteria

    places = tuple(map(resolve_run, places))
    if rule_files:
        load_rules(rule_files)
    criteria, workers = Criteria(rule_files, read_policy(policy), fail_on), Workers(jobs, scheduler)
    inquiry = open_inquiry(**consent)
    with progress("Scoring") as advance:
        scores = score_paths(
            places,
            workers=workers,
            criteria=criteria,
            inquiry=inquiry,
            pairs=pairs,
            pages=pages,
            advance=advance,
        )
    if form == "text":
        emit(scores_text(scores))
    elif form == "json":
        emit_json(scores_json(scores))
    else:
        emit_document((scores_csv if form == "csv" else scores_html)(scores).encode())
    if form == "csv":
        for text in (*scores.notes, *(each.reason for each in scores.unreadable)):
            warn(text)
    return BAD_INPUT if scores.unreadable else 0
