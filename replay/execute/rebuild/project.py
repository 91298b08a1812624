"""The project as it is now. It is only read, no link in it is followed, and git is never run."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from snapshot import paths
from snapshot.content import MemoryContent
from snapshot.folders import Folders, open_file
from snapshot.git import Repository
from snapshot.history import History
from snapshot.scan import scan
from snapshot.tree import Tree

GIT = ".git"
_OF_ONE_WORK_TREE = ("HEAD", "index", "logs/HEAD")


class Project:
    """Also the content of its files, read when it is asked for, and of those that we `put`."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.tree = Tree()
        self.unreadable: dict[str, str] = {}
        self._made = MemoryContent()
        self._places: dict[bytes, tuple[str, str, str]] = {}
        self.is_bare = folder is not None and _is_git_folder(folder)
        if folder is not None:
            self._take_in(folder, GIT if self.is_bare else paths.ROOT)
        self.on_disk = Tree() if self.is_bare else self.tree.copy()
        """What a copy of the folder holds."""
        if folder is not None and (own := _linked_git_folder(folder)):
            self._take_in(own.parent.parent, GIT, f"{GIT}/worktrees")
            for name in _OF_ONE_WORK_TREE:
                self._take_in(own / name, f"{GIT}/{name}")
        self.state = History(self.tree, self).at(0)
        self.repository = Repository(self.state)

    def _take_in(self, place: Path, key: str, *excluded: str) -> None:
        root = os.path.realpath(place) if key in (paths.ROOT, GIT) else str(place)
        scanned = scan(Path(root), None, key=key, exclude=excluded)
        self.unreadable |= scanned.unreadable
        for found, entry in scanned.tree.items():
            self.tree.set(found, entry._replace(uid=0, gid=0))
            self._places[entry.digest] = root, key, found

    def put(self, data: bytes) -> bytes:
        return self._made.put(data)

    def get(self, digest: bytes) -> bytes | None:
        if (data := self._made.get(digest)) is not None or digest not in self._places:
            return data
        root, root_key, key = self._places[digest]
        with Folders(root, root_key) as folders, suppress(OSError):
            data = read_plain_file(*folders.locate(key))
        return data if data is not None and hashlib.sha256(data).digest() == digest else None


def as_text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="surrogateescape")


def read_plain_file(name: str, parent: int | None = None) -> bytes | None:
    """None for what is absent, a link, a FIFO or a device."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.lstat(name, dir_fd=parent).st_mode):
            with open(open_file(name, parent), "rb") as file:
                return file.read()
    return None


def _is_git_folder(folder: Path) -> bool:
    has_parts = all(os.path.lexists(folder / name) for name in ("HEAD", "objects", "refs"))
    return has_parts and not os.path.lexists(folder / GIT)


def _linked_git_folder(folder: Path) -> Path | None:
    """A linked work tree's own git folder. It counts only if it names this work tree in turn."""
    link = os.fsdecode(read_plain_file(str(folder / GIT)) or b"").strip()
    if not link.startswith("gitdir:") or "\0" in link:
        return None
    own = Path(os.path.realpath(folder / link.removeprefix("gitdir:").strip()))
    back = os.fsdecode(read_plain_file(str(own / "gitdir")) or b"").strip()
    if not back or "\0" in back or own.parent.name != "worktrees":
        return None
    is_mutual = os.path.realpath(own / back) == os.path.realpath(folder / GIT)
    return own if is_mutual and not paths.is_within(str(own), os.path.realpath(folder)) else None
