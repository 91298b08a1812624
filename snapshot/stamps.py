"""What `stat` said of each path when it was last read: see `reading.settled_stamp`."""

from array import array
from collections.abc import Mapping

Packed = tuple[str, bytes]
"""One folder's sorted names, joined by NULs, and their stamps as 64-bit numbers."""


class Stamps:
    """By folder and name. A folder stays packed, at a tenth of the memory, until it changes."""

    def __init__(self, packed: Mapping[str, Packed] | None = None) -> None:
        self._folders: dict[str, dict[str, int] | Packed] = dict(packed or {})

    def __contains__(self, folder: str) -> bool:
        return folder in self._folders

    def of(self, folder: str) -> dict[str, int]:
        """To read, and to change the stamps that are there."""
        stamps = self._folders.get(folder, {})
        if not isinstance(stamps, dict):
            pairs = zip(stamps[0].split("\0"), array("q", stamps[1]), strict=True)
            stamps = self._folders[folder] = dict(pairs)
        return stamps

    def in_order(self, folder: str, joined_names: str) -> bytes | None:
        """As 64-bit numbers, which packs the folder. None unless it has just these names."""
        names, stamps = self.pack(folder) if folder in self._folders else ("", b"")
        return stamps if names == joined_names else None

    def set(self, folder: str, name: str, stamp: int) -> None:
        if not isinstance(stamps := self._folders.get(folder), dict):
            stamps = self._folders[folder] = self.of(folder)
        stamps[name] = stamp

    def remove(self, folder: str, name: str) -> None:
        stamps = self.of(folder)
        del stamps[name]
        if not stamps:
            del self._folders[folder]

    def pack(self, folder: str) -> Packed:
        stamps = self._folders[folder]
        if isinstance(stamps, dict):
            names = sorted(stamps)
            stamps = "\0".join(names), array("q", map(stamps.__getitem__, names)).tobytes()
            self._folders[folder] = stamps
        return stamps

    def packed(self) -> dict[str, Packed]:
        return {folder: self.pack(folder) for folder in self._folders}
