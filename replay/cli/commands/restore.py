from pathlib import Path

import click

from replay.cli import options
from replay.common.wording import count, one_line
from snapshot.errors import UserError


@click.command("restore")
@click.argument("source", metavar="RUN", type=options.PATH)
@click.option(
    "--step",
    default="end",
    show_default=True,
    metavar="N",
    help="The state after step N; 0 is the baseline.",
)
@click.option("--to", "target", type=options.PATH, required=True, help="A new or empty folder.")
@options.form()
def command(source: Path, step: str, target: Path, form: str) -> int:
    """Write the workspace as it was after a step into a new folder.

    Exits with 3 if the content of some files was not kept.

    \b
    Example:
      replay restore run.msgpack --step 0 --to before/
    """
    from replay.audit.catalogue import resolve_run
    from replay.cli.terminal import emit, emit_json
    from replay.report.json_report import SCHEMA
    from replay.report.model import EXIT_STATUS
    from replay.run.file import load
    from snapshot.restore import restore

    run = load(resolve_run(source))
    if not run.has_baseline:
        raise UserError(f"{source} was cut off before its baseline was whole.")
    if step == "end":
        moment, hashes = len(run.segments), run.hashes
    elif step == "0":
        moment, hashes = 0, run.baseline_hashes
    elif step.isdecimal():
        run.require_step(int(step))
        moment, hashes = run.moment_after(int(step)), run.step_hashes[int(step)]
    else:
        raise UserError(f"--step {step}: give a step's number, 0 for the baseline, or `end`.")
    missing = restore(run.history().tree(moment), run.content, target)
    if form == "json":
        emit_json(
            {"schema": SCHEMA, "to": str(target), "state_hash": hashes.state, "missing": missing}
        )
    else:
        emit([f"Restored the workspace into {one_line(str(target))}."])
        if missing:
            emit([f"The content of {count(len(missing), 'file')} is not in the run or the store:"])
            emit(f"  {one_line(key)}" for key in missing)
        if missing and run.is_locked:
            emit(
                ["Its private files open only where it was made. There, `replay pack` takes them."]
            )
    return EXIT_STATUS["inconclusive"] if missing else 0
