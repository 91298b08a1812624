import click

from replay.cli import history_options, options
from replay.common.wording import one_line


@click.command("log")
@click.argument("path", default=".")
@history_options.since
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N changes.")
@options.form()
def command(path: str, since: float, limit: int | None, form: str) -> int:
    """List the steps of all runs that changed a file, folder or glob, newest first.

    Exits with 3 if a run could not be searched.

    \b
    Example:
      replay log pricing.py
      replay cat 3f9c01ab pricing.py --step 0
    """
    from replay.audit.history.index import consult
    from replay.audit.history.log import change_json, log_text, path_log
    from replay.audit.history.places import absolute
    from replay.cli.terminal import emit_result, page, progress, warn

    with progress("Reading runs") as advance:
        found = consult(lambda index: path_log(index, absolute(path), since, advance))
    changes = found.changes[:limit]
    if form == "json":
        rows = [change_json(*both) for both in changes]
        emit_result({"changes": rows, "unreadable": found.unreadable})
    else:
        page(log_text(changes) if changes else [one_line(f"No recorded step changed `{path}`.")])
    for why in found.unreadable:
        warn(f"not searched: {why}")
    return 3 if found.unreadable else 0
