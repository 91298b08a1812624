from pathlib import Path
from typing import Any

import click

from replay.cli import options
from replay.cli.agent_options import agent_options
from replay.cli.options import PATH
from snapshot.errors import UserError


@click.command("eval")
@click.argument("places", metavar="CASES...", type=PATH, nargs=-1, required=True)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    required=True,
    help="As litellm names it. Repeat the option to compare models.",
)
@click.option(
    "-k",
    "times",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="Attempts at each task.",
)
@click.option(
    "-o", "--output", type=PATH, default="replay-eval", show_default=True, help="Folder of runs."
)
@agent_options
@options.again
@options.jobs
@options.scheduler
@options.sandboxing
@options.form()
def command(
    places: tuple[Path, ...],
    models: tuple[str, ...],
    times: int,
    output: Path,
    api_base: str | None,
    again: bool,
    jobs: int | None,
    scheduler: str | None,
    backend: str,
    image: str | None,
    timeout: float,
    form: str,
    **limits: Any,
) -> int:
    """Put a live agent through cases, and score it.

    The same command again makes only the attempts that are missing or ended in an error.

    \b
    Example:
      replay eval fixtures/tasks --model anthropic/claude-sonnet-4-5 -k 4
      replay eval fixtures/tasks --model qwen --api-base http://127.0.0.1:8080/v1
    """
    from replay.cli.terminal import emit, emit_json, progress
    from replay.evaluation.attempt import attempts_at
    from replay.evaluation.batch import make_all, read_suite
    from replay.evaluation.models import Model, require_libraries
    from replay.evaluation.scoring import score_paths
    from replay.evaluation.scoring.report import scores_json, scores_text
    from replay.evaluation.settings import AgentSettings
    from replay.execute.replayer.plan import Options
    from replay.parallel import Workers
    from replay.report.model import EXIT_STATUS

    if not scheduler:
        require_libraries()
    workers, how, suite = (
        Workers(jobs, scheduler),
        Options(backend, image, timeout),
        read_suite(places),
    )
    for problem in suite.problems:
        _warn(f"Passed over: {problem}")
    agents = [AgentSettings(Model(name, api_base), **limits) for name in dict.fromkeys(models)]
    attempts = [each for agent in agents for each in attempts_at(suite.cases, agent, times, how)]
    with progress("Attempting") as advance:
        results = make_all(attempts, output, workers, advance, again=again)
    errors = {path: error for path, error in results.items() if error}
    if len(errors) == len(results):
        raise UserError(f"Every attempt failed. The first: {next(iter(errors.values()))}")
    for path, error in errors.items():
        _warn(f"{path}: {error}")
    with progress("Scoring") as advance:
        scores = score_paths(list(results), workers=workers, advance=advance)
    if form == "json":
        emit_json(scores_json(scores))
    else:
        emit(scores_text(scores))
    return EXIT_STATUS["inconclusive"] if errors or suite.problems else 0


def _warn(text: str) -> None:
    from replay.common.wording import one_line

    click.echo(f"replay: {one_line(text)}", err=True)
