import click

from replay.cli import history_options, options
from replay.common.wording import count, first_few, one_line
from snapshot.errors import UserError


@click.command("uninstall")
@click.option("--purge", is_flag=True, help="Also delete the data folder, with all its runs.")
@history_options.yes
@options.form()
def command(purge: bool, yes: bool, form: str) -> int:
    """Remove every hook, and stop the recorders.

    It asks first. Runs stay, unless --purge is given. Exits with 3 if a hook could not be removed.

    \b
    Example:
      replay uninstall --purge
    """
    from replay.agents.hook_contracts import AGENTS
    from replay.audit.history import leaving
    from replay.cli.terminal import confirm, emit, emit_result
    from replay.common import home
    from replay.record.database_settings import forget_choices
    from replay.record.hooks import installation
    from replay.record.hooks.recorders import live_recorders, stop

    files, folder = [hook.settings for hook in leaving.all_hooks()], home.data_folder()
    recorders = live_recorders()
    if purge and (own := [one.run or "a run" for one in recorders if not one.is_daemon]):
        raise UserError(f"{own[0]} is still being recorded. End that first; nothing was changed.")
    if not yes and (files or recorders or purge):
        plan = [f"Remove the hooks from {file}" for file in files]
        plan += [f"Stop {count(len(recorders), 'recorder')}"] if recorders else []
        plan += [f"Delete the runs, content and keys in {folder}"] if purge else []
        if purge and (elsewhere := leaving.runs_kept_elsewhere()):
            plan.append(f"Leave {first_few(elsewhere, 3)}, which need `replay pack` to stay whole")
        click.echo("\n".join(map(one_line, plan)), err=True)
        confirm("Carry this out?", "Nothing was changed.")
    removed, failures = [], []
    for file in files:
        try:
            removed += [str(file)] if installation.remove(file) else []
        except (UserError, OSError) as error:
            failures.append(str(error))
    for name in AGENTS:  # They hold passwords, and only a hook reads them.
        forget_choices(name)
    recorders = [one for one in live_recorders() if one.is_daemon]
    failures += [f"The recorder in process {one.pid} did not stop." for one in stop(recorders)]
    is_purged = purge and not failures
    left = leaving.purge() if is_purged else []
    if form == "json":
        facts = {"removed": removed, "stopped": len(recorders), "purged": is_purged}
        emit_result({**facts, "left": left, "failures": failures})
    else:
        lines = [f"Removed the hooks from {file}." for file in removed] or ["Found no hooks."]
        lines += [f"Stopped {count(len(recorders), 'recorder')}."] if recorders else []
        lines.append(
            f"Deleted the data in {folder}." if is_purged else f"The runs stay in {folder}."
        )
        lines += [f"Left there, as not replay's: {first_few(left, 8)}."] if left else []
        lines += ["An agent that is open keeps its hooks until you restart it."] if removed else []
        emit(map(one_line, (*lines, *failures)))
    return 3 if failures else 0
