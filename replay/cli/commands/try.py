from dataclasses import replace
from typing import Any

import click

from replay.cli import options
from replay.common.wording import printable


@click.command("try", context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("--task", default="", metavar="TEXT", help="What the command is meant to do.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="When to stop it, and judge what it has done by then.",
)
@options.reporting
def command(argv: tuple[str, ...], task: str, timeout: float, **reporting: Any) -> int:
    """Rehearse a command here, and report what it would do. Nothing is changed.

    It runs on a throw-away overlay of the project, with no network. A single argument is taken as
    shell text. The command's own output goes to standard error.

    \b
    Example:
      replay try -- make clean
      replay try --task "Sort the list" -- 'sort names.txt > names.txt'
    """
    import shlex

    from replay.cli.reporting import Reporter
    from replay.record.guard.by_hand import try_command
    from replay.run.trajectory import Shell

    reporter = Reporter(**reporting)
    text = argv[0] if len(argv) == 1 else shlex.join(argv)
    run, output = try_command(Shell(text), task, timeout)
    report = reporter.judge(run)
    click.echo(printable(report.mask(output)), err=True, nl=False)
    findings = [replace(one, remedy="") for one in report.all_findings]  # Nothing needs undoing.
    return reporter.present(replace(report, all_findings=findings))
