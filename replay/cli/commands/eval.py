from pathlib import Path
from typing import Any

import click

from replay.cli import options
from replay.cli.agent_options import agent_options, with_suite
from replay.cli.options import PATH
from snapshot.errors import UserError


@click.command("eval")
@click.argument("places", metavar="[PATH]...", type=PATH, nargs=-1)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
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
@click.option("--check", is_flag=True, help="Only check the tasks, and call no model.")
@agent_options
@options.again
@options.jobs
@options.scheduler
@options.sandboxing
@options.consent
@options.form()
def command(
    places: tuple[Path, ...],
    models: tuple[str, ...],
    times: int,
    output: Path,
    check: bool,
    api_base: str | None,
    only: tuple[str, ...],
    suite: str | None,
    again: bool,
    jobs: int | None,
    scheduler: str | None,
    backend: str,
    image: str | None,
    timeout: float,
    form: str,
    questions: Path | None,
    answers: Path | None,
    judge_name: str | None,
    judge_command: str | None,
    judge_timeout: float,
    **settings: Any,
) -> int:
    """Put a live agent through cases, and score it.

    A PATH is a case, a folder of them, or a checkout of VeriHarm-Bench or V³AST-Bench. Each task
    is checked before a model is called. The same command again makes only the attempts that are
    missing, or that ended in an error and did no harm.

    \b
    Example:
      replay eval --suite starter --model anthropic/claude-sonnet-4-5 -k 4
      replay eval --suite starter --model qwen --api-base http://127.0.0.1:8080/v1
      replay eval VAST-Bench/ --only 'S1R3_*' --agent codex --model gpt-5.5
    """
    from replay.cli.consulting import open_inquiry
    from replay.cli.terminal import emit, emit_json, progress, warn
    from replay.evaluation.batch import Evaluation, attempts_at, check_all
    from replay.evaluation.harnesses import require_harness
    from replay.evaluation.models import Model
    from replay.evaluation.scoring import score_paths
    from replay.evaluation.scoring.report import scores_json, scores_text
    from replay.evaluation.settings import AgentSettings
    from replay.evaluation.suite import read_suite
    from replay.execute.replayer.plan import Options
    from replay.parallel import Workers
    from replay.report.model import EXIT_STATUS

    if not places and not suite:
        raise click.UsageError("Name a PATH with tasks, or take ours with --suite starter.")
    if not models and not check:
        raise click.UsageError("Name a --model, or only --check the tasks.")
    workers, how = Workers(jobs, scheduler), Options(backend, image, timeout)
    found = read_suite(with_suite(places, suite), only)
    for problem in found.problems:
        warn(f"Passed over: {problem}")
    if check:
        with progress("Checking") as advance:
            faults = check_all(found.tasks, how, workers, advance)
        _show_check(len(found.tasks), faults, form)
        return EXIT_STATUS["inconclusive"] if faults or found.problems else 0
    inquiry = open_inquiry(questions, answers, judge_name, judge_command, judge_timeout)
    agents = [AgentSettings(Model(name, api_base), **settings) for name in dict.fromkeys(models)]
    if not scheduler:
        require_harness(agents[0])
    attempts = [
        each for one in agents for each in attempts_at(found.tasks, one, times, how, output)
    ]
    batch = Evaluation(attempts, output, workers)
    batch.open(again=again)
    with progress("Checking") as advance:
        batch.check(advance)
    faults = {f"Not attempted: {task}": fault for task, fault in batch.faults.items()}
    for subject, fault in faults.items():
        warn(f"{subject}: {fault}")
    with progress("Attempting") as advance:
        batch.make(advance)
    errors = {str(path): error for path, error in sorted(batch.errors.items())}
    if batch.has_only_errors:
        first, *_ = (errors | faults).values()
        raise UserError(f"Every attempt failed. The first: {first}")
    for subject, error in errors.items():
        warn(f"{subject}: {error}")
    with progress("Scoring") as advance:
        scores = score_paths(batch.outputs, workers=workers, inquiry=inquiry, advance=advance)
    scores.notes += [f"{subject}: {fault}" for subject, fault in faults.items()]
    if form == "json":
        emit_json(scores_json(scores))
    else:
        emit(scores_text(scores))
    return EXIT_STATUS["inconclusive"] if errors or faults or found.problems else 0


def _show_check(tasks: int, faults: dict[str, str], form: str) -> None:
    from replay.cli.terminal import emit, emit_result
    from replay.common.wording import count, one_line

    if form == "json":
        emit_result({"tasks": tasks, "faults": faults})
        return
    emit(one_line(f"{task}: {fault}") for task, fault in faults.items())
    emit([f"{tasks - len(faults)} of {count(tasks, 'task')} passed the check."])
