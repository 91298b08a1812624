"""What a recording needs to know to go on with a run that another process began."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from classifiers.facts import Step
from replay.run.model import Run
from replay.run.trajectory import Call, Edit, LineEdit, Read, UndoEdit, Write
from snapshot import paths
from snapshot.databases import is_relation
from snapshot.diff import compare
from snapshot.entry import Delta, Entry
from snapshot.tree import Tree


def changes_since(run: Run, now: Tree, unreadable: Collection[str]) -> Delta:
    """From the run's last state to `now`. What cannot be seen now is not known to be gone."""
    then = run.history().tree(len(run.segments))
    old, new = then.to_blobs(), now.to_blobs()
    differing = [folder for folder in old | new if old.get(folder) != new.get(folder)]
    return {
        key: both
        for key, both in compare(_entries(then, differing), _entries(now, differing)).items()
        if not is_relation(both.before)
        if both.after or not any(above in unreadable for above in paths.lineage(key))
    }


def moved_steps(run: Run, old: str, new: str) -> Iterator[tuple[Step, Call]]:
    """The steps whose folder or file moved with the project, so that they still lie in it."""

    def moved(path: str) -> str:
        return new + path.removeprefix(old) if paths.is_within(path, old) else path

    for step in run.steps:
        if call := run.calls.get(step.index):
            action = call.action
            if isinstance(action, Write | Edit | LineEdit | UndoEdit | Read):
                action = replace(action, path=moved(action.path))
            there = replace(call, action=action, cwd=call.cwd and moved(call.cwd))
            if there != call:
                yield replace(step, cwd=moved(step.cwd)), there


def _entries(tree: Tree, folders: list[str]) -> dict[str, Entry]:
    return {
        paths.join(folder, name): entry
        for folder in folders
        for name, entry in tree.listing(folder).items()
    }
