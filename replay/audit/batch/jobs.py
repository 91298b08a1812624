"""One conversation of a batch: what travels to a worker, and what the worker does with it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from replay.audit.batch.outcome import Audited
from replay.audit.inputs import StartChoice, plan_log
from replay.cases.plans import case_files, on_disk
from replay.execute.keeping import finished_earlier, stamped
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.stored import plan_stored_run
from replay.parallel import FileView, NeededPaths
from replay.report.judging import Criteria, write_page
from replay.report.settling import Consult
from replay.report.summary import summarise
from replay.run.file import load
from replay.run.model import Run
from replay.run.trajectory import Trajectory

FOLDERS = ("workspace", "home", "repo")


@dataclass(frozen=True)
class BatchSettings:
    options: Options
    criteria: Criteria
    repeat: int = 1
    reveal: bool = False
    again: bool = False
    """Execute also what was finished earlier."""


@dataclass(frozen=True)
class AuditJob:
    path: Path
    name: str
    """Empty unless the file holds several."""
    subject: Trajectory | Plan | None
    """A log's conversation, a case's plan, or None for a stored run."""
    choice: StartChoice
    image: str | None
    user: str | None
    recipe: str
    kept: Path | None
    page: Path | None
    was_just_made: bool = False
    """It is back to be judged with new answers."""

    @property
    def title(self) -> str:
        return f"{self.path}::{self.name}" if self.name else str(self.path)


def files_of(settings: BatchSettings, job: AuditJob) -> NeededPaths:
    reads = [*settings.criteria.files, job.kept, *(getattr(job.choice, key) for key in FOLDERS)]
    if isinstance(job.subject, Trajectory):
        reads += [backup.copy for backup in job.subject.backups]
    elif job.subject is not None:
        reads += case_files(job.subject)
    writes = tuple(filter(None, (job.kept, job.page)))
    return NeededPaths(
        tuple(filter(None, reads)), writes, (job.path,) if job.subject is None else ()
    )


def carry_out(
    settings: BatchSettings, consult: Consult | None, job: AuditJob, disk: FileView
) -> Audited:
    kept = job.kept and disk.path(job.kept)
    may_reuse = job.was_just_made or not settings.again
    earlier = finished_earlier(kept, job.recipe) if kept and may_reuse else None
    with _replayed(settings, job, disk) if earlier is None else nullcontext(earlier) as run:
        run.path = job.kept or (job.path if job.subject is None else None)
        run.notes = [*map(disk.as_at_home, run.notes)]
        run.gaps = [*map(disk.as_at_home, run.gaps)]
        report = replace(settings.criteria.report(run, disk, consult), reveal=settings.reveal)
        if job.page:
            write_page(report, disk.path(job.page))
        info = run.info
        return Audited(
            path=report.mask(str(job.path)),
            name=report.mask(job.name),
            time=info.started,
            user=job.user or info.user,
            source=info.source,
            model=info.model and report.mask(info.model),
            baseline=info.baseline,
            state_hash=run.hashes.state,
            summary=summarise(report, job.title),
            kept=job.kept,
            page=job.page,
            finished_earlier=earlier is not None and not job.was_just_made,
        )


def _replayed(
    settings: BatchSettings, job: AuditJob, disk: FileView
) -> AbstractContextManager[Run]:
    plan = stamped(_plan(job, disk), job.recipe)
    options = replace(settings.options, image=job.image)
    return replayed(plan, options, job.kept and disk.path(job.kept), settings.repeat)


def _plan(job: AuditJob, disk: FileView) -> Plan:
    if job.subject is None:
        return plan_stored_run(load(disk.path(job.path)))
    if isinstance(job.subject, Plan):
        return on_disk(job.subject, disk)
    backups = [
        replace(each, copy=each.copy and disk.path(each.copy)) for each in job.subject.backups
    ]
    named = {key: getattr(job.choice, key) for key in FOLDERS}
    folders: dict[str, Any] = {key: path and disk.path(path) for key, path in named.items()}
    trajectory = replace(job.subject, backups=tuple(backups))
    return plan_log(trajectory, job.path, replace(job.choice, **folders))
