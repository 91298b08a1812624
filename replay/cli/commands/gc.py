import click

from replay.cli import options
from replay.common.wording import count


@click.command("gc")
@click.option(
    "--older-than",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="First delete the data folder's runs that ended longer ago.",
)
@options.form()
def command(older_than: float | None, form: str) -> int:
    """Delete the stored content that no run needs.

    A run counts for as long as it is where it was written. Before you move one, `replay pack` it.
    This is safe while agents are being recorded.

    \b
    Example:
      replay gc --older-than 30
    """
    from replay.cli.terminal import emit, emit_json
    from replay.record.gc import collect
    from replay.report.json_report import SCHEMA

    done = collect(older_than)
    if form == "json":
        emit_json({"schema": SCHEMA, **done._asdict()})
        return 0
    if done.deleted_runs:
        emit([f"Deleted {count(done.deleted_runs, 'run')}."])
    freed, size = (f"{amount / 1e6:,.1f} MB" for amount in (done.freed_bytes, done.store_bytes))
    emit([f"Freed {freed}. The store holds {size} for {count(done.kept_runs, 'run')}."])
    return 0
