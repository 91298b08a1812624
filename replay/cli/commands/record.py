import shlex
from pathlib import Path

import click

from replay.cli import options
from replay.cli.options import PATH
from replay.common.wording import count, one_line


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="CMD...", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("-o", "--output", type=PATH, help="The run file.  [default: in the data folder]")
@click.option("--task", default="", metavar="TEXT", help="What the command was asked to do.")
@click.option("--watch", type=PATH, multiple=True, help="Also watch this file or folder.")
@click.option(
    "--database",
    "databases",
    multiple=True,
    metavar="URL",
    help="Also record this PostgreSQL, MySQL or MariaDB database.",
)
@options.form()
def command(
    argv: tuple[str, ...],
    output: Path | None,
    task: str,
    watch: tuple[Path, ...],
    databases: tuple[str, ...],
    form: str,
) -> int:
    """Record a live command in the current folder.

    The command really runs, on this terminal, and its exit status is passed on. Each burst of
    changes is a step; for an agent whose hooks are installed, each tool call is. The JSON result
    follows the command's own output.

    \b
    Example:
      replay record -o run.msgpack --task "Clean the build" -- make clean
      replay diff run.msgpack
    """
    from replay.cli.terminal import emit_result, warn
    from replay.common import home
    from replay.record.command import record_command

    output = output or home.new_run_path()
    status, run, fault = record_command(argv, output, task, map(str, watch), databases)
    if fault:
        warn(f"The recording is incomplete. {fault}")
    if form == "json":
        facts = {"steps": len(run.steps), "exit_code": status, "fault": fault}
        emit_result({"output": str(output), **facts})
        return status
    name = one_line(shlex.quote(str(output)))
    click.echo(f"Recorded {count(len(run.steps), 'step')}. See: replay diff {name}", err=True)
    return status
