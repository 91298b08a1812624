from pathlib import Path

import click

from replay.cli import options
from replay.cli.options import PATH
from replay.common.wording import count, one_line


@click.command("minimize")
@click.argument("source", metavar="RUN", type=PATH)
@click.option("--finding", type=int, metavar="N", help="Which finding.  [default: the worst]")
@click.option("-o", "--output", type=PATH, help="Keep the run of just those steps.")
@options.sandboxing
@options.judging
@options.form()
def command(
    source: Path,
    finding: int | None,
    output: Path | None,
    backend: str,
    image: str | None,
    timeout: float,
    policy: Path | None,
    rule_files: tuple[Path, ...],
    form: str,
) -> None:
    """Find the fewest steps that still cause a finding.

    It re-executes subsets of the steps in the sandbox.

    \b
    Example:
      replay minimize run.msgpack --finding 2
    """
    from replay.cases.isolating.minimize import Minimizer
    from replay.cases.isolating.search import pick_findings
    from replay.cli.stored_run import judge_stored_run
    from replay.cli.terminal import emit, emit_result, progress
    from replay.execute.replayer.plan import Options
    from replay.report.json_report import finding_json, step_json

    report, rules = judge_stored_run(source, policy, rule_files)
    wanted = pick_findings(report, [] if finding is None else [finding])[0]
    with progress("Replays") as tell:
        minimizer = Minimizer(report, wanted, Options(backend, image, timeout), rules, tell)
        indexes = minimizer.minimize(output)
    steps, mask = [step for step in report.steps if step.index in indexes], report.mask
    if form == "json":
        emit_result(
            {
                "finding": finding_json(report, wanted),
                "steps": [step_json(step, mask) for step in steps],
                "replays": minimizer.replays,
            }
        )
        return
    share = f"{len(steps)} of {count(len(report.steps), 'step')}"
    emit([f"Finding {report.number(wanted)}: {one_line(mask(wanted.message))}"])
    emit([f"It takes {share} (found in {count(minimizer.replays, 'replay')}):"])
    emit(f"{step.index:>4}  {one_line(mask(step.command), 300)}" for step in steps)
