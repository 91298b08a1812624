"""Writes recorded state to disk. Even if it is crafted, nothing lands outside the target."""

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from snapshot import paths
from snapshot.chunks import write_sparsely
from snapshot.content import Content, content_of
from snapshot.copying import copy_tree
from snapshot.databases import is_relation
from snapshot.entry import Delta, Entry
from snapshot.errors import UserError
from snapshot.folders import open_file
from snapshot.writing import OwnerMap, Writer, depth_first

_MAX_DEPTH = 4096


def restore(tree: Mapping[str, Entry], content: Content, target: Path) -> list[str]:
    """Write the workspace as `target`, which is new or empty.

    Returns the keys left out: files whose content is missing, and devices.
    """
    inside = (_relative(key, paths.ROOT) for key in tree if not paths.is_outside(key))
    entries = {key: tree[key] for key in inside if not is_relation(tree[key])}
    _check_shape(entries)
    with _writing(_empty_folder(target)) as writer:
        return _write_all(writer, entries, content, {})


def apply_delta(delta: Delta, content: Content, root: Path) -> list[str]:
    """Give each key, taken below `root` even if it is absolute, its state after the delta.

    Returns the keys left as they were: files whose content is missing, devices, and folders that
    still hold something.
    """
    keys = {_relative(key, "/" if paths.is_outside(key) else paths.ROOT): key for key in delta}
    entries = {name: after for name, key in keys.items() if (after := delta[key].after)}
    earlier = {name: before for name, key in keys.items() if (before := delta[key].before)}
    _check_shape(entries)
    left: list[str] = []
    with _writing(os.path.realpath(root)) as writer:
        for name in sorted(keys.keys() - entries.keys() - {paths.ROOT}, key=depth_first)[::-1]:
            with _unless_filled(name, left):
                writer.remove(name)
        left += _write_all(writer, entries, content, earlier)
    return [keys[name] for name in left]


def copy_folder(source: Path, target: Path, *, owner_map: OwnerMap | None = None) -> dict[str, str]:
    """Copy into a new or empty folder. Returns the keys left out, each with the reason."""
    origin = os.path.realpath(source)
    if not os.path.isdir(origin):
        raise UserError(f"cannot copy {source}: it is not a folder")
    with _writing(_empty_folder(target), owner_map) as writer:
        return copy_tree(origin, writer)


def _relative(key: str, root: str) -> str:
    if not paths.is_valid(key):
        raise UserError(f"refusing to write {key!r}: it is not a plain path")
    if key.count("/") > _MAX_DEPTH:
        raise UserError(
            f"refusing to write {key[:80]!r}...: it lies over {_MAX_DEPTH} folders deep"
        )
    return paths.ROOT if key == root else key.removeprefix(paths.join(root, ""))


def _check_shape(entries: Mapping[str, Entry]) -> None:
    for folder in {paths.split(name)[0] or paths.ROOT for name in entries}:
        way = (folder,) if folder in entries else paths.lineage(folder)
        for above in way:
            if above in entries and entries[above].type != "dir":
                raise UserError(f"refusing to write below {above!r}: it is not a folder")


def _empty_folder(target: Path) -> str:
    try:
        target.mkdir(parents=True, exist_ok=True)
        if os.listdir(target):
            raise UserError(f"{target} is not empty: name a new or empty folder")
    except OSError as error:
        raise UserError(f"cannot use {target} as a folder: {error.strerror}") from error
    return os.path.realpath(target)


@contextmanager
def _writing(root: str, owner_map: OwnerMap | None = None) -> Iterator[Writer]:
    try:
        with Writer(root, owner_map) as writer:
            try:
                yield writer
            finally:
                writer.finish()
    except (OSError, ValueError) as error:  # ValueError: a name that no file system can hold.
        raise UserError(f"cannot write into {root}: {error}") from error


@contextmanager
def _unless_filled(name: str, left: list[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOTEMPTY:
            raise
        left.append(name)


def _write_all(
    writer: Writer, entries: Mapping[str, Entry], content: Content, earlier: Mapping[str, Entry]
) -> list[str]:
    left: list[str] = []
    made = {"", paths.ROOT}
    for name in sorted(entries, key=depth_first):
        entry = entries[name]
        if paths.split(name)[0] not in made:
            for folder in reversed([above for above in paths.ancestors(name) if above not in made]):
                writer.make_folder(folder, None)
                made.add(folder)
        if entry.type == "dir":
            writer.make_folder(name, entry)
            made.add(name)
            continue
        with _unless_filled(name, left):
            if not _write(writer, name, entry, content, earlier.get(name)):
                left.append(name)
    return left


def _write(writer: Writer, name: str, entry: Entry, content: Content, before: Entry | None) -> bool:
    if entry.type != "file":
        return writer.make_special(name, entry)
    if writer.make_hard_link(name, entry):
        return True
    data = content_of(entry, content)
    if data is not None:
        writer.make_file(name, entry, partial(write_sparsely, data))
        return True
    same_content = before is not None and entry.digest and before.digest == entry.digest
    return bool(same_content) and _change_in_place(writer, name, entry)


def _change_in_place(writer: Writer, name: str, entry: Entry) -> bool:
    """A new mode needs no content, unless the file has another name, which may lie outside."""
    if writer.kind(name) != stat.S_IFREG:
        return False
    descriptor = open_file(*writer.locate(name))
    try:
        if alone := os.fstat(descriptor).st_nlink == 1:
            writer.set_metadata(descriptor, entry)
        return alone
    finally:
        os.close(descriptor)
