"""Finds the files of a tree by their content."""

from collections import defaultdict
from collections.abc import Iterable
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
        self.expect([entry])
        return self._found.get(entry.hash, [])

    def expect(self, entries: Iterable[Entry]) -> None:
        """Look for all of these in one pass."""
        wanted = {one.hash: one for one in entries if one.hash and one.hash not in self._found}
        if wanted and len(self._found) + len(wanted) > _MOST_SEARCHES:
            self._found |= {hash: self._index.get(hash, []) for hash in wanted}
        elif wanted:
            self._found |= {hash: [] for hash in wanted}
            for key in self._tree.copies_of(*wanted.values()):
                self._found[self._tree[key].hash].append(key)

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        index = defaultdict(list)
        for folder, listing in self._tree.listings():
            for name, entry in listing.items():
                if entry.type == "file" and entry.hash:
                    index[entry.hash].append(paths.join(folder, name))
        return index
