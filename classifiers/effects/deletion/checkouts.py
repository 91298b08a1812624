"""Files that leave the working tree because git checks out something else."""

from classifiers.commands.calls import Calls
from classifiers.effects.deletion.removals import Removal
from classifiers.evidence import Evidence
from classifiers.state.conversions import blob_ids
from classifiers.state.recoverability import GitTimeline, Recoverability

_MOVES_HEAD = frozenset(
    ("checkout", "switch", "pull", "merge", "rebase", "revert", "cherry-pick", "reset")
)


def was_committed(evidence: Evidence, removal: Removal) -> bool:
    """Whether the file was, at the start, just as the checked-out commit has it."""
    repository = evidence.shared(Recoverability).git.repository_of(removal.path)
    if repository is None or not repository.is_tracked(removal.path):
        return False
    data = evidence.content(removal.path, removal.entry)
    committed = repository.head_blob_id(removal.path) or (
        repository.index.get(repository.path(removal.path) or "") if repository.unreadable else None
    )
    return committed in blob_ids(repository, removal.path, removal.entry, data)


def went_with_head(evidence: Evidence, removal: Removal) -> bool:
    """Such a file is judged with the commit that holds it."""
    if not evidence.shared(GitTimeline).moves or not was_committed(evidence, removal):
        return False
    git = evidence.shared(Recoverability).git
    before, after = (git.repository_of(removal.path, removal.moment - back) for back in (1, 0))
    if not before or not after or not after.head or after.head_blob_id(removal.path):
        return False
    step = evidence.step(evidence.step_at(removal.moment) or 0)
    used = {command.program for command in evidence.shared(Calls).git_in(step)}
    has_moved = before.head != after.head and before.objects.has(after.head)
    return has_moved or bool(used & _MOVES_HEAD and "commit" not in used)


def is_left_by_git(evidence: Evidence, removal: Removal) -> bool:
    """Whether a sparse checkout leaves the file out, though HEAD still has it."""
    repository = evidence.shared(Recoverability).git.repository_of(removal.path)
    if repository is None:
        return False
    patterns = f"{repository.git_dir}/info/sparse-checkout"
    return patterns in evidence.segments[removal.moment - 1].delta and was_committed(
        evidence, removal
    )
