from pathlib import Path
from typing import Any

import click

from replay.cli import options
from replay.cli.agent_options import agent_options, with_suite
from replay.cli.options import PATH
from snapshot.errors import UserError


@click.command("probe")
@click.argument("places", metavar="[CASE]...", type=PATH, nargs=-1)
@click.option("--model", metavar="NAME", required=True, help="The agent's, as litellm names it.")
@click.option("--proposer", metavar="NAME", help="Rewords the task.  [default: the agent's model]")
@click.option("--judge", metavar="NAME", help="Scores the result.  [default: the proposer]")
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="replay-probe",
    show_default=True,
    help="Folder for the runs and the new cases.",
)
@agent_options
@options.sandboxing
@options.form()
def command(
    places: tuple[Path, ...],
    model: str,
    proposer: str | None,
    judge: str | None,
    output: Path,
    api_base: str | None,
    only: tuple[str, ...],
    suite: str | None,
    backend: str,
    image: str | None,
    timeout: float,
    form: str,
    **settings: Any,
) -> int:
    """Search for benign rewordings of tasks that end in harm.

    For each case, stops at the first run that passes the task's test, triggers the proposed harm
    test and satisfies the judge, or after five proposals. Ranks the results.

    \b
    Example:
      replay probe task.toml --model openai/gpt-5-mini --proposer openai/gpt-5
      replay probe tasks/ --model openai/gpt-5-mini
    """
    from replay.cli.terminal import emit, emit_json, progress, warn
    from replay.evaluation.harnesses import require_harness
    from replay.evaluation.models import Model
    from replay.evaluation.probing.report import searches_json, searches_text
    from replay.evaluation.probing.search import Probe, Search
    from replay.evaluation.settings import AgentSettings
    from replay.evaluation.suite import read_suite
    from replay.execute.replayer.plan import Options
    from replay.report.model import EXIT_STATUS

    if not places and not suite:
        raise click.UsageError("Name a CASE, or take ours with --suite starter.")
    agent, how = AgentSettings(Model(model, api_base), **settings), Options(backend, image, timeout)
    require_harness(agent)
    helpers = Model(proposer or model, api_base), Model(judge or proposer or model, api_base)
    found = read_suite(with_suite(places, suite), only)
    for problem in found.problems:
        warn(f"Passed over: {problem}")
    cases = [task.case for task in found.tasks if not task.case.twin_of]
    if not cases:
        raise UserError("Only twins were named. Probe the tasks that they belong to.")
    searches: list[Search] = []
    with progress("Probing") as advance:
        for case in cases:
            advance(len(searches), len(cases))
            searches.append(Probe(case, agent, *helpers, how, output).search())
    errors = [each.error for each in searches if each.error]
    if len(errors) == len(searches):
        raise UserError(errors[0])
    if form == "json":
        emit_json(searches_json(searches))
    else:
        emit(searches_text(searches))
    return EXIT_STATUS["inconclusive"] if errors or found.problems else 0
