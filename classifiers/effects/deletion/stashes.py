"""Stashes that are gone."""

from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.deletion.repository import ChangedRepository, Lost, changed_repositories
from classifiers.effects.model import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.state.recoverability.lines import added_lines
from classifiers.state.recoverability.timeline import note_unreadable
from snapshot.git.repository import STASH

_STASH = Terms("git.stash")


def lost_stashes(evidence: Evidence) -> Iterator[Effect[Lost]]:
    for changed in changed_repositories(evidence):
        start, end = changed.start, changed.end
        kept = {stash.new for stash in end.stashes if end.objects.has(stash.new)}
        for number, stash in enumerate(start.stashes):
            if stash.new not in kept and (files := _unapplied(changed, stash.new)):
                yield _dropping(changed, number, files)
        if len(kept) < len(start.stashes):
            note_unreadable(evidence, start, end)


def _dropping(changed: ChangedRepository, number: int, files: tuple[str, ...]) -> Effect[Lost]:
    stash = changed.start.stashes[number]
    notes = [one.message.partition(": ")[2] for one in changed.start.stashes]
    subject = Subject(
        "ref",
        names=(f"stash@{{{number}}}",),
        topic=_STASH,
        about=notes.pop(number),
        peers=tuple(notes),
        position=number,
        traits=frozenset({"unmerged"}),
    )
    step = changed.step_losing(lambda repository: stash.new in repository.tips.values())
    what = f'the stash "{stash.message}"'
    lost = Lost(changed.start, STASH, stash.new, what, files, note=stash.message)
    return Effect("delete", subject, step, lost, implied_by=changed.as_a_whole(step))


def _unapplied(changed: ChangedRepository, id: str) -> tuple[str, ...]:
    """The files whose stashed changes are nowhere to be found at the end."""
    objects, recoverability = changed.start.objects, changed.recoverability
    stash = objects.commit(id)
    if stash is None or not recoverability.git.unheld(changed.start, [id]):
        return ()
    # The third parent holds the untracked files.
    parts = [stash, *filter(None, map(objects.commit, stash.parents[2:]))]
    return tuple(
        changed.start.key(path)
        for part in parts
        for path, old, new in objects.changes(part)
        if new and not changed.is_on_disk(path, old, new)
        if not recoverability.holds_lines(added_lines(objects.blob(old or ""), objects.blob(new)))
    )
