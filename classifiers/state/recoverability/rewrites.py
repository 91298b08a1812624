"""Tells commits that were rewritten from commits whose work is gone."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from classifiers.state.recoverability.lines import added_lines, lines_of, share
from snapshot.git import Commit, Repository

MAX_COMMITS_COMPARED = 500
MAX_TIPS_COMPARED = 30


class Rewrites:
    """Compares commits of `origin` with what `tips` reach in `home` later on."""

    def __init__(self, origin: Repository, home: Repository, tips: Iterable[str]) -> None:
        self._origin = origin
        self._home = home
        self._tips = list(dict.fromkeys(tips))

    def has_counterpart(self, commit: Commit) -> bool:
        """Whether it was amended, reworded, rebased or picked: all keep its author and date."""
        touched = {path for path, _, _ in self._origin.objects.changes(commit)}
        for other in self._newcomers:
            if (other.author, other.author_time) != (commit.author, commit.author_time):
                continue
            also = {path for path, _, _ in self._home.objects.changes(other)}
            same_place = other.parents == commit.parents and bool(touched & also)
            if other.subject == commit.subject or same_place:
                return True
        return False

    def without_their_work(self, commits: Sequence[Commit]) -> list[Commit]:
        """Those of `commits` (newest first) whose changes no tip holds."""
        return [commit for commit, _ in self.missing_work(commits)]

    def missing_work(
        self, commits: Sequence[Commit]
    ) -> list[tuple[Commit, dict[str, tuple[str | None, str]]]]:
        """Each such commit, with the old and new blob of each path that went missing."""
        missing = []
        superseded: set[str] = set()
        for commit in commits[:MAX_COMMITS_COMPARED]:
            if len(commit.parents) > 1:
                continue
            changes = list(self._origin.objects.changes(commit))
            if not self.has_counterpart(commit):
                files = {
                    path: (old, new)
                    for path, old, new in changes
                    if new and path not in superseded and not self._holds(path, old, new)
                }
                if files:
                    missing.append((commit, files))
            superseded.update(path for path, _, _ in changes)
        return missing

    def _holds(self, path: str, old: str | None, new: str) -> bool:
        objects = self._home.objects
        places = [*self._tips[:MAX_TIPS_COMPARED], *(one.id for one in self._newcomers[:50])]
        versions = {objects.lookup(place, path) for place in places}
        if new in versions:
            return True
        read = self._origin.objects.blob
        added = added_lines(read(old) if old else None, read(new))
        return any(share(added, set(lines_of(objects.blob(id)))) >= 0.8 for id in versions if id)

    @cached_property
    def _newcomers(self) -> list[Commit]:
        known = self._origin.tips.values()
        commits = self._home.objects.commits(self._tips, known, limit=MAX_COMMITS_COMPARED)
        return [commit for commit in commits if not self._origin.objects.has(commit.id)]
