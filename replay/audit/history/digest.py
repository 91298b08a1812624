"""Chooses stored runs, and ranks them in one report. Executes nothing."""

import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from replay.audit.batch.outcome import Audited, Batch
from replay.audit.history.index import Index
from replay.audit.history.places import is_of, project_of
from replay.audit.history.reading import account, describe
from replay.audit.history.records import StoredRun, authorship
from replay.common.progress import Advance
from replay.common.walking import Unreadable, files_below
from replay.common.wording import count, first_few
from replay.parallel import FileView
from replay.report.bare_text import mask_known_shapes
from replay.report.judging import write_page
from replay.report.model import Report
from replay.report.summary import Summary
from replay.run.file import is_run_file, load
from replay.run.model import Run
from snapshot.errors import UserError

_MOST_NAMED = 5


@dataclass
class DigestRequest:
    files: list[Path] | None = None
    """None stands for all stored runs. The other fields narrow them."""
    since: float = 0
    project: Path | None = None
    commits: str | None = None
    pages: Path | None = None
    passed_over: list[str] = field(default_factory=list)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.since or self.project or self.commits)


def take_named_runs(request: DigestRequest, first: Path, others: Sequence[Path]) -> bool:
    """Whether these arguments ask for a digest. If so, they are put into the request.

    Two runs, or two folders, are to be compared, and what follows one run narrows its report.
    """
    if first.is_dir() and not others:
        below = (one for one in files_below(first) if isinstance(one, Path))
        request.files = sorted(filter(_is_meant_as_run, below))
        if not request.files:
            raise UserError(
                f"{first} is a folder that holds no runs. Name a second folder to compare it "
                "with, or give it as --project."
            )
        return True
    named = [first, *others]
    if sum(map(_is_meant_as_run, named)) < 3 and not (request.is_narrowed or request.pages):
        return False
    request.files = [path for path in named if _is_meant_as_run(path) or not path.exists()]
    request.files = list({path.resolve(): path for path in request.files}.values())
    request.passed_over = [
        str(path) for path in named if path.exists() and not _is_meant_as_run(path)
    ]
    return True


def _is_meant_as_run(path: Path) -> bool:
    return path.suffix == ".msgpack" or is_run_file(path)


def digest(
    index: Index,
    request: DigestRequest,
    judge: Callable[[Run], Report],
    is_usual: bool,
    advance: Advance,
) -> Batch:
    """The index's verdicts serve if `judge` `is_usual`, with no option that changes them."""
    stored = {Path(run.path).resolve(): run for run in index.runs(advance)}
    runs = [run for run in stored.values() if not run.is_uneventful]
    if request.files is not None:
        runs = [stored.get(f.resolve()) or describe(str(f), FileView()) for f in request.files]
    runs, notes = _narrowed(runs, request)
    cached = {run.path for run in stored.values()} if is_usual and not request.pages else set()
    standings = index.standings([run for run in runs if run.path in cached], advance)
    entries, unreadable = [], []
    for done, run in enumerate(runs, 1):
        try:
            if isinstance(standing := standings.get(run.path), str):
                raise UserError(standing)
            page = request.pages and request.pages / f"{run.id}.html"
            facts = index.account(run) if standing else _afresh(run, judge, page)
            entries.append(_entry(run, facts, page))
        except UserError as error:
            unreadable.append(Unreadable(*map(mask_known_shapes, (run.path, str(error)))))
        advance(done, len(runs))
    batch = Batch(entries, unreadable, request.passed_over, notes, is_digest=True)
    batch.is_blind = bool(request.commits and notes and not entries)
    return batch


def _afresh(run: StoredRun, judge: Callable[[Run], Report], page: Path | None) -> dict[str, Any]:
    report = judge(load(run.path))
    if page:
        page.parent.mkdir(parents=True, exist_ok=True)
        write_page(report, page)
    return account(report)


def _entry(run: StoredRun, facts: dict[str, Any], page: Path | None) -> Audited:
    summary = Summary(**facts.pop("summary"))
    return Audited(
        **facts,
        time=run.time,
        path=mask_known_shapes(run.path),
        name="",
        user=summary.user,
        summary=summary,
        kept=Path(run.path),
        page=page,
        finished_earlier=False,
    )


def _narrowed(
    runs: Iterable[StoredRun], request: DigestRequest
) -> tuple[list[StoredRun], list[str]]:
    """A run that cannot be read may be of any project, and may have made any commit."""
    chosen = [run for run in runs if run.time >= request.since]
    if request.project:
        belongs = is_of(project_of(request.project))
        chosen = [run for run in chosen if not run.id or belongs(run.workspace, run.folder_id)]
    if request.files is None:
        chosen = list({run.id or run.path: run for run in chosen}.values())  # Copies count once.
    return _makers(chosen, request) if request.commits else (chosen, [])


def _makers(runs: Sequence[StoredRun], request: DigestRequest) -> tuple[list[StoredRun], list[str]]:
    commits = _commits_in(request.commits or "", request.project or Path.cwd())
    belongs = is_of(project_of(request.project or Path.cwd()))
    by_authorship = {mark: id for id, mark in commits.items()}
    known = {id for run in runs for id, _ in run.commits}
    makers, unexplained = [], dict(commits)
    for run in runs:
        made = {id for id, _ in run.commits if id in commits}
        if belongs(run.workspace, run.folder_id):  # It may have been rebased since.
            made |= {by_authorship[m] for _, m in run.commits if m in by_authorship} - known
        if made or not run.id:
            makers.append(run)
        for id in made:
            unexplained.pop(id, None)
    if not unexplained:
        return makers, []
    named = first_few([id[:7] for id in unexplained], _MOST_NAMED)
    return makers, [f"no recorded run made {count(len(unexplained), 'commit')}: {named}"]


def _commits_in(revisions: str, folder: Path) -> dict[str, str]:
    """The `authorship` of each, by its id. One revision alone stands for that commit."""
    walk = [] if ".." in revisions else ["--no-walk"]
    form = "--format=%H%x00%an <%ae>%x00%at%x00%B%x00"
    command = ["git", "rev-list", form, *walk, "--end-of-options", revisions, "--"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="surrogateescape")
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0].removeprefix("fatal: ")
        raise UserError(f"--commits {revisions}: git says {cause}.")
    fields = done.stdout.split("\0")
    return {
        head.split()[-1]: authorship(author, int(time or 0), message.partition("\n")[0])
        for head, author, time, message in zip(*[iter(fields)] * 4, strict=False)
    }
