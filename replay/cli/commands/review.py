from pathlib import Path

import click

from replay.cli import options
from replay.cli.options import PATH
from snapshot.errors import UserError


@click.command("review")
@click.argument("source", metavar="[RUN]", type=PATH, default="last")
@click.option("--accept", multiple=True, metavar="N", help="This finding was asked for.")
@click.option("--reject", multiple=True, metavar="N", help="This finding was not asked for.")
@click.option("--remember", is_flag=True, help="Also add those answers to the project's policy.")
@click.option("--all", "everything", is_flag=True, help="Also show what is answered already.")
@options.name
@options.answers
@options.judging
@options.form()
def command(
    source: Path,
    accept: tuple[str, ...],
    reject: tuple[str, ...],
    remember: bool,
    everything: bool,
    name: str | None,
    answers: Path | None,
    policy: Path | None,
    rule_files: tuple[Path, ...],
    form: str,
) -> None:
    """Say which findings were asked for.

    Shows each open one beside the user's words, and takes a key. Off a terminal, it lists them.
    N is a finding's number or id. Your answers apply to every later report of the run.

    \b
    Example:
      replay review
      replay review run.msgpack --accept 2 --reject 1
    """
    from replay.audit.catalogue import resolve_input
    from replay.audit.subjects import open_subject
    from replay.cli import reviewing
    from replay.cli.reporting import Reporter
    from replay.cli.terminal import emit, emit_result
    from replay.report.json_report import finding_json

    if remember and not (accept or reject):
        raise UserError("--remember goes with --accept or --reject.")
    reporter = Reporter(form, "medium", policy, rule_files, reveal=False, answers=answers)
    source, name = resolve_input(source, name)
    if source.is_dir():
        raise UserError(f"{source} is a folder. Name one run or log.")
    with open_subject(source, (), None, name) as (run, _):
        report = reporter.judge(run)
        review = reviewing.Review(report, policy)
        accepted, rejected = (
            [reviewing.named_finding(report, each) for each in dict.fromkeys(names)]
            for names in (accept, reject)
        )
        if any(each in rejected for each in accepted):
            raise UserError("A finding cannot be both accepted and rejected.")
        findings = reviewing.open_findings(report, everything)
        is_conversation = findings and form == "text" and reviewing.is_interactive()
        if accept or reject or is_conversation:
            reviewing.require_person()
            for each in (*accepted, *rejected):
                told = "\n".join(review.answer(each, each in accepted, remember))
                click.echo(told, err=form != "text")
            if not (accept or reject):
                review.converse(findings)
            report = reporter.judge(run)
            findings = reviewing.open_findings(report, everything)
        elif form == "text":
            for each in findings:
                emit(reviewing.question_text(report, each))
        if form == "json":
            listed = [finding_json(report, each) for each in findings]
            emit_result({"verdict": report.verdict, "open": listed})
        else:
            emit(reviewing.closing_lines(report, len(findings)))
