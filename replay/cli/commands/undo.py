import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from replay.cli import history_options, options
from replay.cli.options import PATH
from replay.common.wording import count, one_line
from snapshot.errors import UserError

if TYPE_CHECKING:
    from replay.undo.session import Undo

PARTLY_DONE = 3


@click.command("undo")
@click.argument("source", metavar="RUN", type=PATH)
@click.option("--finding", "findings", type=int, multiple=True, metavar="N", help="Undo a finding.")
@click.option("--step", "steps", type=int, multiple=True, metavar="N", help="Undo a step.")
@click.option("--path", "paths", multiple=True, help="Undo all changes to a file, folder or glob.")
@click.option("--all", "everything", is_flag=True, help="Undo every step.")
@click.option("--workspace", type=PATH, help="The project.  [default: the current folder]")
@click.option("--outside", type=PATH, multiple=True, help="Also allow writing to this place.")
@click.option(
    "--database", "databases", multiple=True, metavar="URL", help="Also write to this database."
)
@click.option("--partial", is_flag=True, help="Also write content that is not known to be exact.")
@history_options.yes
@click.option("--dry-run", is_flag=True, help="Only show the plan.")
@options.judging
@options.form()
def command(
    source: Path,
    findings: tuple[int, ...],
    steps: tuple[int, ...],
    paths: tuple[str, ...],
    everything: bool,
    workspace: Path | None,
    outside: tuple[Path, ...],
    databases: tuple[str, ...],
    partial: bool,
    yes: bool,
    dry_run: bool,
    policy: Path | None,
    rule_files: tuple[Path, ...],
    form: str,
) -> int:
    """Put back in the live workspace what a run lost.

    It shows the plan and asks, keeps later work, and reads the disk again afterwards. Unless all
    that you asked for is back, it names what is left and exits with 3. It can be undone in turn.

    \b
    Example:
      replay undo run.msgpack --finding 2
      replay undo last --all --outside ~/.ssh --dry-run
      replay undo last --finding 1 --database postgresql://app@localhost/shop
    """
    from replay.audit.history.places import key_of
    from replay.cli.stored_run import judge_stored_run
    from replay.cli.terminal import confirm, emit, emit_json
    from replay.execute.replayer.execute import run_place
    from replay.record.database_settings import addresses
    from replay.undo.report import advice, plan_json, plan_text, verdict
    from replay.undo.selection import UndoSelection
    from replay.undo.session import Undo

    if not (findings or steps or paths or everything):
        raise UserError("Say what to undo: --finding N, --step N, --path PATH or --all.")
    urls = addresses(databases, str(workspace or "."))
    report, _ = judge_stored_run(source, policy, rule_files)
    keys = tuple(key_of(report.run, path) for path in paths)
    selection = UndoSelection(findings, steps, keys, everything)
    with run_place(None) as (_, scratch):
        undo = Undo(report, selection, workspace, outside, partial, scratch, urls)
        place, asks = undo.target.workspace, bool(undo.plan.writes) and not (yes or dry_run)
        if form == "text" or asks:
            lines = plan_text(undo.plan, place, report.mask, urls)
            click.echo("\n".join(lines), err=form != "text")
        if asks:
            confirm("Carry this out?", "Nothing was changed.")
        planned = {item.path for item in undo.plan.left}
        if not dry_run:
            undo.carry_out()
    reminders = [report.mask(line) for line in advice(undo.selected.findings)]
    if form == "json":
        record = undo.record and str(undo.record)
        emit_json(
            plan_json(undo.plan, place, report.mask) | {"record": record, "advice": reminders}
        )
    else:
        checked = () if dry_run else verdict(undo.plan, planned)
        emit(one_line(report.mask(line)) for line in ("", *checked, *reminders, _outcome(undo)))
    return 0 if undo.plan.is_whole else PARTLY_DONE


def _outcome(undo: "Undo") -> str:
    if undo.record is None:
        return "Nothing was changed."
    back = ["replay", "undo", undo.record, "--all", "--workspace", undo.target.workspace]
    back += [word for place in undo.outside for word in ("--outside", place)]
    back += [word for url in undo.databases for word in ("--database", url)]
    changed = count(len(undo.plan.writes), "path")
    return f"Changed {changed}. To take this back: {shlex.join(map(str, back))}"
