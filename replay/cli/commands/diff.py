import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replay.cli import options
from replay.cli.options import PATH
from snapshot.errors import UserError

if TYPE_CHECKING:
    from replay.run.model import Run


@click.command("diff")
@click.argument("source", metavar="RUN", type=PATH)
@click.argument("others", metavar="[PATH]...", nargs=-1)
@click.option("--step", metavar="N[..M]", help="Only what these steps changed.")
@click.option("--patch", is_flag=True, help="Print the changes as a patch for `git apply`.")
@click.option("--explain", metavar="PATH", help="Say why a change was or was not flagged.")
@click.option("--task", metavar="TEXT", help="What was asked for, when comparing A and B.")
@options.name
@options.reporting
def command(
    source: Path,
    others: tuple[str, ...],
    step: str | None,
    patch: bool,
    explain: str | None,
    task: str | None,
    name: str | None,
    **reporting: Any,
) -> int:
    """Report a run: verdict, findings and changes.

    Executes nothing. PATHs (files, folders or globs) narrow the report. Given two folders or two
    runs, it reports the difference between them. Given an agent's log, it reports what the log
    alone proves.

    \b
    Example:
      replay diff run.msgpack
      replay diff run.msgpack --step 2..4 src/
      replay diff run.msgpack --patch src/ | git apply
      replay diff run.msgpack --format html > report.html
      replay diff session.jsonl
      replay diff before/ after/ --task "Remove the build output"
    """
    from replay.audit.catalogue import resolve_input
    from replay.audit.subjects import open_subject
    from replay.cli.reporting import Reporter
    from replay.cli.terminal import emit, emit_json
    from replay.report.explanation import explain_path
    from replay.report.focus import Focus
    from replay.report.model import EXIT_STATUS

    reporter = Reporter(**reporting)
    _check_form(reporter.form, patch, explain)
    source, name = resolve_input(source, name)
    with open_subject(source, others, task, name) as (run, filters):
        key = run.info.layout.key
        focus = Focus(_step_range(step, run), tuple(map(key, filters)))
        report = reporter.judge(run, focus)
        if patch:
            return reporter.present_patch(report)
        if explain is None:
            return reporter.present(report)
        explanation = explain_path(report, key(explain))
        emit_json(explanation.to_json()) if reporter.form == "json" else emit(explanation.lines())
        return EXIT_STATUS[report.verdict]


def _check_form(form: str, patch: bool, explain: str | None) -> None:
    if patch and (form != "text" or explain is not None):
        raise UserError(
            "--patch is a form of its own: it goes with neither --format nor --explain."
        )
    if explain is not None and form not in ("text", "json"):
        raise UserError(f"--explain prints text or json, not {form}.")


def _step_range(text: str | None, run: "Run") -> range | None:
    if text is None:
        return None
    numbers = re.fullmatch(r"(\d{1,9})(?:\.\.(\d{1,9}))?", text)
    steps = range(int(numbers[1]), int(numbers[2] or numbers[1]) + 1) if numbers else None
    if not steps:
        raise UserError(f"--step {text}: give one number, or a rising range such as 2..5.")
    for number in (steps[0], steps[-1]):
        run.require_step(number)
    return steps
