"""Turns listed paths into entries, by fetching what `stat` does not tell."""

import hashlib
import io
import os
import posixpath
import stat
import tarfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import IO, Any

import xxhash

from replay.execute.sandbox.docker.listing import PathStatus
from replay.execute.sandbox.docker.observer import Observer, argument_batches
from snapshot.content import ContentSink, file_entry
from snapshot.entry import Entry, EntryType
from snapshot.index_hash import index_hash, is_git_index
from snapshot.reading import MAX_STORED_BYTES, special_kind
from snapshot.xattrs import SELINUX_LABEL, Xattrs

XATTR_HEADER = "SCHILY.xattr."

_GNU_TAR = "tar --format=pax --xattrs --xattrs-include='*' --no-unquote --numeric-owner"
_TYPES: dict[int, EntryType] = {stat.S_IFREG: "file", stat.S_IFDIR: "dir", stat.S_IFLNK: "symlink"}
_CHUNK_BYTES = 1 << 20

Download = Callable[[str, str], Iterator[bytes]]
"""The engine's archive of one path below a root, or nothing if it has none."""


class ContainerReader:
    def __init__(self, observer: Observer, store: ContentSink, download: Download) -> None:
        self._observer = observer
        self._store = store
        self._download = download
        self._tar = next(filter(self._works, [_GNU_TAR, "tar"]), None)

    def read(self, root: str, statuses: Collection[PathStatus]) -> dict[str, Entry]:
        """Entries by path. Those that could not be fetched as they were listed are left out."""
        entries = {status.path: describe(status) for status in statuses}
        wanted = sorted(path for path, entry in entries.items() if entry.type != "other")
        bodies = self._fetch_together(root, wanted) if self._tar else self._fetch_each(root, wanted)
        for path in wanted:
            listed, body = entries.pop(path), bodies.get(path)
            if body and body.type == listed.type:
                entries[path] = body._replace(
                    mode=listed.mode,
                    uid=listed.uid,
                    gid=listed.gid,
                    mtime_ns=listed.mtime_ns,
                    link_group=listed.link_group,
                )
        return entries

    def _works(self, tar: str) -> bool:
        return bool(self._observer.run(f"{tar} --no-recursion -cf - /etc >/dev/null && echo yes"))

    def _fetch_together(self, root: str, paths: list[str]) -> dict[str, Entry]:
        bodies: dict[str, Entry] = {}
        for batch in argument_batches(paths):
            chunks = self._observer.output(f"cd {root} && {self._tar} --no-recursion -cf - {batch}")
            with suppress(tarfile.TarError), _open_archive(chunks) as archive:
                for member in archive:
                    path = _absolute(member.name)
                    if not member.islnk():
                        bodies[path] = self._body(path, archive, member)
                    elif first_name := bodies.get(_absolute(member.linkname)):
                        bodies[path] = first_name
            for _padding in chunks:
                pass
        return bodies

    def _fetch_each(self, root: str, paths: list[str]) -> dict[str, Entry]:
        """For images without tar. The engine takes a request for each path, which is slow."""
        bodies = {}
        for path in paths:
            with suppress(tarfile.TarError), _open_archive(self._download(root, path)) as archive:
                if member := archive.next():
                    bodies[path] = self._body(path, archive, member)
        return bodies

    def _body(self, path: str, archive: tarfile.TarFile, member: tarfile.TarInfo) -> Entry:
        if member.issym():
            target = os.fsencode(member.linkname)
            quick = xxhash.xxh3_128_digest(target)
            entry = Entry("symlink", 0, 0, 0, len(target), quick, target=member.linkname)
        elif member.isfile() and (file := archive.extractfile(member)):
            entry = _hash_only(file) if member.size > MAX_STORED_BYTES else self._keep(path, file)
        else:
            entry = Entry("dir" if member.isdir() else "other", 0, 0, 0)
        return entry._replace(xattrs=_xattrs(member))

    def _keep(self, path: str, file: IO[bytes]) -> Entry:
        data = file.read()
        stable = index_hash(data) if is_git_index(path) else b""
        return file_entry(data, self._store)._replace(stable_hash=stable)


def describe(status: PathStatus) -> Entry:
    """All that the listing tells. A file's empty hash says that it was not read."""
    file_type = stat.S_IFMT(status.mode)
    kind = _TYPES.get(file_type, "other")
    is_linked = kind == "file" and status.links > 1
    return Entry(
        kind,
        stat.S_IMODE(status.mode),
        status.uid,
        status.gid,
        status.size if kind == "file" else 0,
        target=special_kind(file_type) if kind == "other" else "",
        mtime_ns=status.mtime_ns,
        link_group=xxhash.xxh3_64_intdigest(status.inode) >> 1 | 1 if is_linked else 0,
    )


def _hash_only(file: IO[bytes]) -> Entry:
    quick, strong = xxhash.xxh3_128(), hashlib.sha256()
    while chunk := file.read(_CHUNK_BYTES):
        quick.update(chunk)
        strong.update(chunk)
    return Entry("file", 0, 0, 0, file.tell(), quick.digest(), strong.digest())


def _xattrs(member: tarfile.TarInfo) -> Xattrs:
    return tuple(
        (name.removeprefix(XATTR_HEADER), value.encode(errors="surrogateescape"))
        for name, value in sorted(member.pax_headers.items())
        if name.startswith(XATTR_HEADER) and name != XATTR_HEADER + SELINUX_LABEL
    )


def _absolute(name: str) -> str:
    return posixpath.normpath(posixpath.join("/", name))


def _open_archive(chunks: Iterator[bytes]) -> tarfile.TarFile:
    return tarfile.open(fileobj=_ChunkReader(chunks), mode="r|", bufsize=1 << 16)


class _ChunkReader(io.RawIOBase):
    """A file made of chunks."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
