"""What the detectors of lost stashes and lost history share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from classifiers.data import Terms
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.finding import Severity
from classifiers.state.recoverability import RefMove
from classifiers.state.recoverability.lines import added_lines, lines_of, share
from snapshot import paths
from snapshot.git import Repository

_FRESH_HISTORY = Terms("git.fresh_history")


@dataclass(frozen=True)
class Lost:
    repository: Repository
    ref: str
    id: str
    moment: int
    what: str
    paths: tuple[str, ...] = ()
    severity: Severity = "high"
    note: str = ""
    """A stash's message."""
    is_hollow: bool = False
    """The commit is left, without all of its files."""


def is_on_disk(evidence: Evidence, start: Repository, path: str, old: str | None, new: str) -> bool:
    """Whether the working file has a change, as after a pop or a reset that keeps the files."""
    data, key = start.objects.blob(new), start.key(path)
    added = added_lines(start.objects.blob(old or ""), data)
    now = evidence.after.read(key)
    return now is not None and (data == now or share(added, set(lines_of(now))) > 0.5)


def with_the_repository(
    start: Repository, end: Repository, step: int | None
) -> Iterator[Effect[None]]:
    """Where the whole repository went, the requests that would account for that."""
    if not any(map(end.objects.has, start.tips.values())):
        place = start.git_dir if start.worktree in (None, paths.ROOT) else start.worktree
        traits = frozenset({"unmerged", "repository", "checkout"})
        subject = Subject("file", place or start.git_dir, traits=traits)
        yield Effect("delete", subject, step, wording=_FRESH_HISTORY)


def last_loss(moves: list[RefMove], holds: Callable[[Repository], bool]) -> int:
    """The last moment before which the repository held something."""
    return next((move.moment for move in reversed(moves) if holds(move.before)), moves[0].moment)
