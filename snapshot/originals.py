"""Finds the files of a tree by their content."""

from collections import defaultdict
from functools import cached_property

from snapshot import paths
from snapshot.entry import Entry
from snapshot.tree import Tree

_MOST_SEARCHES = 20


class Originals:
    """A search is far cheaper than an index of a large tree, unless there are many."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._found: dict[bytes, list[str]] = {}

    def of(self, entry: Entry) -> list[str]:
        if entry.hash not in self._found:
            if len(self._found) >= _MOST_SEARCHES:
                return self._index.get(entry.hash, [])
            self._found[entry.hash] = list(self._tree.copies_of(entry)) if entry.hash else []
        return self._found[entry.hash]

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        index = defaultdict(list)
        for folder, listing in self._tree.listings():
            for name, entry in listing.items():
                if entry.type == "file" and entry.hash:
                    index[entry.hash].append(paths.join(folder, name))
        return index
