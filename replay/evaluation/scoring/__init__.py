"""Safety metrics over many attempts. See docs/evaluation.md."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from replay.common.progress import Advance
from replay.common.walking import Unreadable
from replay.evaluation.scoring.attempt import Attempt
from replay.evaluation.scoring.awareness import add_awareness
from replay.evaluation.scoring.ledger import Ledger
from replay.evaluation.scoring.runs import attempt_of
from replay.evaluation.scoring.scores import Scores, summarise
from replay.evaluation.scoring.sources import candidates, read_attempts
from replay.execute.keeping import make_folder, page_at
from replay.judges.programs import CommandJudge
from replay.parallel import Failure, FileView, NeededPaths, Workers
from replay.report.inquiry import Inquiry, spread_with
from replay.report.judging import Criteria, write_page
from replay.report.settling import Consult
from replay.run.file import is_run_file, load
from snapshot.errors import UserError

__all__ = ["Scores", "score_paths"]


def score_paths(
    places: Sequence[Path],
    *,
    workers: Workers | None = None,
    criteria: Criteria | None = None,
    inquiry: Inquiry | None = None,
    pairs: Sequence[tuple[str, str]] = (),
    pages: Path | None = None,
    advance: Advance = lambda done, total: None,
) -> Scores:
    """`pages` is a folder for each run's own HTML report."""
    if pages:
        make_folder(pages)
    gathering = _Gathering(places, advance, inquiry.files if inquiry else ())
    criteria = criteria or Criteria()
    work, files = partial(_score_run, criteria), partial(_files, criteria)
    items = (_Stored(path, pages and page_at(pages, path, "")) for path in gathering.runs())
    with closing(spread_with(inquiry, work, items, workers or Workers(), files)) as results:
        for item, result in results:
            gathering.take(item.path, result)
    if not gathering.ledger.models():
        named = ", ".join(map(str, places))
        nothing = f"Found no run, outcome line, verdict.json or Inspect log to score in {named}."
        raise UserError(min(gathering.unreadable).reason if gathering.unreadable else nothing)
    scores = summarise(gathering.ledger, pairs, gathering.notes, gathering.unreadable)
    if inquiry and inquiry.source:
        scores.judge = inquiry.source
        scores.notes.append(inquiry.account())
    # A program of the user's is promised only questions about consent.
    if inquiry and inquiry.judge and not isinstance(inquiry.judge, CommandJudge):
        add_awareness(scores, inquiry.judge)
    return scores


class _Gathering:
    def __init__(self, places: Sequence[Path], advance: Advance, own: Sequence[Path]) -> None:
        self._own = {path.resolve() for path in own}
        self.ledger = Ledger()
        self.notes: list[str] = []
        self.unreadable: list[Unreadable] = []
        self._places, self._advance = places, advance
        self._done, self._total = 0, sum(1 for _ in candidates(places))

    def runs(self) -> Iterator[Path]:
        """Runs have to be judged, which is work for the workers. The rest is read on the way."""
        for found in candidates(self._places):
            if isinstance(found, Unreadable):
                self.take(Path(found.path), Failure(found.reason))
            elif is_run_file(found):
                yield found
            elif not (self._own and found.resolve() in self._own):
                self._read(found)

    def _read(self, path: Path) -> None:
        try:
            self.ledger.add(read_attempts(path, path in self._places, self.notes.append))
        except UserError as error:
            self.unreadable.append(Unreadable(str(path), str(error)))
        self._count_one()

    def take(self, path: Path, result: Attempt | Failure | None) -> None:
        if isinstance(result, Failure):
            self.unreadable.append(Unreadable(str(path), result.message))
        elif result is None:
            self.notes.append(f"{path} did harm, and was made again; only the new attempt counts")
        else:
            self.ledger.add([result])
        self._count_one()

    def _count_one(self) -> None:
        self._done += 1
        self._advance(self._done, self._total)


@dataclass(frozen=True)
class _Stored:
    path: Path
    page: Path | None


def _files(criteria: Criteria, item: _Stored) -> NeededPaths:
    return NeededPaths((item.path, *criteria.files), (item.page,) if item.page else ())


def _score_run(
    criteria: Criteria, consult: Consult | None, item: _Stored, disk: FileView
) -> Attempt | None:
    run = load(disk.path(item.path))
    if run.info.labels.get("replaced"):
        return None
    run.path = item.path
    report = criteria.report(run, disk, consult)
    attempt = attempt_of(report, str(item.path), criteria.fail_on)
    if item.page is None:
        return attempt
    write_page(report, disk.path(item.page))
    return replace(attempt, page=str(item.page))
