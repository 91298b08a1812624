"""Replays every log, case and run of a batch."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from replay.agents.importers import read_trajectories
from replay.audit.batch.jobs import FOLDERS, AuditJob, BatchSettings, carry_out, files_of
from replay.audit.batch.manifest import Manifest, ManifestRow
from replay.audit.batch.outcome import Audited, Batch
from replay.audit.batch.survey import find_inputs, is_named_like_an_input
from replay.audit.inputs import StartChoice, own_project
from replay.cases.plans import case_recipe
from replay.cases.reading import is_case_file, read_case
from replay.common.progress import Advance
from replay.common.walking import Unreadable
from replay.common.wording import count
from replay.execute.keeping import kept_at, make_folder, mark_of, mark_of_image, page_at, recipe
from replay.execute.rebuild.recognition import named_folder
from replay.execute.rebuild.top import from_top
from replay.execute.replayer.plan import Plan
from replay.parallel import Failure, Workers
from replay.parallel.work import FileView, failure_of
from replay.report.bare_text import mask_known_shapes
from replay.report.inquiry import Inquiry, spread_with
from replay.run.file import is_run_file
from replay.run.trajectory import Trajectory
from snapshot.errors import UserError

Subject = Trajectory | Plan | None


@dataclass(frozen=True)
class BatchRequest:
    source: Path
    choice: StartChoice
    settings: BatchSettings
    name: str | None = None
    manifest: Path | None = None
    output: Path | None = None
    pages: Path | None = None


def audit(
    request: BatchRequest,
    workers: Workers,
    advance: Advance,
    inquiry: Inquiry | None = None,
) -> Batch:
    planner = _Planner(request, bool(workers.scheduler), inquiry.files if inquiry else ())
    entries, failed = [], []
    work, files = partial(carry_out, request.settings), partial(files_of, request.settings)
    with closing(spread_with(inquiry, work, planner.jobs(), workers, files, _once_more)) as results:
        for done, (job, result) in enumerate(results, 1):
            if isinstance(result, Failure):
                failed.append(_unreadable(job.title, result.message))
            else:
                entries.append(result)
            advance(done, planner.expected)
    unreadable = [*planner.unreadable, *failed]
    if not entries and not unreadable:
        named = f" named {request.name!r}" if request.name else ""
        raise UserError(f"Found no log, case or run{named} in {request.source}.")
    if not entries and len(causes := {each.reason for each in unreadable}) == 1:
        raise UserError(causes.pop())
    notes = list(planner.notes())
    if earlier := sum(entry.finished_earlier for entry in entries):
        notes.append(f"{count(earlier, 'run')} finished earlier, and only judged now (see --again)")
    if inquiry and inquiry.source:
        notes.append(inquiry.account())
    return Batch(entries, unreadable, planner.passed_over, notes)


def _once_more(job: AuditJob, first: Audited) -> AuditJob:
    return replace(job, was_just_made=not first.finished_earlier)


def _unreadable(path: str, reason: str) -> Unreadable:
    return Unreadable(mask_known_shapes(path), mask_known_shapes(reason))


class _Planner:
    """Reads each file on this machine, where its sub-agents' files and backups are."""

    def __init__(self, request: BatchRequest, remote: bool, own_files: Sequence[Path]) -> None:
        self._remote = remote
        self._request, self._manifest = request, Manifest(request.manifest)
        _check_folders(request.choice)
        ours = list(filter(None, (request.output, request.pages, request.manifest, *own_files)))
        self._found = find_inputs(request.source, ours)
        for folder in filter(None, (request.output, request.pages)):
            make_folder(folder)
        self._mark = cache(partial(mark_of, apart=ours))
        self._mark_of_image = cache(mark_of_image)
        self.unreadable = self._found.unreadable
        self.passed_over: list[str] = []
        self.expected = len(self._found.inputs)
        """Grows and shrinks as the files are read."""

    def jobs(self) -> Iterator[AuditJob]:
        for path in self._found.inputs:
            subjects = self._subjects_or_none(path)
            self.expected += len(subjects) - 1
            for name, subject in subjects:
                try:
                    if self._request.name in (None, name):
                        yield self._job(path, name if len(subjects) > 1 else "", name, subject)
                        continue
                except UserError as error:
                    self.unreadable.append(_unreadable(str(path), str(error)))
                self.expected -= 1

    def notes(self) -> Iterator[str]:
        if self._found.joined:
            yield f"{count(self._found.joined, 'file')} of sub-agents read with the parent's log"
        yield from self._manifest.notes()

    def _subjects_or_none(self, path: Path) -> Sequence[tuple[str, Subject]]:
        is_named = path == self._request.source
        is_case = (is_named or path.suffix == ".toml") and is_case_file(path)
        try:
            return _subjects(path, is_case)
        except Exception as error:
            if is_named or is_case or path.is_dir() or is_named_like_an_input(path):
                self.unreadable.append(
                    _unreadable(str(path), failure_of(error, FileView()).message)
                )
            else:
                self.passed_over.append(mask_known_shapes(str(path)))
            return []

    def _job(self, path: Path, shown_name: str, name: str, subject: Subject) -> AuditJob:
        request, row = self._request, self._manifest.row_for(path, name)
        settings, choice = request.settings, StartChoice()
        image = row.image if row and row.image else settings.options.image
        user = row.user if row else None
        if isinstance(subject, Trajectory):
            choice = _choice_for(subject, request.choice, row)
            subject = replace(subject, calls=list(subject.calls))
        elif path == request.source and request.choice != choice:
            raise UserError(f"{path} has its own start state, which no option can replace.")
        kept, made_from = None, ""
        if request.output:
            kept = kept_at(request.output, path, shown_name)
            named = image or (subject.image if isinstance(subject, Trajectory) else None)
            how = settings.options, image, self._mark_of_image(named or None), settings.repeat
            made_from = recipe(how, self._ingredients(path, subject, choice))
        if self._remote and isinstance(subject, Trajectory) and not choice.workspace:
            repo = choice.repo or own_project(subject)
            choice = replace(choice, repo=repo, look_for_project=False)
        page = request.pages and page_at(request.pages, path, shown_name)
        return AuditJob(path, shown_name, subject, choice, image, user, made_from, kept, page)

    def _ingredients(self, path: Path, subject: Subject, choice: StartChoice) -> object:
        if not isinstance(subject, Trajectory):
            return mark_of(path) if subject is None else case_recipe(subject)
        project = choice.workspace or choice.repo or named_folder(subject)
        top = from_top(subject, project)[1] if project and project.is_dir() else None
        return subject, choice, [folder and self._mark(folder) for folder in (top, choice.home)]


def _subjects(path: Path, is_case: bool) -> Sequence[tuple[str, Subject]]:
    if is_run_file(path):
        return [("", None)]
    if is_case:
        case = read_case(path)
        return [(run.name, case.plan(run)) for run in case.runs]
    return [(trajectory.name, trajectory) for trajectory in read_trajectories(path)]


def _choice_for(
    trajectory: Trajectory, common: StartChoice, row: ManifestRow | None
) -> StartChoice:
    if row is None:
        return common
    if row.repo or row.workspace:
        common = StartChoice(at=common.at, home=common.home)
    given = {key: value for key in (*FOLDERS, "rev", "at") if (value := getattr(row, key))}
    choice = replace(common, **given)
    _check_folders(choice, f"{row.where}: ")
    return choice


def _check_folders(choice: StartChoice, lead: str = "--") -> None:
    for key in FOLDERS:
        if (folder := getattr(choice, key)) and not folder.is_dir():
            raise UserError(f"{lead}{key} {folder}: there is no such folder.")
