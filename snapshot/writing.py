"""Creates entries below a root, so that nothing already there can redirect the write."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from snapshot import paths
from snapshot.entry import Entry
from snapshot.errors import UserError
from snapshot.folders import Folders, linux_path, open_folder
from snapshot.xattrs import write_xattrs

OwnerMap = Callable[[int, int], tuple[int, int]]
"""From a recorded user and group id to those to be written."""

_NEW_FILE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
_NODE_TYPES = {"": stat.S_IFIFO, "fifo": stat.S_IFIFO, "socket": stat.S_IFSOCK}


class Writer(Folders):
    """Keys are relative. Folders get their mode and times in `finish`, once they are filled."""

    def __init__(self, path: str, owner_map: OwnerMap | None = None) -> None:
        super().__init__(path)
        self._owner_map = owner_map
        self._folder_entries: dict[str, Entry] = {}
        self._unlocked: dict[str, int] = {}
        self._first_links: dict[Entry, str] = {}

    def make_folder(self, key: str, entry: Entry | None) -> None:
        """With no entry, a folder that is there stays as it is, and nothing else is replaced."""
        name, parent = self.locate(key)
        kind = self.kind(key)
        if kind != stat.S_IFDIR and (entry or kind is None):
            self.remove(key)
            os.mkdir(name, 0o700 if entry else 0o755, dir_fd=parent)
        if entry:
            self._folder_entries[key] = entry

    def make_file(self, key: str, entry: Entry, fill: Callable[[int], None]) -> None:
        with self._replacing(key) as (name, parent):
            descriptor = os.open(name, _NEW_FILE_FLAGS, 0o600, dir_fd=parent)
            try:
                fill(descriptor)
                self.set_metadata(descriptor, entry)
            finally:
                os.close(descriptor)
        if entry.link_group:
            self._first_links[entry] = key

    def make_hard_link(self, key: str, entry: Entry) -> bool:
        """Link to the same file if it was made already. Only whole entries are trusted to match."""
        if not entry.link_group or (first := self._first_links.get(entry)) is None:
            return False
        folder, first_name = paths.split(first)
        source = os.dup(self.open(folder))
        try:
            with self._replacing(key) as (name, parent):
                os.link(
                    first_name, name, src_dir_fd=source, dst_dir_fd=parent, follow_symlinks=False
                )
        except OSError:  # Too many links, or none on this file system: a copy has to do.
            return False
        finally:
            os.close(source)
        return True

    def make_special(self, key: str, entry: Entry) -> bool:
        """A symbolic link, FIFO or socket. A device would be a door to the machine: False."""
        if entry.type != "symlink" and entry.target not in _NODE_TYPES:
            return False
        with self._replacing(key) as (name, parent):
            if entry.type == "symlink":
                os.symlink(entry.target, name, dir_fd=parent)
            else:
                os.mknod(name, _NODE_TYPES[entry.target] | 0o600, dir_fd=parent)
            with suppress(OSError):
                os.chown(name, *self._owner(entry), dir_fd=parent, follow_symlinks=False)
            if entry.type != "symlink":
                os.chmod(name, entry.mode, dir_fd=parent)
            if entry.xattrs:
                write_xattrs(linux_path(name, parent), entry.xattrs)
            if entry.mtime_ns:
                with suppress(OverflowError):
                    os.utime(name, ns=(entry.mtime_ns,) * 2, dir_fd=parent, follow_symlinks=False)
        return True

    def remove(self, key: str) -> None:
        """One entry; a folder only if it is empty."""
        if (kind := self.kind(key)) is None:
            return
        name, parent = self.locate(key)
        if kind != stat.S_IFDIR:
            os.unlink(name, dir_fd=parent)
            return
        os.rmdir(name, dir_fd=parent)
        self._unlocked.pop(key, None)
        if (descriptor := self._open.pop(key, None)) is not None:
            os.close(descriptor)

    def kind(self, key: str) -> int | None:
        """The type of what is there, as `stat.S_IFMT` gives it."""
        try:
            name, parent = self.locate(key)
            return stat.S_IFMT(os.lstat(name, dir_fd=parent).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def set_metadata(self, descriptor: int, entry: Entry) -> None:
        # The order matters: a new owner clears set-id bits and capabilities, and an ACL sets modes.
        uid, gid = self._owner(entry)
        status = os.fstat(descriptor)
        if (status.st_uid, status.st_gid) != (uid, gid):
            for ids in ((uid, -1), (-1, gid)):
                with suppress(OSError):
                    os.fchown(descriptor, *ids)
            status = os.fstat(descriptor)
        mode = entry.mode
        if entry.type == "file":  # It must never run as someone other than the recorded owner.
            if status.st_uid != uid:
                mode &= ~stat.S_ISUID
            if status.st_gid != gid:
                mode &= ~stat.S_ISGID
        write_xattrs(descriptor, entry.xattrs)
        os.fchmod(descriptor, mode)
        if entry.mtime_ns:
            with suppress(OverflowError):
                os.utime(descriptor, ns=(entry.mtime_ns,) * 2)

    def finish(self) -> None:
        # Deepest first, so that a folder is locked only when nothing below it is needed any more.
        folders = self._folder_entries.keys() | self._unlocked.keys()
        for key in sorted(folders, key=depth_first, reverse=True):
            descriptor = self.open(key)
            if entry := self._folder_entries.get(key):
                self.set_metadata(descriptor, entry)
            else:
                os.fchmod(descriptor, self._unlocked[key])

    def _enter(self, key: str, name: str, parent: int | None) -> int:
        """An ordinary user has to unlock a read-only folder of their own to work in it."""
        status = os.lstat(name, dir_fd=parent)
        locked = stat.S_ISDIR(status.st_mode) and ~status.st_mode & stat.S_IRWXU
        if locked and status.st_uid == os.geteuid():
            self._unlocked[key] = stat.S_IMODE(status.st_mode)
            os.chmod(name, self._unlocked[key] | stat.S_IRWXU, dir_fd=parent)
        return open_folder(name, parent)

    @contextmanager
    def _replacing(self, key: str) -> Iterator[tuple[str, int]]:
        """A fresh name, which takes the place of `key` only when its file is whole."""
        folder, name = paths.split(key)
        if not folder:
            raise UserError(f"cannot write into {self.path}: the recorded root is not a folder")
        kind = self.kind(key)
        if kind == stat.S_IFDIR:
            self.remove(key)
        parent = self.open(folder)
        fresh = name if kind is None else f".replay-{os.urandom(8).hex()}"
        try:
            yield fresh, parent
            if fresh != name:
                os.rename(fresh, name, src_dir_fd=parent, dst_dir_fd=parent)
        except BaseException as error:
            if not isinstance(error, FileExistsError):
                with suppress(OSError, ValueError):
                    os.unlink(fresh, dir_fd=parent)
            raise

    def _owner(self, entry: Entry) -> tuple[int, int]:
        ids = entry.uid, entry.gid
        return self._owner_map(*ids) if self._owner_map else ids


def depth_first(key: str) -> list[str]:
    """A sort key that puts a folder just before what is in it."""
    return [] if key == paths.ROOT else key.split("/")
