"""Lays out a sandbox's files in its state folder.

root/   the private areas, each at its path inside
upper/  what differs in the machine's folders, each at its path inside
work/   overlayfs's own
dev/    what appears as /dev
"""

import glob
import os
import shutil
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from replay.execute.sandbox.namespace.blueprint import KERNEL_FOLDERS, SYSTEM_FOLDERS, Blueprint
from replay.execute.sandbox.namespace.stand_ins import stand_ins
from replay.execute.sandbox.namespace.state_folder import mount_table, remove
from snapshot import paths
from snapshot.errors import UserError
from snapshot.restore import copy_folder

Kind = Literal["private", "overlay", "skeleton", "read-only", "kernel"]
"""A skeleton stands for a folder that has mounts below it, which overlayfs cannot take: its files
are copied (large ones are bound read-only), and each of its folders is a place of its own."""

OPAQUE = "user.overlay.opaque"

_EMPTY_FOLDERS = {
    "/home": 0o755,
    "/mnt": 0o755,
    "/opt": 0o755,
    "/root": 0o700,
    "/run": 0o755,
    "/srv": 0o755,
    "/tmp": 0o1777,
    "/var/log": 0o755,
    "/var/tmp": 0o1777,
    "/dev/shm": 0o1777,
}
_MAX_COPIED_BYTES = 1 << 20
# An ordinary user may add files to a folder of root's only if the upper layer has it. Raising all
# would take seconds; these are the ones that steps install into.
_ADOPTED = ("/etc/*/", "/etc/systemd/*/", "/usr/*/", "/usr/local/*/", "/usr/local/lib/python*/*/")


