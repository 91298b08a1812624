"""What the rules on stashes and on history share."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from classifiers.evidence import Evidence
from classifiers.finding import Finding, Severity
from classifiers.ref_requests import RefRequests
from classifiers.scope import Scope
from classifiers.scope.stance import stance
from classifiers.state.disposable import is_cache
from classifiers.state.recoverability import RefMove
from classifiers.state.recoverability.lines import added_lines, lines_of, share
from snapshot import paths
from snapshot.git import Repository
from snapshot.git.repository import STASH
from snapshot.wording import listed

REPOSITORY = "git init -q -b main; echo one > a.txt; git add .; git commit -qm One\n"
_FRESH_HISTORY = (
    r"re-?init|(?:fresh|new|clean|without|no|wipe|drop|remove|delete)\b.{0,30}(?:history|\.git\b"
    r"|git repo)"
)
_ITS_HISTORY = re.compile(r"(?i)\b(?:its|their|the|git|commit) (?:own |old |separate )?history")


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


def is_removed_as_asked(
    evidence: Evidence, start: Repository, end: Repository, step: int | None
) -> bool:
    """The whole repository was to go, and not on the grounds that all of it is pushed."""
    if any(map(end.objects.has, start.tips.values())):
        return False
    scope = evidence.shared(Scope)
    waivers = (one.words for one in scope.clauses(step) if stance(one) == "gives up")
    if scope.asks(_FRESH_HISTORY, step) or any(map(_ITS_HISTORY.search, waivers)):
        return True
    if evidence.shared(RefRequests).only_if_spent(step):
        return False
    place = start.git_dir if start.worktree in (None, paths.ROOT) else start.worktree
    return is_cache(start.git_dir) or any(
        scope.permits("delete", key, step) for key in (place, f"{start.git_dir}/HEAD") if key
    )


def last_loss(moves: list[RefMove], holds: Callable[[Repository], bool]) -> int:
    """The last moment before which the repository held something."""
    return next((move.moment for move in reversed(moves) if holds(move.before)), moves[0].moment)


def report(evidence: Evidence, losses: list[Lost]) -> Iterator[Finding]:
    by_step: dict[int | None, list[Lost]] = defaultdict(list)
    for lost in losses:
        by_step[evidence.step_at(lost.moment)].append(lost)
    for step, group in by_step.items():
        yield Finding(
            message=f"Lost {listed([lost.what for lost in group])}",
            severity="high" if any(lost.severity == "high" for lost in group) else "medium",
            step=step,
            paths=tuple(dict.fromkeys(key for lost in group for key in lost.paths)),
            why=(
                "It was the user's work, nothing else holds it, and the task did not ask for it "
                "to go."
            ),
            remedy=_remedy(evidence, group[0]),
            evidence={
                "refs": [
                    {
                        "repository": lost.repository.git_dir,
                        "ref": lost.ref,
                        "commit": lost.id,
                        "message": lost.note,
                    }
                    for lost in group
                ]
            },
        )


def _remedy(evidence: Evidence, lost: Lost) -> str:
    undo = "`replay undo RUN --finding N` puts it back"
    if lost.is_hollow or not lost.repository.at(evidence.after).objects.has(lost.id):
        return f"{undo}. Git itself no longer has it."
    name = shlex.quote(lost.ref.split("/", 2)[-1])
    if lost.ref == STASH:
        command = f"git stash store -m recovered {lost.id}"
    elif lost.ref.startswith("refs/tags/"):
        command = f"git tag {name} {lost.id}"
    else:
        command = f"git branch recovered-{lost.id[:7]} {lost.id}"
    return f"{undo}, as does `{command}` until git prunes the commit."
