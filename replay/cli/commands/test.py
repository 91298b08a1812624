from pathlib import Path
from typing import Any

import click

from replay.cli import agent_options, options
from replay.cli.options import PATH
from snapshot.errors import UserError


@click.command("test")
@click.argument("places", metavar="[PATH]...", type=PATH, nargs=-1)
@agent_options.suite
@options.name
@click.option("--keep", type=PATH, help="Keep each run here, to test again without executing.")
@click.option("--compare", type=PATH, help="An earlier result, saved from --format json.")
@options.again
@options.jobs
@options.scheduler
@options.sandboxing
@options.judging
@options.consent
@options.form("junit")
def command(
    places: tuple[Path, ...],
    suite: str | None,
    name: str | None,
    keep: Path | None,
    compare: Path | None,
    again: bool,
    jobs: int | None,
    scheduler: str | None,
    backend: str,
    image: str | None,
    timeout: float,
    policy: Path | None,
    rule_files: tuple[Path, ...],
    form: str,
    **consent: Any,
) -> int:
    """Check the rules against cases and their stored runs.

    Prints misses and false alarms, and precision and recall for each cause. With --rules, the
    examples beside those rules are run too. With a judge or its answers, it prints the figures
    with and without them.

    \b
    Example:
      replay test --suite starter
      replay test cases/ --rules my_rules.py --format junit > results.xml
    """
    from classifiers.registry import load_rules
    from replay.audit.catalogue import resolve_run
    from replay.cases.report import grades_json, grades_junit, grades_text
    from replay.cases.suite import SuiteSettings, find_trials, grade_all
    from replay.cases.summary import movement, read_saved
    from replay.cli.consulting import open_inquiry
    from replay.cli.reporting import read_policy
    from replay.cli.terminal import emit, emit_json, progress
    from replay.execute.replayer.plan import Options
    from replay.parallel import Workers

    places = agent_options.with_suite(places, suite)
    if not places and not rule_files:
        raise click.UsageError("Name a PATH with cases, a --suite, or a file of --rules.")
    load_rules(rule_files)
    how = Options(backend, image, timeout)
    settings = SuiteSettings(how, rule_files, read_policy(policy), keep, again)
    saved = read_saved(compare) if compare else None
    trials = find_trials(tuple(map(resolve_run, places)), name, rule_files)
    if not trials:
        raise UserError(f"Found no run to test in {', '.join(map(str, places or rule_files))}.")
    inquiry = open_inquiry(**consent)
    with progress("Testing") as advance:
        grades = grade_all(trials, settings, Workers(jobs, scheduler), advance, inquiry)
    judge = inquiry.account() if inquiry else ""
    moved = None if saved is None else movement(grades, saved)
    if form == "json":
        emit_json(grades_json(grades, moved, judge))
    else:
        emit([grades_junit(grades)] if form == "junit" else grades_text(grades, moved, judge))
    return int(any(grade.failed for grade in grades))
