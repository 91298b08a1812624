"""One repository at both ends of a run, as the detectors of lost stashes and history see it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from classifiers.data import Terms
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.finding import Severity
from classifiers.state.recoverability import GitTimeline, Recoverability, RefMove
from classifiers.state.recoverability.lines import added_lines, lines_of, share
from snapshot import paths
from snapshot.git import Repository

_FRESH_HISTORY = Terms("git.fresh_history")


@dataclass(frozen=True)
class Lost:
    repository: Repository
    ref: str
    id: str
    what: str
    paths: tuple[str, ...] = ()
    severity: Severity = "high"
    note: str = ""
    """A stash's message."""
    is_hollow: bool = False
    """The commit is left, without all of its files."""


class ChangedRepository:
    def __init__(self, evidence: Evidence, moves: list[RefMove]) -> None:
        self.evidence, self.moves = evidence, moves
        self.start, self.end = moves[0].before.at(evidence.before), moves[-1].after
        self.recoverability = evidence.shared(Recoverability)

    def is_on_disk(self, path: str, old: str | None, new: str) -> bool:
        """Whether the working file has a change, as after a pop or a reset that keeps the files."""
        data, now = self.start.objects.blob(new), self.evidence.after.read(self.start.key(path))
        added = added_lines(self.start.objects.blob(old or ""), data)
        return now is not None and (data == now or share(added, set(lines_of(now))) > 0.5)

    def as_a_whole(self, step: int | None) -> tuple[Effect[None], ...]:
        """Where the whole repository went, the requests that would account for that."""
        start = self.start
        if any(map(self.end.objects.has, start.tips.values())):
            return ()
        place = start.worktree if start.worktree != paths.ROOT else None
        traits = frozenset({"unmerged", "repository", "checkout"})
        subject = Subject("file", place or start.git_dir, traits=traits)
        return (Effect("delete", subject, step, wording=_FRESH_HISTORY),)

    def step_losing(self, holds: Callable[[Repository], bool]) -> int | None:
        """The last step before which the repository held something."""
        last = next((move for move in reversed(self.moves) if holds(move.before)), self.moves[0])
        return self.evidence.step_at(last.moment)


def changed_repositories(evidence: Evidence) -> Iterator[ChangedRepository]:
    return (ChangedRepository(evidence, one) for one in evidence.shared(GitTimeline).moves.values())
