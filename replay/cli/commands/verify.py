from pathlib import Path

import click

from replay.cli import options
from replay.common.wording import count, one_line


@click.command("verify")
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option("--head", metavar="HASH", help="The head that the run had when you last trusted it.")
@options.form()
def command(source: Path, head: str | None, form: str) -> int:
    """Check a run's hash chain, seal and content.

    Whoever can rewrite the whole file can rewrite the chain. Keep the head that this prints
    somewhere else, and give it back with --head.

    \b
    Example:
      replay verify run.msgpack
    """
    from replay.audit.catalogue import resolve_run
    from replay.cli.terminal import emit, emit_result
    from replay.run.integrity import verify

    found = verify(resolve_run(source), head)
    if form == "json":
        emit_result({"intact": not found.problems, **vars(found)})
        return int(bool(found.problems))
    if found.problems:
        emit([click.style("NOT INTACT", fg="red", bold=True)])
        emit(f"  - {one_line(problem)}" for problem in found.problems)
    else:
        checked = f"{count(found.steps, 'step')}, {count(found.files_checked, 'file')} checked"
        emit([f"{click.style('INTACT', fg='green', bold=True)}: sealed, {checked}"])
    if found.files_elsewhere:
        emit([f"Not checked: {count(found.files_elsewhere, 'file')} not in the run or this store"])
    if found.head:
        emit([f"Head: {found.head}"])
    return int(bool(found.problems))
