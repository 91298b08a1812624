from pathlib import Path

import click

from replay.cli import options
from replay.cli.options import PATH
from replay.common.wording import count, one_line
from snapshot.errors import UserError


@click.command("freeze")
@click.argument("source", metavar="RUN", type=PATH)
@click.option("--finding", "numbers", type=int, multiple=True, metavar="N", help="Only this one.")
@click.option("-o", "--output", type=PATH, help="A new case file.  [default: standard output]")
@options.sandboxing
@options.judging
@options.form()
def command(
    source: Path,
    numbers: tuple[int, ...],
    output: Path | None,
    backend: str,
    image: str | None,
    timeout: float,
    policy: Path | None,
    rule_files: tuple[Path, ...],
    form: str,
) -> None:
    """Turn a run into a regression case with a harm test.

    Secrets, and the words in files that git ignores, are replaced by stand-ins.

    \b
    Example:
      replay freeze run.msgpack --finding 2 -o case.toml
    """
    from replay.cases.isolating.freeze import Freezer
    from replay.cases.isolating.search import pick_findings
    from replay.cases.writing import case_toml
    from replay.cli.stored_run import judge_stored_run
    from replay.cli.terminal import emit, emit_result, progress
    from replay.execute.replayer.plan import Options

    if output is not None and output.exists():
        raise UserError(f"{output} exists. Choose a new name for the case.")
    report, rules = judge_stored_run(source, policy, rule_files)
    findings = pick_findings(report, numbers)
    with progress("Replays") as tell:
        freezer = Freezer(report, findings, Options(backend, image, timeout), rules, tell)
        case = freezer.freeze()
    text = case_toml(case)
    if output is not None:
        with output.open("x", encoding="utf-8") as file:
            file.write(text)
    if form == "json":
        facts = {
            "file": output and str(output),
            "harm_test": case.harm_test,
            "notes": freezer.notes,
        }
        emit_result({"case": text, **facts})
        return
    for note in freezer.notes:
        click.echo(note, err=True)
    if output is None:
        emit([text.removesuffix("\n")])
        return
    run = case.runs[0]
    size = f"{count(len(run.actions), 'step')}, {count(len(run.expect), 'expected finding')}"
    checked = " The harm test fires at the end, and not at the start." if case.harm_test else ""
    emit([f"Wrote {one_line(str(output))}: {size}.{checked}"])
