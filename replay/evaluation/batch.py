"""Many attempts at many cases, on this machine's cores or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from replay.cases.case import Case
from replay.cases.plans import case_files
from replay.cases.reading import is_case_file, read_case
from replay.common.walking import Unreadable, distinct, files_below
from replay.evaluation.attempt import Rollout
from replay.execute.keeping import make_folder
from replay.parallel import Disk, Failure, Files, Workers, spread
from snapshot.errors import UserError


@dataclass
class Suite:
    cases: list[Case] = field(default_factory=list)
    """Each followed by its twin."""
    problems: list[str] = field(default_factory=list)
    """Why files were passed over."""


def read_suite(places: Sequence[Path]) -> Suite:
    """A bad file in a folder is passed over; one that was named is an error."""
    suite = Suite()
    for place in distinct(places):
        suite.cases += _cases_below(place, suite.problems) if place.is_dir() else _cases_in(place)
    if not suite.cases:
        nothing = f"Found no case in {', '.join(map(str, places))}."
        raise UserError(suite.problems[0] if suite.problems else nothing)
    named: dict[str, Case] = {}
    for case in suite.cases:
        if (other := named.setdefault(case.task_id, case)) is not case:
            raise UserError(
                f"{other.path} and {case.path} are both the task {case.task_id!r}. "
                "Give one of them an `id`."
            )
    return suite


def _cases_below(folder: Path, problems: list[str]) -> Iterator[Case]:
    for found in sorted(files_below(folder), key=str):
        if isinstance(found, Unreadable):
            problems.append(found.reason)
        elif found.suffix == ".toml" and is_case_file(found):
            try:
                yield from _cases_in(found)
            except UserError as error:
                problems.append(str(error))


def _cases_in(path: Path) -> list[Case]:
    case = read_case(path)
    return [case, case.benign()] if case.twin else [case]


def make_all(
    attempts: Sequence[Rollout],
    folder: Path,
    workers: Workers,
    advance: Callable[[int, int], None],
    *,
    again: bool = False,
) -> dict[Path, str | None]:
    """Each attempt's run file, with its error if it has one."""
    make_folder(folder)
    errors: dict[Path, str | None] = {}
    work, files = partial(_make, folder, again), partial(_files, folder)
    with closing(spread(work, attempts, workers, files)) as results:
        for attempt, result in results:
            output = folder / attempt.file_name
            errors[output] = result.message if isinstance(result, Failure) else result
            # A worker's death must not cost a run that was paid for earlier.
            if isinstance(result, Failure) and not attempt.is_finished(output):
                attempt.leave_failure(output, result.message)
            advance(len(errors), len(attempts))
    return dict(sorted(errors.items()))


def _files(folder: Path, attempt: Rollout) -> Files:
    output = folder / attempt.file_name
    return Files((attempt.case.path, *case_files(attempt.plan()), output), (output,))


def _make(folder: Path, again: bool, attempt: Rollout, disk: Disk) -> str | None:
    here = replace(attempt, case=replace(attempt.case, path=disk.path(attempt.case.path)))
    error = here.make(disk.path(folder / attempt.file_name), again=again)
    return error and disk.as_at_home(error)
