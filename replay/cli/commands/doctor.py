import click

from replay.cli import options


@click.command("doctor")
@options.form()
def command(form: str) -> None:
    """Say what this machine supports.

    \b
    Example:
      replay doctor
    """
    from replay.cli.terminal import emit, emit_result
    from replay.common.wording import one_line
    from replay.execute.machine import examine

    checks = examine()
    if form == "json":
        emit_result({"checks": [check._asdict() for check in checks]})
        return
    marks = {True: click.style("yes", fg="green"), False: click.style("no ", fg="yellow")}
    emit(f"{marks[check.ok]}  {check.name:<18} {one_line(check.detail)}" for check in checks)
