"""The places on this machine that `undo` may touch, read and written without following links."""

import glob
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from replay.undo.plan import Obstacle
from snapshot import paths
from snapshot.content import Content, ContentSink
from snapshot.entry import Delta, Entry
from snapshot.folders import Folders, open_file
from snapshot.reading import describe, read_file
from snapshot.restore import apply_delta
from snapshot.scan import scan
from snapshot.tree import Tree
from snapshot.writing import Writer

_READINGS = 5


class UndoTarget:
    """The workspace, and the places outside it that the user named."""

    def __init__(self, workspace: Path, outside: Sequence[Path], store: ContentSink) -> None:
        self.workspace = Path(os.path.realpath(workspace))
        self.outside = [os.path.abspath(place) for place in outside]
        status = next(
            one for one in (self.workspace, *self.workspace.parents) if one.exists()
        ).stat()
        self.owner = status.st_uid, status.st_gid
        self._store = store
        self._folders: dict[str, Folders] = {}

    def may_touch(self, key: str) -> bool:
        return not paths.is_outside(key) or any(paths.is_within(key, p) for p in self.outside)

    def look(self, key: str) -> Entry | None:
        """What is there now. A file's content goes into the store."""
        root, relative = self._locate(key)
        try:
            name, parent = self._folders.setdefault(root, Folders(root)).locate(relative)
            for _ in range(_READINGS):
                status = os.lstat(name, dir_fd=parent)
                if not stat.S_ISREG(status.st_mode):
                    return describe(name, parent, status)
                entry, steady = read_file(key, name, parent, status, self._store)
                if steady:
                    return entry
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Obstacle(f"it cannot be read ({error.strerror})") from error
        raise Obstacle("it is being written to")

    def is_open(self, key: str) -> bool:
        """Whether a program may be holding the file open."""
        return self._open_files is None or str(self.path(key)) in self._open_files

    @cached_property
    def _open_files(self) -> set[str] | None:
        """None on a system that does not tell."""
        if not os.path.isdir("/proc/self/fd"):
            return None
        found = set()
        for descriptor in glob.iglob("/proc/[0-9]*/fd/*"):
            with suppress(OSError):
                found.add(os.readlink(descriptor))
        return found

    def path(self, key: str) -> Path:
        """For a key that `look` has reached, so that no link lies on the way."""
        return Path(*self._locate(key))

    def stop_looking(self) -> None:
        """Let go of the folders that `look` holds open, which may be moved in the meantime."""
        while self._folders:
            self._folders.popitem()[1].close()

    def look_below(self, key: str) -> Tree:
        entry = self.look(key)
        if entry is None or entry.type != "dir":
            return Tree()
        return scan(self.path(key), self._store, key=key).tree

    def write(self, delta: Delta, content: Content) -> None:
        by_root: dict[str, Delta] = {}
        for key, transition in delta.items():
            root, relative = self._locate(key)
            by_root.setdefault(root, {})[relative] = transition
        for root, part in by_root.items():
            if root == str(self.workspace):
                self.workspace.mkdir(parents=True, exist_ok=True)
            apply_delta(part, content, Path(root))

    @contextmanager
    def editing(self, key: str, access: Entry, flags: int) -> Iterator[int]:
        """The file itself, which afterwards gets the owner, mode and attributes of `access`."""
        root, relative = self._locate(key)
        with Writer(root) as writer, ExitStack() as stack:
            stack.callback(writer.finish)
            name, parent = writer.locate(relative)
            held = open_file(name, parent)
            stack.callback(os.close, held)
            mode = stat.S_IMODE(os.fstat(held).st_mode)
            if flags != os.O_RDONLY and not mode & stat.S_IWUSR:
                os.fchmod(held, mode | stat.S_IWUSR)
            try:
                descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
                stack.callback(os.close, descriptor)
                yield descriptor
            except BaseException:
                os.fchmod(held, mode)
                raise
            writer.set_metadata(descriptor, access._replace(mtime_ns=0))

    def link(self, key: str, twin: str) -> None:
        """Make the file one with its twin."""
        fresh = self.path(key).with_name(f".replay-{os.urandom(8).hex()}")
        os.link(self.path(twin), fresh, follow_symlinks=False)
        os.replace(fresh, self.path(key))

    def clear_leftovers(self, folder: str) -> None:
        """Remove the temporary names that a killed `undo` was writing to."""
        entry = self.look(folder) if self.may_touch(folder) else None
        if entry and entry.type == "dir":
            for leftover in self.path(folder).glob(".replay-" + "[0-9a-f]" * 16):
                leftover.unlink()

    def _locate(self, key: str) -> tuple[str, str]:
        if not paths.is_outside(key):
            return str(self.workspace), key
        named = [place for place in self.outside if paths.is_within(key, place)]
        if not named:
            raise Obstacle("it is outside the workspace: name its place with --outside")
        # From the folder above: the place itself may be gone, a file, or a planted link.
        above = os.path.dirname(min(named, key=len))
        return os.path.realpath(above), os.path.relpath(key, above)
