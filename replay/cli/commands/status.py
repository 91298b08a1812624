import click

from replay.cli import options


@click.command("status")
@options.form()
def command(form: str) -> int:
    """Say whether agents are being recorded.

    It tries each installed hook, and exits with 3 if one does not work.

    \b
    Example:
      replay status
    """
    from replay.audit.history.index import consult
    from replay.audit.history.status import Status
    from replay.cli.terminal import emit, emit_result, progress

    with progress("Reading runs") as advance:
        status = Status(consult(lambda index: index.runs(advance)))
    if form == "json":
        emit_result(status.to_json())
    else:
        emit(status.lines())
    return 0 if status.works else 3