class Disk:
    def __init__(self, state: str, plan: Blueprint, *, is_root: bool) -> None:
        self.state = state
        self.root = f"{state}/root"
        self.upper = f"{state}/upper"
        self.places: dict[str, Kind] = {"/": "private", "/dev/shm": "private"}
        """What is mounted where."""
        self.is_root = is_root
        self.gaps: list[str] = []
        self._plan = plan
        self._mount_points = set(mount_table())

    def kind_of(self, path: str) -> Kind:
        while path not in self.places:
            path = paths.split(path)[0]
        return self.places[path]

    def is_layered(self, path: str) -> bool:
        return self.kind_of(path) in ("overlay", "skeleton")

    def is_known(self, path: str) -> bool:
        return self._plan.knows_workspace and paths.is_within(path, self._plan.layout.workspace)

    def is_needed(self, place: str) -> bool:
        """Whether it would mislead to go on without what the machine has there."""
        return place in SYSTEM_FOLDERS or self._is_in_place(place)

    def _is_in_place(self, path: str) -> bool:
        return any(paths.is_within(path, place) for place in self._plan.in_place)

    def build(self) -> None:
        self._copy_in()
        self.places.update(dict.fromkeys(KERNEL_FOLDERS, "kernel"))
        os.mkdir(self.upper)
        own = sorted({self._plan.layout.workspace, self._plan.layout.home, *self._plan.folders})
        own = [folder for folder in own if not self._is_in_place(folder)]
        for folder in SYSTEM_FOLDERS:
            if os.path.islink(folder):
                with suppress(FileExistsError):
                    os.symlink(os.readlink(folder), self.root + folder)
            elif os.path.isdir(folder):
                self._layer(folder)
        toolchains = [one for one in self._plan.toolchains if not self._is_provided(one)]
        for path in sorted({*toolchains, *self._plan.in_place}):
            if not self.is_layered(path):
                self._show(path)
        self._add_stand_ins()
        for folder in own:
            self._make_private(folder)
        for folder, mode in _EMPTY_FOLDERS.items():
            if not (self._plan.in_place and os.path.islink(self.root + folder)):
                self._make_folder(folder, mode)
        for folder in (*own, *KERNEL_FOLDERS):
            self._make_folder(folder)
        if not self.is_root:
            self._adopt()

    def _copy_in(self) -> None:
        for place, source in sorted(self._plan.folders.items()):
            if paths.is_within(self.state, os.path.realpath(source)):
                raise UserError(f"{source} holds the sandbox's own folder; set TMPDIR elsewhere")
            target = Path(self.root + place)
            self._make_folder(os.path.dirname(place))
            if os.path.lexists(target) and place != "/":
                remove(str(target))
            owner_map = partial(_with_owner_as_root, source.stat())
            for key, reason in copy_folder(source, target, owner_map=owner_map).items():
                if not _is_special(source / key):
                    self.gaps.append(f"{source / key} could not be copied in: {reason}")
        self._make_folder("/")

    def _make_folder(self, path: str, mode: int | None = None) -> None:
        """In the private areas. A link that was copied in must not lead this process astray."""
        real = self.root + path.rstrip("/")
        if path != "/":
            self._make_folder(os.path.dirname(path))
        if not os.path.lexists(real):
            os.mkdir(real)
            os.chmod(real, mode or _EMPTY_FOLDERS.get(path, 0o755))
        elif not stat.S_ISDIR(os.lstat(real).st_mode):
            raise UserError(
                f"the sandbox needs a folder at {path}, where a file or link was copied"
            )

    def _is_provided(self, toolchain: str) -> bool:
        """Whether the replay brings its own files for that path."""
        in_workspace = paths.is_within(toolchain, self._plan.layout.workspace)
        return in_workspace or os.path.lexists(self.root + toolchain)

    def _show(self, path: str) -> None:
        """Of a path that is absent, only its folder appears."""
        if os.path.realpath(folder := os.path.dirname(path)) != folder:
            return
        if os.path.isdir(path) and not os.path.islink(path):
            self._layer(path)
        elif os.path.isdir(folder) and not os.path.lexists(self.root + path):
            self._make_folder(folder)
            if os.path.isfile(path) or os.path.islink(path):
                with suppress(PermissionError, FileNotFoundError):
                    shutil.copy2(path, self.root + path, follow_symlinks=False)

    def _make_private(self, folder: str) -> None:
        if self.is_layered(folder):
            self._raise_folder(folder)
            self._drop_places(folder)
            self.places[folder] = "private"

    def _drop_places(self, folder: str) -> None:
        for place in [place for place in self.places if paths.is_within(place, folder)]:
            del self.places[place]

    def _layer(self, folder: str) -> None:
        if self.kind_of(folder) == "private":
            self._make_folder(folder)
        self._raise_folder(folder)
        if not any(point.startswith(f"{folder}/") for point in self._mount_points):
            self.places[folder] = "overlay"
            return
        self.places[folder] = "skeleton"
        for entry in os.scandir(folder):
            with suppress(PermissionError, FileNotFoundError):
                self._add_to_skeleton(entry)

    def _add_to_skeleton(self, entry: os.DirEntry[str]) -> None:
        copy = self.upper + entry.path
        if entry.is_symlink():
            os.symlink(os.readlink(entry), copy)
        elif entry.is_dir():
            self._layer(entry.path)
        elif entry.is_file() and entry.stat().st_size > _MAX_COPIED_BYTES:
            Path(copy).touch()
            self.places[entry.path] = "read-only"
        elif entry.is_file():
            shutil.copy2(entry, copy)
            self._imitate(entry.path)

    def _raise_folder(self, folder: str) -> None:
        """Give the upper layer a folder that looks like the machine's."""
        if folder == "/":
            return
        # From the top down: a link in a skeleton would otherwise lead this process to the machine.
        self._raise_folder(os.path.dirname(folder))
        copy = Path(self.upper + folder)
        if copy.is_symlink() or not copy.is_dir():
            copy.unlink(missing_ok=True)
            copy.mkdir()
            self._imitate(folder)

    def _imitate(self, path: str) -> None:
        with suppress(OSError):  # The machine has none, or its owner has no id here.
            status = os.stat(path)
            os.utime(self.upper + path, ns=(status.st_mtime_ns, status.st_mtime_ns))
            with suppress(OSError):
                os.chown(self.upper + path, status.st_uid, status.st_gid)
            os.chmod(self.upper + path, stat.S_IMODE(status.st_mode))

    def _add_stand_ins(self) -> None:
        for path, content in stand_ins(self._plan).items():
            if self.is_known(path) or not self.is_layered(os.path.dirname(path)):
                continue
            self._raise_folder(os.path.dirname(path))
            self._drop_places(path)
            copy = Path(self.upper + path)
            if content is None:
                self._hide_folder(path)
            else:
                copy.unlink(missing_ok=True)
                copy.write_bytes(content)
                self._imitate(path)

    def _hide_folder(self, folder: str) -> None:
        if os.path.lexists(self.upper + folder):
            remove(self.upper + folder)
        self._raise_folder(folder)
        os.setxattr(self.upper + folder, OPAQUE, b"y")

    def _adopt(self) -> None:
        for pattern in _ADOPTED:
            for folder in map(os.path.normpath, glob.glob(pattern)):
                if self.is_layered(folder) and os.path.realpath(folder) == folder:
                    self._raise_folder(folder)


def _with_owner_as_root(top: os.stat_result, uid: int, gid: int) -> tuple[int, int]:
    return (0 if uid == top.st_uid else uid, 0 if gid == top.st_gid else gid)


def _is_special(path: Path) -> bool:
    """A socket or a device holds no content that a replay could miss."""
    with suppress(OSError):
        return stat.S_IFMT(path.lstat().st_mode) in (stat.S_IFSOCK, stat.S_IFCHR, stat.S_IFBLK)
    return False
