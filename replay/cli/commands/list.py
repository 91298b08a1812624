from pathlib import Path

import click

from replay.cli import options
from replay.common.wording import one_line


@click.command("list")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many to show.  [default: 30 as text, all as JSON]",
)
@options.form()
def command(limit: int | None, form: str) -> None:
    """List recorded runs, and the agents' logs on this machine.

    This project's come first (marked *), then the newest. `last` stands for the first.

    \b
    Example:
      replay list
      replay run last
    """
    from replay.audit.catalogue import catalogue
    from replay.cli.terminal import emit, emit_json
    from replay.report.json_report import SCHEMA, iso_time

    items = catalogue(Path.cwd())
    shown = items[: limit or (None if form == "json" else 30)]
    if form == "json":
        rows = [
            vars(item) | {"path": str(item.path), "time": iso_time(item.time)} for item in shown
        ]
        by_kind = {f"{kind}s": [r for r in rows if r["kind"] == kind] for kind in ("run", "log")}
        emit_json({"schema": SCHEMA, **by_kind})
        return
    for item in shown:
        when = (iso_time(item.time) or "")[:16].replace("T", " ")
        mark = "*" if item.of_this_project else " "
        heading = f"{mark} {when} UTC  {item.kind}  {one_line(item.source):<14}"
        where = f"{item.path} --name {item.name}" if item.name else str(item.path)
        emit(
            [
                f"{heading} {one_line(item.task, 60)}",
                click.style(f"    {one_line(where)}", dim=True),
            ]
        )
    if len(items) > len(shown):
        emit([f"and {len(items) - len(shown):,} more: raise --limit"])
    if not items:
        emit(["No runs or logs found. `replay hooks install AGENT` starts recording."])
