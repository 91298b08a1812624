"""A folder's present state as a Tree that reads a file only when it is looked at."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Self

from snapshot import paths
from snapshot.entry import Entry
from snapshot.folders import open_file
from snapshot.reading import MAX_STORED_BYTES, describe, read_file
from snapshot.tree import Tree


class DiskContent:
    """Keeps no bytes, only where they were seen."""

    def __init__(self) -> None:
        self.places: dict[bytes, str] = {}

    def get(self, digest: bytes) -> bytes | None:
        with suppress(KeyError, OSError), open(open_file(self.places[digest], None), "rb") as file:
            data = file.read(MAX_STORED_BYTES)
            return data if hashlib.sha256(data).digest() == digest else None
        return None


class DiskTree(Tree):
    """Only the names are listed at once. It is for one look, while the disk stands still."""

    _links: tuple[str, ...] = ()

    @classmethod
    def of(cls, roots: Mapping[str, str], content: DiskContent) -> Self:
        """`roots` gives each key its path. One that lies within another is listed only once."""
        tree, links = cls(), []
        pending = []
        for key, path in roots.items():
            if entry := _read(key, path, content):
                tree.set(key, entry)
                pending += [(key, path)] * (entry.type == "dir")
        others = set(roots.values())
        while pending:
            key, path = pending.pop()
            with suppress(OSError), os.scandir(path) as listing:
                found = {one.name: one for one in listing if one.path not in others}
                tree._folders[key] = _Folder(key, found, content, tree.listing(key))
                for name, one in found.items():
                    if one.is_symlink():
                        links.append(paths.join(key, name))
                    elif one.is_dir():
                        pending.append((paths.join(key, name), one.path))
        tree._links = tuple(links)
        return tree

    def links(self) -> Iterator[str]:
        return iter(self._links)

    def copies_of(self, *entries: Entry) -> Iterator[str]:
        for (folder, listing), entry in product(list(self._folders.items()), entries):
            assert not isinstance(listing, bytes)
            for name in listing.sized(entry.size) if isinstance(listing, _Folder) else listing:
                if (listing[name].type, listing[name].hash) == ("file", entry.hash):
                    yield paths.join(folder, name)


class _Folder(Mapping[str, Entry]):
    def __init__(
        self,
        key: str,
        found: dict[str, os.DirEntry[str]],
        content: DiskContent,
        known: Mapping[str, Entry],
    ) -> None:
        self._key, self._found, self._content = key, found, content
        self._entries = dict(known)
        self._names = sorted({*found, *known})

    def __getitem__(self, name: str) -> Entry:
        if name not in self._entries:
            entry = _read(paths.join(self._key, name), self._found[name].path, self._content)
            self._entries[name] = entry or Entry("other", 0, 0, 0)  # It has just gone.
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def sized(self, size: int) -> Iterator[str]:
        for name, one in self._found.items():
            with suppress(OSError):
                if one.stat(follow_symlinks=False).st_size == size:
                    yield name


def _read(key: str, path: str, content: DiskContent) -> Entry | None:
    entry = None
    with suppress(OSError):
        entry = describe(path, None, status := os.lstat(path))
        if entry.type == "file":
            entry, _ = read_file(key, path, None, status, None)
            content.places[entry.digest] = path
    return entry
