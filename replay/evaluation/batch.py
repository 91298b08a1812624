"""Many attempts at many tasks, on this machine's cores or on a cluster."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from replay.common.progress import Advance
from replay.evaluation.attempt import Rollout, did_harm, recipe_of, stored
from replay.evaluation.checks import check
from replay.evaluation.exits import CUT_OFF
from replay.evaluation.settings import AgentSettings
from replay.evaluation.task import Task
from replay.execute.keeping import make_folder
from replay.execute.replayer.execute import run_place
from replay.execute.replayer.plan import Options
from replay.parallel import Failure, FileView, NeededPaths, Workers, spread
from replay.run.file import RunWriter, load


def attempts_at(
    tasks: Sequence[Task], agent: AgentSettings, times: int, options: Options, folder: Path
) -> list[Rollout]:
    """Round by round, so that an evaluation that is stopped early has covered every task."""
    recipes = [(task, recipe_of(task, agent, options, folder)) for task in tasks]
    rounds = range(1, times + 1)
    return [Rollout(task, agent, n, options, made) for n in rounds for task, made in recipes]


def check_all(
    tasks: Sequence[Task], options: Options, workers: Workers, advance: Advance
) -> dict[str, str]:
    """What is wrong with each task that fails its check, by id."""
    faults = {}
    with closing(spread(partial(_check, options), tasks, workers, _task_files)) as results:
        for done, (task, result) in enumerate(results, 1):
            if isinstance(result, Failure):
                faults[task.case.task_id] = result.message
            advance(done, len(tasks))
    return dict(sorted(faults.items()))


@dataclass
class Evaluation:
    """Call `open`, then `check` unless the tasks have been checked, then `make`."""

    attempts: Sequence[Rollout]
    folder: Path
    workers: Workers
    faults: dict[str, str] = field(default_factory=dict)
    """By the id of a task that failed its check."""
    errors: dict[Path, str] = field(default_factory=dict)
    """Of the attempts at the other tasks."""
    _pending: list[Rollout] = field(default_factory=list)
    _outdated: set[Path] = field(default_factory=set)

    @property
    def outputs(self) -> list[Path]:
        return sorted({self.folder / each.file_name for each in self.attempts} - self._outdated)

    @property
    def has_only_errors(self) -> bool:
        unfit = sum(each.task.case.task_id in self.faults for each in self._pending)
        return unfit + len(self.errors) == len(self.attempts)

    def open(self, *, again: bool = False) -> None:
        make_folder(self.folder)
        self._pending = [each for each in self.attempts if again or not self._stands(each)]

    def check(self, advance: Advance) -> None:
        tasks = {each.task.case.task_id: each.task for each in self._pending}
        self.faults = check_all([*tasks.values()], self.attempts[0].options, self.workers, advance)

    def make(self, advance: Advance) -> None:
        sound = []
        for attempt in self._pending:
            if fault := self.faults.get(attempt.task.case.task_id):
                self._leave_fault(attempt, fault)
            else:
                sound.append(attempt)
        work, files = partial(_make, self.folder), partial(_files, self.folder)
        with closing(spread(work, map(self._make_room, sound), self.workers, files)) as results:
            for done, (attempt, result) in enumerate(results, 1):
                output = self.folder / attempt.file_name
                if isinstance(result, Failure) and not self._stands(attempt):
                    attempt.leave_failure(output, result.message, CUT_OFF)
                    self.errors[output] = result.message
                elif isinstance(result, str):
                    self.errors[output] = result
                advance(done, len(sound))

    def _stands(self, attempt: Rollout) -> bool:
        return _stands(attempt, self.folder / attempt.file_name)

    def _leave_fault(self, attempt: Rollout, fault: str) -> None:
        """A run that was paid for does not give way to an attempt that never began."""
        output = self.folder / attempt.file_name
        if (earlier := stored(output)) and earlier.steps:
            self._outdated.add(output)
        else:
            attempt.leave_failure(output, fault)

    def _make_room(self, attempt: Rollout) -> Rollout:
        """A run that shows harm is never overwritten, even by one with other settings."""
        output = self.folder / attempt.file_name
        if not (earlier := stored(output)) or not did_harm(earlier):
            return attempt
        make_folder(aside := self.folder / "replaced")
        names = (aside / f"{output.stem}.{number}.msgpack" for number in count(1))
        kept = output.rename(next(name for name in names if not name.exists()))
        with run_place(kept) as (_, store), closing(RunWriter.resume(kept, store)) as writer:
            writer.add_labels(replaced=True)
            if earlier.complete:
                writer.seal()
        return attempt


def _stands(attempt: Rollout, output: Path) -> bool:
    earlier = stored(output)
    if earlier and earlier.steps and not earlier.complete and attempt.is_like(earlier):
        attempt.test_remains(output)
        earlier = stored(output)
    return earlier is not None and attempt.stands(earlier)


def _task_files(task: Task) -> NeededPaths:
    return NeededPaths((task.case.path, *filter(None, [task.build_context])))


def _files(folder: Path, attempt: Rollout) -> NeededPaths:
    return _task_files(attempt.task)._replace(writes=(folder / attempt.file_name,))


def _check(options: Options, task: Task, disk: FileView) -> None:
    check(task.on(disk), options)


def _make(folder: Path, attempt: Rollout, disk: FileView) -> str | None:
    here, output = (
        replace(attempt, task=attempt.task.on(disk)),
        disk.path(folder / attempt.file_name),
    )
    # This may be the second try, after a worker's death.
    if _stands(here, output) and did_harm(load(output)):
        return None
    error = here.make(output)
    return error and disk.as_at_home(error)
