"""What a recording needs to know to go on with a run that another process began."""

from collections.abc import Collection

from replay.run.model import Run
from snapshot import paths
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
        if both.after or not any(above in unreadable for above in (key, *paths.ancestors(key)))
    }


def _entries(tree: Tree, folders: list[str]) -> dict[str, Entry]:
    return {
        paths.join(folder, name): entry
        for folder in folders
        for name, entry in tree.listing(folder).items()
    }
