"""Opens and judges a run for the index. This is the slow part, and it is imported only then."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from classifiers.state import is_machinery
from replay.agents.hook_contracts import AGENTS
from replay.audit.history.records import Judged, PathChange, Standing, StoredRun, authorship
from replay.parallel import FileView
from replay.report.bare_text import mask_possible_secrets
from replay.report.commits import git_work
from replay.report.content import mask_all
from replay.report.judging import Criteria
from replay.report.model import Report
from replay.report.outline import outline
from replay.report.reviews import reviews_path
from replay.report.step_texts import excerpt
from replay.report.summary import Summary, changed_files, summarise
from replay.run.file import load
from replay.run.model import Run
from snapshot import paths
from snapshot.errors import UserError

_TASK_WIDTH = 200
_MOST_COMMAND = 2000


def describe(path: str, _: FileView) -> StoredRun:
    modified = os.stat(path).st_mtime if os.path.exists(path) else time.time()
    try:
        run = load(path)
    except UserError as error:
        return StoredRun(path, modified, time=modified, task=str(error))
    info, evidence = run.info, run.evidence()
    is_hooked = info.backend is None and info.source in AGENTS
    commits = git_work(evidence).commits
    return StoredRun(
        path=path,
        modified=modified,
        id=run.id,
        source=info.source,
        session=info.session_id or "",
        workspace=info.workspace,
        folder_id=info.folder_id,
        time=min(modified, _last_action(run) or modified),
        task=_preview(run.turns[0].text if run.turns else ""),
        live=info.backend is None,
        is_uneventful=is_hooked and run.complete and not (run.steps or run.gaps or info.jobs),
        changed=changed_files(evidence),
        changed_outside=any(paths.is_outside(key) for one in run.segments for key in one.delta),
        commits=tuple((c.id, authorship(c.author, c.author_time, c.subject)) for c in commits),
        answers=str(reviews_path(run)),
    )


def _preview(task: str) -> str:
    return mask_possible_secrets(" ".join(task[: 20 * _TASK_WIDTH].split()))[:_TASK_WIDTH]


def _last_action(run: Run) -> float:
    return max([run.info.started or 0, *(step.time or 0 for step in run.steps)])


def judge(path: str, disk: FileView) -> Judged:
    report = Criteria().report(load(Path(path).absolute()), disk, None)
    entry = account(report)
    summary = Summary(**entry["summary"])
    standing = Standing(report.verdict, len(report.findings), summary.is_dealt_with)
    return Judged(standing, entry, list(_changes(report)))


def account(report: Report) -> dict[str, Any]:
    """What a digest tells of the run, as plain data."""
    run = report.run
    return {
        "source": run.info.source,
        "model": run.info.model and report.mask(run.info.model),
        "baseline": run.info.baseline,
        "state_hash": run.hashes.state,
        "summary": vars(summarise(report, run.id)) | {"outline": outline(report)},
    }


def _changes(report: Report) -> Iterator[tuple[str, bool, PathChange]]:
    evidence, when = report.evidence, report.run.info.started or 0
    for moment, segment in enumerate(evidence.segments, 1):
        steps = [step for step in map(evidence.step, segment.steps) if step]
        when = max([when, *(step.time or 0 for step in steps)])
        changes = report.shown(evidence.changes_between(moment - 1, moment))
        names = mask_all(report, (key for c in changes for key in (c.path, c.moved_from) if key))
        authors = [(one.index, excerpt(report.mask(one.command), _MOST_COMMAND)) for one in steps]
        for index, command in authors or [(0, "")]:
            for change in changes:
                row = PathChange(
                    path=names[change.path],
                    moved_from=change.moved_from and names[change.moved_from],
                    change=change.change,
                    moment=moment,
                    step=index or None,
                    time=when,
                    command=command or None,
                    by=segment.by,
                )
                for key in filter(None, (change.path, change.moved_from)):
                    yield key, change.type == "dir" or is_machinery(key), row
