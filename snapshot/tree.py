"""The entries of all recorded paths at one moment."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from snapshot import paths
from snapshot.entry import Delta, Entry
from snapshot.listing import check_folder, pack_listing, split_names, unpack_listing, unpack_names
from snapshot.listing import entry_from_row as entry_from_row


class Tree(Mapping[str, Entry]):
    """Entries by key, grouped by folder so that a stored tree unpacks only what is looked at."""

    def __init__(self, entries: Iterable[tuple[str, Entry]] = ()) -> None:
        self._folders: dict[str, Mapping[str, Entry] | bytes] = {}
        self._named: dict[re.Pattern[str], dict[str, None]] = {}
        self.memo: dict[str, tuple[Any, ...]] = {}
        """For what is computed from one folder's listing. Dropped when that listing changes."""
        for key, entry in entries:
            self.set(key, entry)

    @classmethod
    def from_blobs(cls, blobs: Mapping[str, bytes]) -> "Tree":
        """The blobs may be hostile. A malformed one raises UserError when it is first looked at."""
        tree = cls()
        for folder, blob in blobs.items():
            check_folder(folder, blob)
        tree._folders.update(blobs)
        return tree

    def to_blobs(self) -> dict[str, bytes]:
        return {
            folder: listing if isinstance(listing, bytes) else pack_listing(listing)
            for folder, listing in self._folders.items()
        }

    def compact(self, folder: str) -> None:
        """Hold it as a blob, which takes a quarter of the memory and makes copies cheap."""
        if isinstance(listing := self._folders.get(folder), dict):
            self._folders[folder] = pack_listing(listing)

    def folders(self) -> list[str]:
        """Those that hold an entry. The roots lie in the folder with no name."""
        return list(self._folders)

    def listing(self, folder: str) -> Mapping[str, Entry]:
        """The entries directly in `folder`, by name."""
        listing = self._folders.get(folder, {})
        if isinstance(listing, bytes):
            listing = self._folders[folder] = unpack_listing(folder, listing)
        return listing

    def glance(self, folder: str) -> Mapping[str, Entry]:
        """Like `listing`, but a packed folder stays packed."""
        listing = self._folders.get(folder, {})
        return unpack_listing(folder, listing) if isinstance(listing, bytes) else listing

    def listings(self, *holding: bytes) -> Iterator[tuple[str, Mapping[str, Entry]]]:
        """Every folder with its entries. One pass over a stored tree leaves it packed.

        With `holding`, the bytes of hashes or types, it may skip folders that have none of them.
        """
        for folder, listing in list(self._folders.items()):
            if not isinstance(listing, bytes) or any(map(listing.__contains__, holding or [b""])):
                yield folder, self.glance(folder)

    def links(self) -> Iterator[str]:
        """The keys of the symbolic links."""
        for folder, listing in self.listings(b"symlink"):
            names = (name for name, entry in listing.items() if entry.type == "symlink")
            yield from (paths.join(folder, name) for name in names)

    def named(self, pattern: re.Pattern[str]) -> Iterator[str]:
        """The keys whose last name is a match. It leaves a stored tree packed, and looks through
        it only once for each pattern."""
        if pattern not in self._named:
            self._named[pattern] = dict.fromkeys(self._search(pattern))
        return iter(list(self._named[pattern]))

    def copies_of(self, *entries: Entry) -> Iterator[str]:
        """The keys of the files with the same content as any of these."""
        hashes = {entry.hash for entry in entries}
        for folder, listing in self.listings(*hashes):
            names = [name for name, other in listing.items() if other.hash in hashes]
            yield from (paths.join(folder, name) for name in names if listing[name].type == "file")

    def _search(self, pattern: re.Pattern[str]) -> Iterator[str]:
        matches = pattern.fullmatch
        for folder, listing in list(self._folders.items()):
            if any(map(matches, split_names(listing) if isinstance(listing, bytes) else listing)):
                yield from (paths.join(folder, n) for n in filter(matches, self.names(folder)))

    def set(self, key: str, entry: Entry | None) -> None:
        """Set or remove one entry. What lies below it is left alone."""
        self.replace(*paths.split(key), entry)

    def replace(self, folder: str, name: str, entry: Entry | None) -> Entry | None:
        """Like `set`, and returns the entry that was there."""
        listing = self._folders.get(folder)
        if not isinstance(listing, dict):
            listing = self._folders[folder] = dict(self.listing(folder))
        before = listing.get(name)
        self.memo.pop(folder, None)
        for pattern, keys in self._named.items():
            if entry is None:
                keys.pop(paths.join(folder, name), None)
            elif pattern.fullmatch(name):
                keys[paths.join(folder, name)] = None
        if entry is not None:
            listing[name] = entry
        else:
            listing.pop(name, None)
            if not listing:
                del self._folders[folder]
        return before

    def apply(self, delta: Delta) -> None:
        for key, transition in delta.items():
            self.set(key, transition.after)

    def copy(self) -> Self:
        tree = type(self)()
        tree._named = {pattern: dict(keys) for pattern, keys in self._named.items()}
        tree._folders = {
            folder: dict(listing) if isinstance(listing, dict) else listing
            for folder, listing in self._folders.items()
        }
        tree.memo = dict(self.memo)
        return tree

    def __getitem__(self, key: str) -> Entry:
        folder, name = paths.split(key)
        return self.listing(folder)[name]

    def __iter__(self) -> Iterator[str]:
        for folder in list(self._folders):
            prefix = paths.join(folder, "")
            for name in self.names(folder):
                yield prefix + name

    def __len__(self) -> int:
        return sum(len(self.names(folder)) for folder in self._folders)

    def names(self, folder: str) -> list[str]:
        """Those directly in `folder`. Of a stored tree, far cheaper than its listing."""
        listing = self._folders.get(folder, {})
        return unpack_names(folder, listing) if isinstance(listing, bytes) else list(listing)
