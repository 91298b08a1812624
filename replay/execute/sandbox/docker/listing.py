"""One line of `stat` for every path in the container.

The engine's own list of changes grows with each step, and with most storage drivers misses a
rewrite that keeps size and mtime. These lines hold the ctime, which no step can set.
"""

import os
import stat
from collections.abc import Iterable
from typing import NamedTuple

from replay.execute.sandbox.docker.containers import SCRATCH
from replay.execute.sandbox.docker.observer import LIVE, Observer, argument_batches
from replay.execute.sandbox.namespace.blueprint import CLOCK_FILE
from replay.execute.sandbox.protocol import SandboxUnavailable

# A name may hold a line break, but no path holds two slashes in a row.
_SEPARATOR = b"\n//"

# GNU find alone is three times as fast as with stat, whose dates take two more fields apiece.
_PRINTF = r"-printf '//%U %G %s %b %n %D:%i %y:%m %T@ %C@ %p\n'"
_STAT = "stat -c '//%u %g %s %b %h %d:%i %f %Y %y %Z %z %n'"
# The rest of /dev is an ordinary tmpfs, which takes files.
_OWN = (SCRATCH, os.path.dirname(CLOCK_FILE))
_UNLISTED = [f".{path}" for path in ("/proc", "/sys", "/dev/pts", "/dev/mqueue", *_OWN)]
_FIND = rf"find . \( -path {' -o -path '.join(_UNLISTED)} \) -prune -o"
_LIST = f"""
walk() {{
    for path; do
        case $path in {" | ".join(_UNLISTED)}) continue ;; esac
        if [ -d "$path" ] && [ ! -L "$path" ]; then
            set -- "$path"/* "$path"/.[!.]* "$path"/..?*
            {_STAT} "$@"
            walk "$@"
        fi
    done
}}
cd {LIVE} && date +%s || exit
if find . -prune -printf '' 2>/dev/null; then
    {_FIND} {_PRINTF}
elif command -v find >/dev/null; then
    {_FIND} -exec {_STAT} {{}} +
else
    {_STAT} . && walk .
fi
"""
_FIND_TYPES = {
    b"f": stat.S_IFREG,
    b"d": stat.S_IFDIR,
    b"l": stat.S_IFLNK,
    b"p": stat.S_IFIFO,
    b"s": stat.S_IFSOCK,
}


class PathStatus(NamedTuple):
    path: str
    mode: int
    """With the file type."""
    uid: int
    gid: int
    size: int
    disk_bytes: int
    links: int
    inode: bytes
    mtime_ns: int
    coarse_ctime: int | None
    """The ctime where it is known only to the second, as with an old busybox."""


class ContainerListing(NamedTuple):
    lines: set[bytes]
    """Kept unparsed, since nearly all of them are the same as in the previous listing."""
    time: int
    """On the engine's clock, when the listing began."""
    errors: list[str]


def list_container(observer: Observer) -> ContainerListing:
    time, *lines = observer.run(_LIST).removesuffix(b"\n").split(_SEPARATOR)
    if not lines:
        raise SandboxUnavailable(f"the container cannot be listed: {observer.errors.strip()}")
    # Background jobs remove files as we go, and the next listing sees the result.
    errors = [line for line in observer.errors.splitlines() if "No such file" not in line]
    return ContainerListing(set(lines), int(time), errors)


def list_paths(observer: Observer, paths: Iterable[str]) -> set[bytes]:
    """The lines of these paths alone. Needs GNU find."""
    finds = [f"find {batch} -prune {_PRINTF}" for batch in argument_batches(paths)]
    listed = observer.run("\n".join([f"cd {LIVE} && echo || exit", *finds]))
    return set(listed.removesuffix(b"\n").split(_SEPARATOR)[1:])


def parse(line: bytes) -> PathStatus:
    uid, gid, size, blocks, links, inode, kind, rest = line.split(b" ", 7)
    letter, is_from_find, permissions = kind.partition(b":")
    if is_from_find:
        mode = _FIND_TYPES.get(letter, stat.S_IFCHR) | int(permissions, 8)
        mtime, ctime, name = rest.split(b" ", 2)
        mtime_of_day, ctime_of_day = mtime, ctime
    else:
        mode = int(kind, 16)
        mtime, _, mtime_of_day, _, ctime, _, ctime_of_day, _, name = rest.split(b" ", 8)
    ctime_seconds, ctime_fraction = divmod(_nanoseconds(ctime, ctime_of_day), 10**9)
    return PathStatus(
        os.fsdecode(name[1:]) or "/",
        mode,
        int(uid),
        int(gid),
        int(size),
        int(blocks) * 512,
        int(links),
        inode,
        _nanoseconds(mtime, mtime_of_day),
        None if ctime_fraction else ctime_seconds,
    )


def _nanoseconds(seconds: bytes, with_fraction: bytes) -> int:
    fraction = with_fraction.partition(b".")[2][:9]
    return int(seconds.partition(b".")[0]) * 10**9 + int(fraction or 0)
