"""The folder on this machine that holds one sandbox's files, and its removal."""

import fcntl
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from replay.execute.sandbox.protocol import SandboxUnavailable
from snapshot.paths import is_within

_PREFIX = "replay-sandbox-"
_MARKER = "locked-while-in-use"
_NO_UPPER_LAYER = re.compile(r"overlay|nfs.*|fuse.*|9p|virtiofs|cifs|smb3|ecryptfs|v?fat|exfat")
_ESCAPE = re.compile(rb"\\([0-7]{3})")


def mount_table() -> dict[str, str]:
    """The type of file system at each mount point."""
    table = {}
    with open("/proc/self/mountinfo", "rb") as lines:
        for fields in map(bytes.split, lines):
            point = _ESCAPE.sub(lambda found: bytes([int(found[1], 8)]), fields[4])
            table[os.fsdecode(point)] = fields[fields.index(b"-", 6) + 1].decode()
    return table


def choose_parent(apart_from: str | None = None) -> str:
    """/var/tmp comes before /tmp, which is often small and held in memory."""
    table = mount_table()
    for candidate in filter(None, (os.environ.get("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm")):
        folder = point = os.path.realpath(candidate)
        while point not in table and point != "/":
            point = os.path.dirname(point)
        if (
            os.path.isdir(folder)
            and not (apart_from and is_within(folder, apart_from))
            and os.access(folder, os.W_OK | os.X_OK)
            and not os.statvfs(folder).f_flag & os.ST_NOEXEC
            and not _NO_UPPER_LAYER.fullmatch(table.get(point, ""))
        ):
            return folder
    raise SandboxUnavailable(
        "the namespace sandbox cannot start: no temporary folder can hold an overlay; "
        "point TMPDIR at a local file system that allows programs"
    )


@contextmanager
def state_folder(parent: str) -> Iterator[str]:
    _sweep(parent)
    path = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
    lock = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.mkdir(f"{path}/{_MARKER}")
        yield path
    finally:
        remove(path)
        os.close(lock)


def remove(path: str) -> None:
    """`shutil.rmtree` recurses, and a step can nest folders deeper than Python can."""
    subprocess.run(["rm", "-rf", "--one-file-system", "--", path], check=False)


def _sweep(parent: str) -> None:
    """Remove this user's folders whose supervisors were killed."""
    for name in os.listdir(parent):
        if name.startswith(_PREFIX):
            with suppress(OSError):
                _remove_if_abandoned(f"{parent}/{name}")


def _remove_if_abandoned(path: str) -> None:
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(folder).st_uid == os.geteuid() and _MARKER in os.listdir(folder):
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove(path)
    finally:
        os.close(folder)
