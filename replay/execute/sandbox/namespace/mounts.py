"""Assembles a sandbox's root from its state folder, and moves into it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from replay.execute.sandbox.namespace import linux
from replay.execute.sandbox.namespace.blueprint import (
    AUTHORITY_FILE,
    CLOCK_FILE,
    CLOCK_SHIM,
    SCRATCH,
    TRAMPOLINE,
    Blueprint,
)
from replay.execute.sandbox.namespace.disk import Disk

_DEVICES = ("/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero")
_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/ptmx": "pts/ptmx",
}
_PROC_FLAGS = linux.MS_NOSUID | linux.MS_NODEV | linux.MS_NOEXEC


def prepare_dev(state: str, plan: Blueprint) -> None:
    for folder in ("/dev/pts", "/dev/shm", SCRATCH):
        os.makedirs(state + folder)
    for path in (*_DEVICES, TRAMPOLINE, CLOCK_FILE):
        Path(state + path).touch()
    for path, target in _LINKS.items():
        os.symlink(target, state + path)
    os.chmod(state + CLOCK_FILE, 0o666)
    Path(state + AUTHORITY_FILE).write_bytes(plan.authority_certificate)
    if plan.clock_shim:
        shutil.copyfile(plan.clock_shim, state + CLOCK_SHIM)


def assemble(disk: Disk) -> None:
    """In a mount namespace of its own. Of the machine's, only files are bound, never folders:
    a socket in a bound folder would take connections."""
    linux.call("unshare", linux.CLONE_NEWNS)
    linux.mount("none", "/", linux.MS_REC | linux.MS_PRIVATE)
    # Opened first, since mounts come to cover some of them.
    private = {
        place: _handle(disk.root + place)
        for place, kind in disk.places.items()
        if kind == "private"
    }
    for index, (place, kind) in enumerate(sorted(disk.places.items())):
        target = disk.root + place
        if kind == "private":
            linux.bind(private[place], target, writable=True)
        elif kind == "overlay":
            work, is_needed = f"{disk.state}/work/{index}", disk.is_needed(place)
            _mount_overlay(place, disk.upper + place, work, target, is_needed)
        elif kind == "skeleton":
            linux.bind(disk.upper + place, target, writable=True)
        elif kind == "read-only":
            linux.bind(place, target, writable=False)
        elif place == "/dev":
            _mount_dev(disk)
        else:
            linux.mount("tmpfs", target, linux.MS_RDONLY, "mode=555")


def _handle(folder: str) -> str:
    """A name for the folder that needs no escaping in mount options."""
    return f"/proc/self/fd/{os.open(folder, os.O_PATH | os.O_DIRECTORY)}"


def _mount_overlay(lower: str, upper: str, work: str, target: str, is_needed: bool) -> None:
    os.makedirs(work)
    handles = [_handle(folder) for folder in (lower, upper, work)]
    # Without `volatile`, unmounting would sync the machine's whole file system.
    options = "lowerdir={},upperdir={},workdir={},userxattr,volatile,index=off".format(*handles)
    try:
        linux.mount("overlay", target, linux.MS_NODEV, options)
    except OSError:
        if is_needed:
            raise
        # A file system that cannot be a layer is left out. What steps write there still shows.
        linux.bind(upper, target, writable=True)
    for handle in handles:
        os.close(int(os.path.basename(handle)))


def _mount_dev(disk: Disk) -> None:
    linux.bind(f"{disk.state}/dev", f"{disk.root}/dev", writable=False)
    for path in (SCRATCH, CLOCK_FILE):
        linux.bind(disk.state + path, disk.root + path, writable=True)
    # Read-only keeps `chmod` from the machine's own nodes; reading and writing them still works.
    for device in filter(os.path.exists, _DEVICES):
        linux.bind(device, disk.root + device, writable=False, devices=True)
    linux.bind("/usr/bin/env", disk.root + TRAMPOLINE, writable=False)
    options = "newinstance,ptmxmode=666,mode=620,max=256"
    linux.mount("devpts", f"{disk.root}/dev/pts", linux.MS_NOSUID | linux.MS_NOEXEC, options)


def move_in(root: str) -> int | None:
    """Returns a descriptor that sets the next process id, where the kernel has that setting."""
    linux.bind(root, root, writable=True)  # An inherited mount is locked, and cannot become a root.
    os.chdir(root)
    linux.mount("proc", "proc", _PROC_FLAGS)
    # In a user namespace of its own, a step could mount a /proc that it may write.
    linux.write_setting("proc/sys/user/max_user_namespaces", "0")
    last_pid = None
    with suppress(OSError):
        last_pid = os.open("proc/sys/kernel/ns_last_pid", os.O_WRONLY)
    linux.detach("proc")
    # Root's steps own the kernel's settings, and even a mode set here would reach the machine.
    linux.mount("proc", "proc", _PROC_FLAGS | linux.MS_RDONLY)
    linux.syscall("pivot_root", ".", ".")
    linux.detach(".")
    os.chdir("/")
    return last_pid
