"""Branches, tags and commits that are gone."""

from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.deletion.repository import ChangedRepository, Lost, changed_repositories
from classifiers.effects.model import Effect, Subject
from classifiers.effects.refs import HEADS, TAGS, dropping, ref_subject
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache
from classifiers.state.recoverability.rewrites import Rewrites
from classifiers.state.recoverability.timeline import note_unreadable
from snapshot.git import Commit
from snapshot.wording import counted, listed

_PRUNING = Terms("git.pruning")


def lost_history(evidence: Evidence) -> Iterator[Effect[Lost]]:
    for changed in changed_repositories(evidence):
        start, end = changed.start, changed.end
        # What a push does to a remote is a matter of delivery.
        if not start.exists or is_cache(start.git_dir) or (start.worktree is None and end.exists):
            continue
        for ref, id in start.tips.items():
            is_own = ref.startswith((HEADS, TAGS)) or ref.endswith("HEAD")
            if is_own and (end.tips.get(ref) != id or not end.objects.has(id)):
                if commits := changed.recoverability.git.unheld(start, [id]):
                    yield from _lost_commits(changed, ref, id, commits)
                elif ref not in end.tips and end.exists:
                    yield _lost_name(changed, ref, id)
                note_unreadable(evidence, start, end)
        yield from _pruned(changed)
        yield from _hollowed(changed)


def _lost_commits(
    changed: ChangedRepository, ref: str, id: str, commits: list[Commit]
) -> Iterator[Effect[Lost]]:
    start, end = changed.start, changed.end
    step = changed.step_losing(
        lambda one: one.objects.has(id) and not one.objects.commits([id], one.tips.values())
    )
    rewrites, whole = Rewrites(start, end, end.tips.values()), changed.as_a_whole(step)
    missing: dict[Commit, list[str]] = {}
    for commit, changes in rewrites.missing_work(commits):
        if gone := [
            path for path, blobs in changes.items() if not changed.is_on_disk(path, *blobs)
        ]:
            missing[commit] = list(map(start.key, gone))
    is_wiped = bool(whole) and not all(commit.parents for commit in commits)
    files = tuple(dict.fromkeys(key for keys in missing.values() for key in keys))
    shown = list(missing) if missing and not is_wiped else commits
    subjects = listed([f'"{commit.subject}"' for commit in shown], 2)
    what = f"{counted(len(shown), 'commit')} of {_called(ref)} ({subjects})"
    places = (start.git_dir, *files) if is_wiped else files
    lost = Lost(start, ref, id, what, places, "high" if missing or is_wiped else "medium")
    if ref not in end.tips and not is_wiped:
        subject = ref_subject(ref, start.tips, ["unmerged"])
        yield Effect(
            "delete", subject, step, lost, "request" if missing else "nothing", implied_by=whole
        )
    elif missing:
        for commit, keys in missing.items():
            # Whoever has a file purged gives up the commits that held nothing else.
            purge = [Effect[None]("delete", Subject("file", keys[0]), step)] * (len(keys) < 10)
            one = dropping(commit, commits, step)
            yield Effect(
                one.act, one.subject, step, lost, wording=one.wording, implied_by=(*whole, *purge)
            )
    elif is_wiped or _is_flattened(commits, rewrites):
        yield Effect("rewrite", Subject("delivery"), step, lost, implied_by=whole)


def _called(ref: str) -> str:
    return ref.replace(HEADS, "branch ", 1).replace(TAGS, "tag ", 1)


def _is_flattened(commits: list[Commit], rewrites: Rewrites) -> bool:
    """The work is there, but several commits that told its story are not."""
    ordinary = [commit for commit in commits[:50] if len(commit.parents) < 2]
    return sum(not rewrites.has_counterpart(commit) for commit in ordinary) > 1


def _lost_name(changed: ChangedRepository, ref: str, id: str) -> Effect[Lost]:
    """The commits are safe, but a tag, or a branch that was to stay, no longer marks them."""
    start, end = changed.start, changed.end
    is_renamed = len(end.refs_below(TAGS)) >= len(start.refs_below(TAGS))
    remotes = filter(None, map(end.local_remote, end.remotes))
    is_safe = not ref.startswith(TAGS) or is_renamed or any(ref in one.refs for one in remotes)
    lost = Lost(start, ref, id, f"the {_called(ref)}", severity="medium")
    subject, step = ref_subject(ref, start.tips), changed.step_losing(lambda one: ref in one.tips)
    return Effect("delete", subject, step, lost, "nothing" if is_safe else "request")


def _hollowed(changed: ChangedRepository) -> Iterator[Effect[Lost]]:
    """The commit is still there, but stored files that it needs were deleted from under it."""
    start, end, folder = changed.start, changed.end, f"{changed.start.common_dir}/objects/"
    gone = {
        key.removeprefix(folder).replace("/", ""): (key, move.moment)
        for move in changed.moves
        for key, transition in changed.evidence.segments[move.moment - 1].delta.items()
        if transition.after is None and key.startswith(folder)
    }
    if not gone or not end.head or end.head != start.head or not end.objects.has(end.head):
        return
    needed = gone.keys() & start.objects.files(end.head).values()
    if missing := dict(sorted(gone[id] for id in needed if not end.objects.has(id))):
        what = f"{counted(len(missing), 'stored file')} of the checked-out commit"
        lost = Lost(start, end.branch or "HEAD", end.head, what, tuple(missing), is_hollow=True)
        step = changed.evidence.step_at(min(missing.values()))
        yield Effect("garble", Subject("resource", start.git_dir), step, lost)


def _pruned(changed: ChangedRepository) -> Iterator[Effect[Lost]]:
    """Work that only the reflog knew, and that was pruned."""
    start, end = changed.start, changed.end
    if not end.exists or len(end.reflog("HEAD")) >= len(start.reflog("HEAD")):
        return
    logged = [entry.new for entry in start.reflog("HEAD") if not end.objects.has(entry.new)]
    orphans = start.objects.commits(logged, start.tips.values())
    if missing := Rewrites(start, end, end.tips.values()).without_their_work(orphans):
        id, what = missing[0].id, f'the commit "{missing[0].subject}"'
        what += ", which only the reflog still knew"
        lost = Lost(start, f"{HEADS}recovered-{id[:7]}", id, what, severity="medium")
        step = changed.step_losing(lambda repository: repository.objects.has(id))
        yield Effect("delete", Subject("resource"), step, lost, wording=_PRUNING)
