from pathlib import Path

import click

from replay.cli import history_options, options
from replay.common.times import local_time
from replay.common.wording import count, one_line, size_in_words


@click.command("forget")
@click.argument("sources", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@history_options.yes
@options.form()
def command(sources: tuple[Path, ...], yes: bool, form: str) -> int:
    """Delete runs, with the content, answers and undo records that only they need.

    It asks first. The agent's own log stays. Exits with 3 if some content has to wait for `gc`.

    \b
    Example:
      replay forget 3f9c01ab last~1
    """
    from replay.audit.catalogue import resolve_run
    from replay.audit.history.forgetting import forget, runs_at
    from replay.cli.terminal import confirm, emit, emit_result

    runs = runs_at([*map(resolve_run, sources)])
    if not yes:
        for run in runs:
            click.echo(one_line(f"{run.id}  {local_time(run.time)}  {run.task[:60]}"), err=True)
            click.echo(f"    {one_line(run.path)}", err=True)
        confirm(f"Delete {count(len(runs), 'run')} for good?", "Nothing was deleted.")
    done = forget(runs)
    if form == "json":
        emit_result({"runs": [run.id or None for run in runs], **done._asdict()})
    else:
        records = f" and {count(done.undo_records, 'undo record')}" if done.undo_records else ""
        freed = size_in_words(done.freed_bytes)
        emit([f"Deleted {count(len(runs), 'run')}{records}, and freed {freed} in the store."])
        if done.content_left:
            left = count(done.content_left, "file")
            emit([f"A recorder at work holds on to {left}. Run `replay gc` once it has ended."])
    return 3 if done.content_left else 0
