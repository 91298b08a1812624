import click

from replay.cli import options
from replay.common.wording import count


@click.command("gc")
@click.option(
    "--older-than",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="First delete the data folder's runs and undo records that are older.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be deleted.")
@options.form()
def command(older_than: float | None, dry_run: bool, form: str) -> int:
    """Delete the stored content that no run needs.

    A run counts until you delete it, also after you move it. This is safe while agents are being
    recorded.

    \b
    Example:
      replay gc --older-than 30
    """
    from replay.audit.history.index import Index, consult
    from replay.cli.terminal import emit, emit_result
    from replay.common import home
    from replay.record.gc import DAYS_MISSING, collect

    done = collect(older_than, dry_run=dry_run)
    if home.index_path().exists():
        consult(Index.prune)
    if form == "json":
        emit_result({"dry_run": dry_run, **done._asdict()})
        return 0
    deleted, frees, holds = (
        ("Would delete", "Would free", "would hold") if dry_run else ("Deleted", "Freed", "holds")
    )
    if done.deleted_runs:
        emit([f"{deleted} {count(done.deleted_runs, 'run')}."])
    freed, size = (f"{amount / 1e6:,.1f} MB" for amount in (done.freed_bytes, done.store_bytes))
    emit([f"{frees} {freed}. The store {holds} {size} for {count(done.kept_runs, 'run')}."])
    if done.missing_runs:
        gone = f"{count(done.missing_runs, 'run')} of those cannot be found"
        wait = f"{DAYS_MISSING} days, or as long as --older-than says"
        emit([f"{gone}. In case of a copy elsewhere, what it needs stays for {wait}."])
    return 0
