"""Packs files for the engine to unpack in the container, whose disk need not be ours."""

import io
import os
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from replay.execute.sandbox.docker.reader import XATTR_HEADER
from snapshot.content import Content, content_of
from snapshot.entry import Entry
from snapshot.errors import UserError
from snapshot.xattrs import SELINUX_LABEL, Xattrs, read_xattrs

Owner = tuple[int, int]


def pack_folder(archive: tarfile.TarFile, source: Path, target: str, owner: Owner) -> None:
    """What belongs to the folder's owner will belong to `owner`. Sockets and devices stay out."""
    root = os.path.realpath(source)
    if not os.path.isdir(root):
        raise UserError(f"cannot copy {source} into the sandbox: it is not a folder")
    try:
        top = os.stat(root)
        for path in _walk(root):
            member = archive.gettarinfo(path, target + path.removeprefix(root))
            if member is None or member.ischr() or member.isblk():
                continue
            member.uid = owner[0] if member.uid == top.st_uid else member.uid
            member.gid = owner[1] if member.gid == top.st_gid else member.gid
            member.uname = member.gname = ""
            member.pax_headers = _headers(read_xattrs(path), os.lstat(path).st_mtime_ns)
            if member.isfile():
                with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                    archive.addfile(member, file)
            else:
                archive.addfile(member)
    except OSError as error:
        raise UserError(f"cannot copy {source} into the sandbox: {error}") from error


def pack_entries(archive: tarfile.TarFile, entries: Mapping[str, Entry], content: Content) -> None:
    """Entries by absolute path. Files whose content was not kept stay out."""
    first_names: dict[tuple[int, bytes], str] = {}
    for path, entry in sorted(entries.items()):
        member = tarfile.TarInfo(path.lstrip("/") or ".")
        member.mode, member.uid, member.gid = entry.mode, entry.uid, entry.gid
        member.pax_headers = _headers(entry.xattrs, entry.mtime_ns)
        data = None
        if entry.type == "dir":
            member.type = tarfile.DIRTYPE
        elif entry.type == "symlink":
            member.type, member.linkname = tarfile.SYMTYPE, entry.target
        elif entry.target == "fifo":
            member.type = tarfile.FIFOTYPE
        elif first_name := first_names.get((entry.link_group, entry.digest)):
            member.type, member.linkname = tarfile.LNKTYPE, first_name
        elif entry.type == "file" and (data := content_of(entry, content)) is not None:
            member.size = len(data)
            if entry.link_group:
                first_names[entry.link_group, entry.digest] = member.name
        else:
            continue
        archive.addfile(member, io.BytesIO(data or b""))


def _walk(root: str) -> Iterator[str]:
    """Each folder before what it holds. Unlike `os.walk`, it takes any depth."""
    pending = [root]
    while pending:
        yield (path := pending.pop())
        if os.path.isdir(path) and not os.path.islink(path):
            pending += (os.path.join(path, name) for name in sorted(os.listdir(path), reverse=True))


def _headers(xattrs: Xattrs, mtime_ns: int) -> dict[str, str]:
    headers = {
        XATTR_HEADER + name: value.decode(errors="surrogateescape")
        for name, value in xattrs
        if name != SELINUX_LABEL
    }
    return {**headers, "mtime": "{}.{:09}".format(*divmod(mtime_ns, 10**9))}
