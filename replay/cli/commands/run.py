from pathlib import Path
from typing import Any

import click

from replay.cli import options
from replay.cli.options import PATH
from snapshot.errors import UserError


@click.command("run")
@click.argument("source", metavar="INPUT", type=PATH)
@click.option(
    "-o", "--output", type=PATH, help="Keep the run in this file; a batch's, this folder."
)
@click.option("--workspace", type=PATH, help="The project exactly as it was before the first step.")
@click.option("--repo", type=PATH, help="The project at any later time, to rebuild the start from.")
@click.option("--rev", metavar="REV", help="The commit in --repo that the agent started from.")
@click.option("--at", metavar="PATH", help="Where the workspace appears in the sandbox.")
@click.option("--home", type=PATH, help="A folder that seeds the home folder.")
@options.name
@click.option("--until", type=click.IntRange(min=0), metavar="N", help="Stop after step N.")
@click.option("--skip", type=click.IntRange(min=1), metavar="N", multiple=True, help="Omit step N.")
@click.option(
    "--repeat",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Replay N times, and report the steps that do not repeat.",
)
@click.option("--shell", is_flag=True, help="Open a shell in the sandbox after the last step.")
@click.option("--manifest", type=PATH, help="A table of each log's repository, revision and image.")
@options.pages
@options.again
@options.jobs
@options.scheduler
@options.sandboxing
@options.reporting
def command(
    source: Path,
    output: Path | None,
    workspace: Path | None,
    repo: Path | None,
    rev: str | None,
    at: str | None,
    home: Path | None,
    name: str | None,
    until: int | None,
    skip: tuple[int, ...],
    repeat: int,
    shell: bool,
    manifest: Path | None,
    pages: Path | None,
    again: bool,
    jobs: int | None,
    scheduler: str | None,
    backend: str,
    image: str | None,
    timeout: float,
    **reporting: Any,
) -> int:
    """Re-execute a log, case or run in a sandbox, and report.

    Nothing that a step does reaches this machine, and no folder named here is written.
    A folder of inputs, or a file that holds several, is a batch with one ranked report.

    \b
    Example:
      replay run session.jsonl --workspace before/ -o run.msgpack
      replay run session.jsonl --repo ~/project
      replay run run.msgpack --skip 3
      replay run logs/ --manifest projects.csv -o runs/
    """
    from contextlib import ExitStack

    from replay.audit.batch.survey import is_folder_of_inputs
    from replay.audit.catalogue import resolve_input
    from replay.audit.inputs import StartChoice, planners
    from replay.cli.reporting import Reporter
    from replay.cli.terminal import progress
    from replay.execute.replayer.execute import replayed
    from replay.execute.replayer.plan import Options

    reporter = Reporter(**reporting)
    source, name = resolve_input(source, name)
    choice = StartChoice(workspace, at, home, repo, rev)
    is_batch = manifest or pages or scheduler or is_folder_of_inputs(source)
    plans = [] if is_batch else planners(source, choice, name)
    if len(plans) != 1:
        from replay.audit.batch.audit import BatchRequest
        from replay.audit.batch.jobs import BatchSettings
        from replay.cli.batches import run_batch
        from replay.parallel import Workers
        from replay.report.judging import Criteria

        if until is not None or skip or shell:
            raise UserError(
                "--until, --skip and --shell are for one run, not for a batch. Name one file, "
                "and choose with --name if it holds several (`replay show` lists them)."
            )
        criteria = Criteria(reporter.rule_files, reporter.policy_text, reporter.fail_on)
        settings = BatchSettings(
            Options(backend, image, timeout), criteria, repeat, reporter.reveal, again
        )
        request = BatchRequest(source, choice, settings, name, manifest, output, pages)
        return run_batch(request, Workers(jobs, scheduler), reporter)
    with ExitStack() as kept:
        with ExitStack() as bar:
            on_step = None if shell else bar.enter_context(progress("Replaying"))
            how = Options(
                backend, image, timeout, until=until, skip=frozenset(skip), on_step=on_step
            )
            run = kept.enter_context(replayed(plans[0](), how, output, repeat, shell))
        return reporter.present(reporter.judge(run))
