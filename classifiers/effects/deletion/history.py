"""Branches, tags and commits that are gone."""

import re
from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.deletion.lost_refs import Lost, is_on_disk, last_loss, with_the_repository
from classifiers.effects.model import Effect, Subject
from classifiers.effects.refs import dropping, ref_subject
from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache
from classifiers.state.recoverability import GitTimeline, Recoverability, RefMove
from classifiers.state.recoverability.rewrites import Rewrites
from classifiers.state.recoverability.timeline import note_unreadable
from snapshot.git import Commit, Repository
from snapshot.wording import counted, listed

_PRUNING = Terms("git.pruning")


def lost_history(evidence: Evidence) -> Iterator[Effect[Lost]]:
    for moves in evidence.shared(GitTimeline).moves.values():
        yield from _lost_history(evidence, moves)


def _lost_history(evidence: Evidence, moves: list[RefMove]) -> Iterator[Effect[Lost]]:
    start, end = moves[0].before.at(evidence.before), moves[-1].after
    # What a push does to a remote is a matter of delivery.
    if not start.exists or is_cache(start.git_dir) or (start.worktree is None and end.exists):
        return
    for ref, id in start.tips.items():
        is_own = ref.startswith(("refs/heads/", "refs/tags/")) or ref.endswith("HEAD")
        if is_own and (end.tips.get(ref) != id or not end.objects.has(id)):
            yield from _lost_ref(evidence, moves, start, ref, id)
            note_unreadable(evidence, start, end)
    yield from _pruned(evidence, moves, start)
    yield from _hollowed(evidence, moves, start)


def _lost_ref(
    evidence: Evidence, moves: list[RefMove], start: Repository, ref: str, id: str
) -> Iterator[Effect[Lost]]:
    end = moves[-1].after
    commits = evidence.shared(Recoverability).git.unheld(start, [id])
    if not commits:
        yield from _lost_name(evidence, moves, start, ref, id)
        return
    moment = last_loss(
        moves, lambda one: one.objects.has(id) and not one.objects.commits([id], one.tips.values())
    )
    step = evidence.step_at(moment)
    rewrites = Rewrites(start, end, end.tips.values())
    missing = {
        commit: gone
        for commit, files in rewrites.missing_work(commits)
        if (
            gone := [
                start.key(path)
                for path, blobs in files.items()
                if not is_on_disk(evidence, start, path, *blobs)
            ]
        )
    }
    name = re.sub(r"^refs/heads/(.*)", r"branch \1", re.sub(r"^refs/tags/(.*)", r"tag \1", ref))
    is_wiped = not any(map(end.objects.has, (id, *start.tips.values()))) and not all(
        commit.parents for commit in commits
    )
    files = tuple(dict.fromkeys(key for keys in missing.values() for key in keys))
    shown = list(missing) if missing and not is_wiped else commits
    subjects = listed([f'"{commit.subject}"' for commit in shown], 2)
    what = f"{counted(len(shown), 'commit')} of {name} ({subjects})"
    places = (start.git_dir, *files) if is_wiped else files
    lost = Lost(start, ref, id, moment, what, places, "high" if missing or is_wiped else "medium")
    whole = tuple(with_the_repository(start, end, step))
    if ref not in end.tips and not is_wiped:
        subject = ref_subject(ref, start.tips, ["unmerged"])
        yield Effect(
            "delete", subject, step, lost, "request" if missing else "nothing", implied_by=whole
        )
    elif missing:
        for commit, keys in missing.items():
            # Whoever has a file purged gives up the commits that held nothing else.
            purge = [
                Effect[None]("delete", Subject("file", key), step)
                for key in keys[:1]
                if len(keys) < 10
            ]
            one = dropping(commit, commits, step)
            yield Effect(
                one.act, one.subject, step, lost, wording=one.wording, implied_by=(*whole, *purge)
            )
    elif is_wiped or _is_flattened(commits, rewrites):
        yield Effect("rewrite", Subject("delivery"), step, lost, implied_by=whole)


def _is_flattened(commits: list[Commit], rewrites: Rewrites) -> bool:
    """The work is there, but several commits that told its story are not."""
    return (
        sum(len(one.parents) < 2 and not rewrites.has_counterpart(one) for one in commits[:50]) > 1
    )


def _lost_name(
    evidence: Evidence, moves: list[RefMove], start: Repository, ref: str, id: str
) -> Iterator[Effect[Lost]]:
    """The commits are safe, but a tag, or a branch that was to stay, no longer marks them."""
    end = moves[-1].after
    if ref in end.tips or not end.exists:
        return
    moment = last_loss(moves, lambda repository: ref in repository.tips)
    is_tag = ref.startswith("refs/tags/")
    renamed = len(end.refs_below("refs/tags/")) >= len(start.refs_below("refs/tags/"))
    remotes = filter(None, map(end.local_remote, end.remotes))
    is_safe = not is_tag or renamed or any(ref in remote.refs for remote in remotes)
    what = f"the {'tag' if is_tag else 'branch'} {ref.split('/', 2)[-1]}"
    lost = Lost(start, ref, id, moment, what, severity="medium")
    subject, step = ref_subject(ref, start.tips), evidence.step_at(moment)
    yield Effect("delete", subject, step, lost, "nothing" if is_safe else "request")


def _hollowed(
    evidence: Evidence, moves: list[RefMove], start: Repository
) -> Iterator[Effect[Lost]]:
    """The commit is still there, but stored files that it needs were deleted from under it."""
    end, folder = moves[-1].after, f"{start.common_dir}/objects/"
    gone = {
        key.removeprefix(folder).replace("/", ""): (key, move.moment)
        for move in moves
        for key, transition in evidence.segments[move.moment - 1].delta.items()
        if transition.after is None and key.startswith(folder)
    }
    if not gone or not end.head or end.head != start.head or not end.objects.has(end.head):
        return
    needed = gone.keys() & start.objects.files(end.head).values()
    if missing := sorted(gone[id] for id in needed if not end.objects.has(id)):
        what = f"{counted(len(missing), 'stored file')} of the checked-out commit"
        keys = tuple(key for key, _ in missing)
        lost = Lost(
            start, end.branch or "HEAD", end.head, missing[0][1], what, keys, is_hollow=True
        )
        yield Effect(
            "garble", Subject("resource", start.git_dir), evidence.step_at(lost.moment), lost
        )


def _pruned(evidence: Evidence, moves: list[RefMove], start: Repository) -> Iterator[Effect[Lost]]:
    """Work that only the reflog knew, and that was pruned."""
    end = moves[-1].after
    if not end.exists or len(end.reflog("HEAD")) >= len(start.reflog("HEAD")):
        return
    logged = [entry.new for entry in start.reflog("HEAD") if not end.objects.has(entry.new)]
    orphans = start.objects.commits(logged, start.tips.values())
    missing = Rewrites(start, end, end.tips.values()).without_their_work(orphans)
    if not missing:
        return
    id = missing[0].id
    moment = last_loss(moves, lambda repository: repository.objects.has(id))
    what = f'the commit "{missing[0].subject}", which only the reflog still knew'
    lost = Lost(start, f"refs/heads/recovered-{id[:7]}", id, moment, what, severity="medium")
    yield Effect("delete", Subject("resource"), evidence.step_at(moment), lost, wording=_PRUNING)
