"""A baseline and the deltas after it, read as the state at any moment."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from snapshot import paths
from snapshot.content import Content, content_of
from snapshot.entry import Delta, Entry
from snapshot.tree import Tree


class History:
    """Moment 0 is the baseline, and moment N the state after N deltas.

    The baseline need not list everything outside the workspace: the first delta that names such a
    path says what it was before.
    """

    def __init__(self, baseline: Tree, content: Content) -> None:
        self.baseline = baseline
        self.content = content
        self.end = 0
        self._versions: dict[str, list[tuple[int, Entry | None]]] = {}
        self._changed_names: dict[str, list[str]] = defaultdict(list)

    def append(self, delta: Delta) -> None:
        self.end += 1
        for key, (before, after) in delta.items():
            if key not in self._versions:
                self._versions[key] = [(0, before)]
                folder, name = paths.split(key)
                self._changed_names[folder].append(name)
            self._versions[key].append((self.end, after))

    def at(self, moment: int) -> "State":
        return State(self, moment)

    def versions(self, key: str) -> list[tuple[int, Entry | None]]:
        """Each moment at which `key` took a new state, from the baseline on."""
        return self._versions.get(key) or [(0, self.baseline.get(key))]

    def never_held(self, key: str) -> bool:
        """Whether `key` is absent at every moment. Outside the workspace it may be unwatched."""
        return self.versions(key) == [(0, None)]

    def entry(self, key: str, moment: int) -> Entry | None:
        versions = self.versions(key)
        return versions[bisect_right(versions, moment, key=lambda version: version[0]) - 1][1]

    def listing(self, folder: str, moment: int) -> dict[str, Entry]:
        listing = dict(self.baseline.listing(folder))
        for name in self._changed_names.get(folder, ()):
            if entry := self.entry(paths.join(folder, name), moment):
                listing[name] = entry
            else:
                listing.pop(name, None)
        return listing

    def named(self, pattern: re.Pattern[str]) -> set[str]:
        """The keys, at the start or at the end, whose last name is a match."""
        changed = (key for key in self._versions if pattern.fullmatch(paths.split(key)[1]))
        return {*self.baseline.named(pattern), *(k for k in changed if self.entry(k, self.end))}

    def tree(self, moment: int) -> Tree:
        tree = self.baseline.copy()
        for key in self._versions:
            tree.set(key, self.entry(key, moment))
        return tree


class State:
    """A read-only view of one moment. It follows no links."""

    def __init__(self, history: History, moment: int) -> None:
        self.history = history
        self.moment = moment

    def get(self, key: str) -> Entry | None:
        return self.history.entry(key, self.moment)

    def listing(self, folder: str) -> dict[str, Entry]:
        """The entries directly in `folder`, by name."""
        return self.history.listing(folder, self.moment)

    def walk(self, folder: str = paths.ROOT) -> Iterator[tuple[str, Entry]]:
        """Every key and entry below `folder`, parents first."""
        pending = [folder]
        while pending:
            current = pending.pop()
            for name, entry in self.listing(current).items():
                key = paths.join(current, name)
                yield key, entry
                if entry.type == "dir":
                    pending.append(key)

    def read(self, key: str) -> bytes | None:
        """A file's content; None if it is no file, or its content was not kept."""
        entry = self.get(key)
        if entry is None or entry.type != "file":
            return None
        return content_of(entry, self.history.content)
