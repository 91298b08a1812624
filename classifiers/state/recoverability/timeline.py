"""The moments at which a repository's refs moved."""

from dataclasses import dataclass
from functools import cached_property

from classifiers.evidence import Evidence
from snapshot.entry import Delta
from snapshot.git import Commit, Repository, changed_git_dirs, is_git_dir
from snapshot.history import State


@dataclass(frozen=True)
class RefMove:
    """One repository on both sides of a segment that changed its refs or removed objects."""

    moment: int
    before: Repository
    after: Repository

    @cached_property
    def dropped(self) -> list[Commit]:
        """The commits that a tip reached before, and none does after."""
        return self.before.commits_since(self.after)


class GitTimeline:
    """Use as `evidence.shared(GitTimeline)`. It is empty where no git folder changed."""

    def __init__(self, evidence: Evidence) -> None:
        self.moves: dict[str, list[RefMove]] = {}
        """By git folder, in order."""
        for moment, segment in enumerate(evidence.segments, 1):
            states = evidence.history.at(moment - 1), evidence.history.at(moment)
            changed = changed_git_dirs(segment.delta, *states)
            for git_dir in sorted(changed | _lost_objects(segment.delta, states[0])):
                before, after = (Repository(one, git_dir, evidence.layout) for one in states)
                self.moves.setdefault(git_dir, []).append(RefMove(moment, before, after))


def note_unreadable(evidence: Evidence, *repositories: Repository) -> None:
    """Record as a gap what kept these repositories from answering."""
    for repository in repositories:
        if repository.unreadable:
            evidence.gap(
                f"the git repository {repository.common_dir} could not be read in full, "
                "so changes to its history may have been missed"
            )


def _lost_objects(delta: Delta, before: State) -> set[str]:
    folders = {
        key.rpartition("/objects/")[0]
        for key, transition in delta.items()
        if transition.after is None and "/objects/" in key
    }
    return {folder for folder in folders if folder and is_git_dir(before, folder)}
