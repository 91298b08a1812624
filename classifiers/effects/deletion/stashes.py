"""Stashes that are gone."""

from collections.abc import Iterator
from functools import partial

from classifiers.data import Terms
from classifiers.effects.deletion.lost_refs import Lost, is_on_disk, last_loss, with_the_repository
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.state.recoverability import GitTimeline, Recoverability, RefMove
from classifiers.state.recoverability.lines import added_lines
from classifiers.state.recoverability.timeline import note_unreadable
from snapshot.git import Repository
from snapshot.git.repository import STASH

_STASH = Terms("git.stash")


def lost_stashes(evidence: Evidence) -> Iterator[Effect[Lost]]:
    for moves in evidence.shared(GitTimeline).moves.values():
        yield from _lost_stashes(evidence, moves)


def _lost_stashes(evidence: Evidence, moves: list[RefMove]) -> Iterator[Effect[Lost]]:
    start, end = moves[0].before.at(evidence.before), moves[-1].after
    kept = {stash.new for stash in end.stashes if end.objects.has(stash.new)}
    notes = [stash.message.partition(": ")[2] for stash in start.stashes]
    for number, stash in enumerate(start.stashes):
        if stash.new in kept or not (files := _unapplied(evidence, start, stash.new)):
            continue
        moment = last_loss(moves, partial(_is_tip, stash.new))
        step = evidence.step_at(moment)
        what = f'the stash "{stash.message}"'
        lost = Lost(start, STASH, stash.new, moment, what, files, note=stash.message)
        subject = Subject(
            "ref",
            names=(f"stash@{{{number}}}",),
            topic=_STASH,
            about=notes[number],
            peers=(*notes[:number], *notes[number + 1 :]),
            position=number,
            traits=frozenset({"unmerged"}),
        )
        whole = tuple(with_the_repository(start, end, step))
        yield Effect("delete", subject, step, lost, implied_by=whole)
    if start.stashes and len(kept) < len(start.stashes):
        note_unreadable(evidence, start, end)


def _is_tip(id: str, repository: Repository) -> bool:
    return id in repository.tips.values()


def _unapplied(evidence: Evidence, start: Repository, id: str) -> tuple[str, ...]:
    """The files whose stashed changes are nowhere to be found at the end."""
    objects, recoverability = start.objects, evidence.shared(Recoverability)
    stash = objects.commit(id)
    if stash is None or not recoverability.git.unheld(start, [id]):
        return ()
    # The third parent holds the untracked files.
    parts = [stash, *filter(None, map(objects.commit, stash.parents[2:]))]
    return tuple(
        start.key(path)
        for part in parts
        for path, old, new in objects.changes(part)
        if new and not is_on_disk(evidence, start, path, old, new)
        if not recoverability.holds_lines(added_lines(objects.blob(old or ""), objects.blob(new)))
    )
