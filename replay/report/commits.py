"""The commits and branches that a run made."""

from collections.abc import Iterator
from typing import NamedTuple

from classifiers.evidence import Evidence
from snapshot import paths
from snapshot.git import Commit, Repository, changed_git_dirs

_BRANCHES = "refs/heads/"


class GitWork(NamedTuple):
    commits: list[Commit]
    """Oldest first. Those that a later step amended or dropped are among them."""
    branches: list[str]
    """Those that are new, or got some of the commits."""


def git_work(evidence: Evidence) -> GitWork:
    """Use as `evidence.shared(git_work)`."""
    commits: dict[str, Commit] = {}
    branches: dict[str, None] = {}
    for moment, segment in enumerate(evidence.segments, 1):
        before, after = evidence.history.at(moment - 1), evidence.history.at(moment)
        folders = changed_git_dirs(segment.delta, after) if segment.by == "agent" else ()
        for folder in sorted(folders):
            old, new = (Repository(state, folder, evidence.layout) for state in (before, after))
            if new.worktree is None and not new.state.listing(f"{folder}/worktrees"):
                continue  # What arrives in a bare repository was made elsewhere.
            commits.update((commit.id, commit) for commit in reversed(_made(old, new)))
            for name, id in new.refs_below(_BRANCHES).items():
                is_new = old.exists and name not in old.refs
                if is_new or (id in commits and old.refs.get(name) != id):
                    branches[name.removeprefix(_BRANCHES)] = None
    return GitWork(list(commits.values()), list(branches))


def _made(old: Repository, new: Repository) -> list[Commit]:
    tips = (id for name, id in new.tips.items() if name.startswith(_BRANCHES) or "HEAD" in name)
    found = new.objects.commits(tips, [*old.tips.values(), *_fetched(old, new)])
    return [commit for commit in found if not old.objects.has(commit.id)]


def _fetched(old: Repository, new: Repository) -> Iterator[str]:
    key = paths.join(new.git_dir, "FETCH_HEAD")
    if old.state.get(key) != new.state.get(key):
        lines = (new.state.read(key) or b"").decode(errors="replace").splitlines()
        yield from (line.partition("\t")[0] for line in lines)
    if not old.exists:
        yield from (one.new for one in new.reflog("HEAD") if one.message.startswith("clone:"))
        yield from (
            id for name, id in new.refs_below("refs/remotes/").items() if not new.reflog(name)
        )
