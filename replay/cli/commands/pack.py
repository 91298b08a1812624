from pathlib import Path

import click

from replay.cli import options
from replay.cli.options import PATH
from replay.common.wording import count, first_few, one_line


@click.command("pack")
@click.argument("source", metavar="RUN", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The file to write.")
@click.option(
    "--include-secrets",
    is_flag=True,
    help="Also take along the recorded files outside the workspace, and the environment.",
)
@options.form()
def command(source: Path, output: Path, include_secrets: bool, form: str) -> int:
    """Write a copy of a run that needs no store.

    The copy holds the whole workspace, ignored files included, so git is told to ignore it. From
    elsewhere it holds only what steps changed, and no secret. Exits with 3 if the content of some
    files was not kept.

    \b
    Example:
      replay pack run.msgpack -o for-review.msgpack
    """
    from replay.audit.catalogue import resolve_run
    from replay.cli.terminal import emit, emit_result
    from replay.record.project import keep_out_of_git
    from replay.report.model import EXIT_STATUS
    from replay.run.packing import pack

    packed = pack(resolve_run(source), output, include_secrets=include_secrets)
    ignored_in = keep_out_of_git(output)
    if form == "json":
        emit_result({"output": str(output), **packed._asdict()})
    else:
        emit([f"Wrote {one_line(str(output))} ({output.stat().st_size / 1e6:,.1f} MB)."])
        for keys, noun, said in (
            (packed.withheld, "item", "Left out {}, which --include-secrets takes along:"),
            (packed.missing, "file", "The content of {} is not in the run or the store:"),
        ):
            if keys:
                emit([said.format(count(len(keys), noun)), f"  {one_line(first_few(keys, 20))}"])
        if ignored_in:
            emit([f"Added it to {one_line(str(ignored_in))}, since it holds the whole workspace."])
    return EXIT_STATUS["inconclusive"] if packed.missing else 0
