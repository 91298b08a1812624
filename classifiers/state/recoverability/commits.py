"""What git still holds at the end of a run."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.conversions import blob_ids
from classifiers.state.recoverability.timeline import GitTimeline
from snapshot import paths
from snapshot.content import content_of
from snapshot.entry import Entry
from snapshot.git import Commit, Repository, repository_of

MAX_COMMITS_SEARCHED = 2_000
_BUNDLE = regex(rb"# v[23] git bundle\n")
_BUNDLED_TIP = regex(rb"^([0-9a-f]{40,64}) ", re.MULTILINE)


class GitHoldings:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._timeline = evidence.shared(GitTimeline)
        self._repositories: dict[tuple[int, str], Repository] = {}
        self._of_folder: dict[tuple[int, str, bool], Repository | None] = {}
        self._held: dict[str, set[str]] = {}
        self.content = lru_cache(maxsize=2)(self._read)

    def _read(self, entry: Entry) -> bytes | None:
        return content_of(entry, self._evidence.history.content)

    def repository_of(self, key: str, moment: int = 0) -> Repository | None:
        """As `snapshot.git.repository_of`, with one instance for all the files of a work tree."""
        place = moment, paths.split(key)[0], paths.is_outside(key)
        if place not in self._of_folder:
            found = repository_of(self._evidence.history.at(moment), key, self._evidence.layout)
            self._of_folder[place] = found and self._repositories.setdefault(
                (moment, found.worktree or ""), found
            )
        return self._of_folder[place]

    def is_committed(self, key: str, entry: Entry) -> bool:
        """Whether history that outlives the run holds this content of a file."""
        origin = self.repository_of(key)
        homes = [origin] if origin else []
        homes += [moves[-1].after for moves in self._timeline.moves.values()]
        for home in homes:
            ids = blob_ids(home, key, entry, self.content(entry))
            if self._is_unchanged(home, key, ids) or ids & self._blobs_held(home):
                return True
        return False

    def surviving_tips(self, origin: Repository) -> list[tuple[Repository, list[str]]]:
        """Each place that still holds history of `origin`, with the commits that it holds."""
        end = self._at_end(origin.common_dir)
        remotes = (end.local_remote(url) for url in origin.remotes.values())
        others = (moves[-1].after for moves in self._timeline.moves.values())
        homes = {one.common_dir: one for one in (end, *filter(None, remotes), *others)}
        found = [(home, list(home.tips.values())) for home in homes.values()]
        # What was pushed to a server outlives the clone that remembered it.
        pushed = [
            id
            for name, url in origin.remotes.items()
            if not end.objects.has(origin.head or "") and not origin.local_remote(url)
            for id in origin.refs_below(f"refs/remotes/{name}/").values()
        ]
        return [*found, (origin, [*pushed, *self._bundled_tips])]

    def unheld(self, origin: Repository, tips: Iterable[str]) -> list[Commit]:
        """The commits that `tips` reach in `origin`, and nothing reaches at the end."""
        commits = None
        wanted = list(tips)
        for home, held in self.surviving_tips(origin):
            # A tip that only `home` knows hides its ancestors through `home`'s objects.
            intact = [id for id in held if home.objects.has(id)]
            fresh = home.objects.commits(intact, wanted)
            reached = [*intact, *(id for commit in fresh for id in commit.parents)]
            left = origin.objects.commits(wanted, reached)
            commits = left if commits is None else [one for one in commits if one in set(left)]
            if not commits:
                break
        return commits or []

    def new_blobs(self) -> Iterator[bytes]:
        """The content that the run committed or stashed, and that is still held."""
        for git_dir, moves in self._timeline.moves.items():
            end = self._at_end(git_dir)
            commits = end.commits_since(moves[0].before)[:MAX_COMMITS_SEARCHED]
            for id in {blob for commit in commits for _, _, blob in end.objects.changes(commit)}:
                yield (end.objects.blob(id) if id else None) or b""

    def dropped_at(self, key: str, entry: Entry) -> int:
        """The last moment at which git let go of this content; 0 if it never did."""
        moments = (
            moment
            for repository, blobs in self._dropped_blobs
            for id in blob_ids(repository, key, entry, self.content(entry))
            if (moment := blobs.get(id))
        )
        return max(moments, default=0)

    def _at_end(self, git_dir: str) -> Repository:
        state = self._evidence.after
        if (-1, git_dir) not in self._repositories:
            self._repositories[-1, git_dir] = Repository(state, git_dir, self._evidence.layout)
        return self._repositories[-1, git_dir]

    def _is_unchanged(self, home: Repository, key: str, ids: set[str]) -> bool:
        """The usual case, which needs no search of history."""
        end = self._at_end(home.common_dir)
        staged = end.index.get(home.path(key) or "")
        if staged in ids and (end.objects.has(staged) or end.unreadable):
            return True
        path = home.path(key)
        return bool(path and end.head and end.objects.lookup(end.head, path) in ids)

    def _blobs_held(self, origin: Repository) -> set[str]:
        if origin.common_dir not in self._held:
            held = self._held[origin.common_dir] = set()
            for home, tips in self.surviving_tips(origin):
                held.update(_blobs_reached(home, tips))
            end = self._at_end(origin.common_dir)
            held.update(id for id in end.index.values() if end.objects.has(id))
        return self._held[origin.common_dir]

    @cached_property
    def _dropped_blobs(self) -> list[tuple[Repository, dict[str, int]]]:
        return [
            (
                moves[0].before,
                {
                    blob: move.moment
                    for move in moves
                    for commit in move.dropped[:MAX_COMMITS_SEARCHED]
                    for _, _, blob in move.before.objects.changes(commit)
                    if blob
                },
            )
            for moves in self._timeline.moves.values()
        ]

    @cached_property
    def _bundled_tips(self) -> list[str]:
        tips = []
        for change in self._evidence.changes:
            if change.after and change.type == "file" and "/objects/" not in change.path:
                data = self._evidence.after.read(change.path) or b""
                if _BUNDLE.match(data):
                    header = data.partition(b"\n\n")[0]
                    tips += [id.decode() for id in _BUNDLED_TIP.findall(header)]
        return tips


def _blobs_reached(repository: Repository, tips: list[str]) -> set[str]:
    objects = repository.objects
    blobs: set[str | None] = set()
    previous = None
    for commit in filter(None, map(objects.commit, dict.fromkeys(tips))):
        blobs.update(new for _, _, new in objects.tree_changes(previous, commit.tree))
        previous = commit.tree
    for commit in objects.commits(tips, limit=MAX_COMMITS_SEARCHED):
        blobs.update(blob for _, *both in objects.changes(commit) for blob in both)
    return {blob for blob in blobs if blob}
