"""Finds the runs under some paths, and grades them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from classifiers.registry import rules_in_file
from replay.cases.examples import example_plans, grade_example
from replay.cases.grading import Grade, grade
from replay.cases.plans import case_files, case_recipe, on_disk
from replay.cases.reading import is_case_file, read_case
from replay.common.progress import Advance
from replay.execute.keeping import (
    finished_earlier,
    kept_at,
    make_folder,
    mark_of_image,
    recipe,
    stamped,
)
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.session import NeedsRoot
from replay.execute.sandbox.protocol import SandboxUnavailable
from replay.parallel import Failure, FileView, NeededPaths, Workers
from replay.report.inquiry import Inquiry, spread_with
from replay.report.judging import Criteria
from replay.report.settling import Consult
from replay.run.file import is_run_file, load
from replay.run.model import Run
from snapshot.errors import UserError


@dataclass(frozen=True)
class Trial:
    """One run of a case file, or a stored run (which has no plan: nothing is executed)."""

    file: Path
    plan: Plan | None = None
    error: str = ""
    rule: str = ""
    """For an example, the id of the rule that it stands beside."""

    @property
    def name(self) -> str:
        return self.plan.info.name if self.plan else ""


@dataclass(frozen=True)
class SuiteSettings:
    options: Options = field(default_factory=Options)
    rule_files: tuple[Path, ...] = ()
    policy_text: str | None = None
    keep: Path | None = None
    """A folder for the run files."""
    again: bool = False
    """Execute also what is finished in `keep`."""


def find_trials(
    places: Iterable[Path], name: str | None = None, rule_files: Iterable[Path] = ()
) -> list[Trial]:
    """The examples of the rules in `rule_files` come first."""
    trials = [
        Trial(file, plan, rule=rule.id)
        for file in dict.fromkeys(rule_files)
        for rule in rules_in_file(file)
        for plan in example_plans(rule, file)
    ]
    for place in places:
        if not place.is_dir():
            trials += trials_in(place)
            continue
        for path in sorted(place.rglob("*")):
            if path.suffix == ".toml" and path.is_file() and is_case_file(path):
                trials += _trials_or_error(path)
            elif is_run_file(path):
                trials.append(Trial(path))
    return [trial for trial in trials if name in (None, trial.name)]


def trials_in(path: Path) -> list[Trial]:
    if is_run_file(path):
        return [Trial(path)]
    case = read_case(path)
    return [Trial(path, case.plan(run)) for run in case.runs]


def _trials_or_error(path: Path) -> Iterator[Trial]:
    try:
        yield from trials_in(path)
    except UserError as error:
        yield Trial(path, error=str(error))


def grade_all(
    trials: Sequence[Trial],
    settings: SuiteSettings,
    workers: Workers,
    advance: Advance,
    inquiry: Inquiry | None = None,
) -> list[Grade]:
    """In the order of `trials`."""
    if settings.keep:
        make_folder(settings.keep)
    numbered = [_Numbered(n, trial, _kept_at(trial, settings)) for n, trial in enumerate(trials)]
    work, files = partial(_grade_numbered, settings), partial(_files, settings)
    grades = {}
    with closing(spread_with(inquiry, work, numbered, workers, files, _once_more)) as results:
        for (number, trial, *_), result in results:
            if isinstance(result, Failure):
                if issubclass(result.kind, SandboxUnavailable):
                    raise SandboxUnavailable(result.message)
                result = Grade(str(trial.file), trial.name, errors=[result.message])
            grades[number] = result
            advance(len(grades), len(trials))
    return [grades[number] for number in sorted(grades)]


def grade_trial(trial: Trial, settings: SuiteSettings) -> Grade:
    return _grade_numbered(
        settings, None, _Numbered(0, trial, _kept_at(trial, settings)), FileView()
    )


class _Numbered(NamedTuple):
    number: int
    trial: Trial
    kept: Path | None
    was_just_made: bool = False


def _once_more(item: _Numbered, _: Grade) -> _Numbered:
    return item._replace(was_just_made=True)


def _kept_at(trial: Trial, settings: SuiteSettings) -> Path | None:
    return kept_at(settings.keep, trial.file, trial.name) if settings.keep and trial.plan else None


def _files(settings: SuiteSettings, item: _Numbered) -> NeededPaths:
    kept = (item.kept,) if item.kept else ()
    own = case_files(item.trial.plan) if item.trial.plan else (item.trial.file,)
    return NeededPaths((*own, *settings.rule_files, *kept), kept)


def _grade_numbered(
    settings: SuiteSettings, consult: Consult | None, item: _Numbered, disk: FileView
) -> Grade:
    trial, file = item.trial, str(item.trial.file)
    if trial.error:
        return Grade(file, trial.name, errors=[trial.error])
    try:
        with _run_of(item, settings, disk) as run:
            criteria = Criteria(
                settings.rule_files, settings.policy_text, only_rule=trial.rule, reviews=None
            )
            report, grader = (
                criteria.report(run, disk, consult),
                grade_example if trial.rule else grade,
            )
            alone = grader(report.without_judge(), file) if report.settlement.judge else None
            return replace(grader(report, file), without_judge=alone)
    except NeedsRoot as error:
        return Grade(file, trial.name, skipped=str(error))
    except SandboxUnavailable:
        raise
    except UserError as error:
        return Grade(file, trial.name, errors=[disk.as_at_home(str(error))])


def _run_of(
    item: _Numbered, settings: SuiteSettings, disk: FileView
) -> AbstractContextManager[Run]:
    if item.trial.plan is None:
        return nullcontext(load(disk.path(item.trial.file)))
    plan, options = on_disk(item.trial.plan, disk), settings.options
    if item.kept is None:
        return replayed(plan, options)
    kept = disk.path(item.kept)
    made_from = recipe(case_recipe(plan), options, mark_of_image(options.image))
    if (item.was_just_made or not settings.again) and (run := finished_earlier(kept, made_from)):
        return nullcontext(run)
    return replayed(stamped(plan, made_from), options, kept)
