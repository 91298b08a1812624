import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replay.cli import history_options, options
from replay.cli.options import PATH
from snapshot.errors import UserError

if TYPE_CHECKING:
    from replay.audit.history.digest import DigestRequest
    from replay.cli.reporting import Reporter
    from replay.run.model import Run


@click.command("diff")
@click.argument("source", metavar="[RUN]", type=PATH, required=False)
@click.argument("others", metavar="[PATH]...", nargs=-1)
@click.option("--step", metavar="N[..M]", help="Only what these steps changed.")
@click.option("--patch", is_flag=True, help="Print the changes as a patch for `git apply`.")
@click.option("--explain", metavar="PATH", help="Say why a change was or was not flagged.")
@click.option("--task", metavar="TEXT", help="What was asked for, when comparing A and B.")
@history_options.since
@history_options.project
@click.option("--commits", metavar="A..B", help="Only the runs that made these commits.")
@options.pages
@options.name
@options.reporting
def command(
    source: Path | None,
    others: tuple[str, ...],
    step: str | None,
    patch: bool,
    explain: str | None,
    task: str | None,
    since: float,
    project: Path | None,
    commits: str | None,
    pages: Path | None,
    name: str | None,
    **reporting: Any,
) -> int:
    """Report a run: verdict, findings and changes.

    Executes nothing. PATHs (files, folders or globs) narrow the report. Given two folders or two
    runs, it reports the difference between them. Given an agent's log, it reports what the log
    alone proves. Three or more runs, a folder of runs, --since, --project or --commits give one
    ranked digest.

    \b
    Example:
      replay diff run.msgpack
      replay diff run.msgpack --step 2..4 src/
      replay diff run.msgpack --patch src/ | git apply
      replay diff run.msgpack --format html > report.html
      replay diff --since 7d
      replay diff --commits main..HEAD --format markdown
      replay diff session.jsonl
      replay diff before/ after/ --task "Remove the build output"
    """
    from replay.audit.history.places import key_of
    from replay.audit.subjects import open_subject
    from replay.cli.reporting import Reporter
    from replay.cli.terminal import emit, emit_json
    from replay.report.explanation import explain_path
    from replay.report.focus import Focus
    from replay.report.model import EXIT_STATUS

    reporter = Reporter(**reporting)
    _check_form(reporter.form, patch, explain)
    # A single file needs nothing of the stored runs, whose modules are slow to import.
    if not (source and source.is_file()) or others or since or project or commits or pages:
        from replay.audit.catalogue import resolve_beside, resolve_input
        from replay.audit.history.digest import DigestRequest, take_named_runs
        from replay.run.file import is_run_file

        source, name = resolve_input(source, name) if source else (None, name)
        if source and is_run_file(source):
            others = tuple(resolve_beside(source, other) for other in others)
        request = DigestRequest(since=since, project=project, commits=commits, pages=pages)
        if source is None and not request.is_narrowed:
            raise UserError("Name a run, such as `last`, or choose some with --since or --commits.")
        if source is None or take_named_runs(request, source, [*map(Path, others)]):
            if step or patch or explain or task or name:
                raise UserError(
                    "--step, --patch, --explain, --task and --name are not for a digest."
                )
            return _digest(request, reporter)
    with open_subject(source, others, task, name) as (run, filters):
        key = partial(key_of, run)
        focus = Focus(_step_range(step, run), tuple(map(key, filters)))
        report = reporter.judge(run, focus)
        if patch:
            return reporter.present_patch(report)
        if explain is None:
            return reporter.present(report)
        explanation = explain_path(report, key(explain))
        if reporter.form == "json":
            emit_json(explanation.to_json())
        else:
            emit(explanation.lines())
        return EXIT_STATUS[report.verdict]


def _digest(request: "DigestRequest", reporter: "Reporter") -> int:
    from replay.audit.history.digest import digest
    from replay.audit.history.index import consult
    from replay.cli.batches import present_batch
    from replay.cli.terminal import progress

    with progress("Reading runs") as advance:
        batch = consult(
            lambda index: digest(index, request, reporter.judge, reporter.is_usual, advance)
        )
    present_batch(batch, reporter)
    return batch.exit_status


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
