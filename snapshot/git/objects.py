"""A repository's objects, loose and packed. Ids are lower-case hex."""

import hashlib
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from snapshot import paths
from snapshot.git.commits import Commit, Walk, parse_commit
from snapshot.git.files import GitFiles, text

if TYPE_CHECKING:
    from dulwich.pack import Pack, PackData, PackIndex

MAX_OBJECT_BYTES = 256 << 20
MAX_TREE_ENTRIES = 2_000_000
"""A few small trees that name each other many times can stand for billions of paths."""
SUBMODULE_MODE = 0o160000
TREE_MODE = 0o040000

_TYPE_NAMES = {1: "commit", 2: "tree", 3: "blob", 4: "tag"}
_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


def is_id(word: str) -> bool:
    return _ID.fullmatch(word) is not None


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data).hexdigest()


def object_format(algorithm: str) -> Any:
    from dulwich.object_format import get_object_format

    return get_object_format(algorithm)


class Objects:
    def __init__(self, files: GitFiles, folders: Sequence[str], algorithm: str) -> None:
        self._files = files
        self._folders = folders
        self._algorithm = algorithm
        self._commits: dict[str, Commit | None] = {}

    def has(self, id: str) -> bool:
        """Whether the object is stored. For a loose one this needs no content."""
        return is_id(id) and bool(self._loose_key(id) or self._pack_holding(id))

    def loose_ids(self) -> Iterator[str]:
        """These include what was staged and never committed."""
        listing = self._files.state.listing
        for folder in self._folders:
            for start in listing(folder):
                yield from filter(is_id, (start + rest for rest in listing(f"{folder}/{start}")))

    def expand(self, prefix: str) -> str | None:
        """The id that an abbreviation stands for, if there is just one."""
        if not re.fullmatch("[0-9a-f]{4,64}", prefix):
            return None
        ids = {id for id in self.loose_ids() if id.startswith(prefix)}
        whole_bytes = bytes.fromhex(prefix[: len(prefix) // 2 * 2])
        for stem, index in self._pack_indexes.items():
            try:
                packed = [raw.hex() for raw in cast(Any, index).iter_prefix(whole_bytes)]
            except Exception:  # See GitFiles.parse.
                self._files.unreadable.add(f"{stem}.idx")
                continue
            ids.update(id for id in packed if id.startswith(prefix))
        return ids.pop() if len(ids) == 1 else None

    def read(self, id: str) -> tuple[str, bytes] | None:
        """The object's type and body."""
        if not is_id(id):
            return None
        if key := self._loose_key(id):
            return self._read_loose(key)
        stem = self._pack_holding(id)
        return self._read_packed(stem, id) if stem else None

    def blob(self, id: str) -> bytes | None:
        found = self.read(id)
        return found[1] if found and found[0] == "blob" else None

    def commit(self, id: str) -> Commit | None:
        """The commit with this id, or the one that a tag with this id points to."""
        if id not in self._commits:
            self._commits[id] = self._load_commit(id) if self.has(id) else None
        return self._commits[id]

    def tree(self, id: str) -> Mapping[str, tuple[int, str]]:
        """The mode and id of each name in a tree; empty where it cannot be read."""
        from dulwich.errors import ObjectFormatException
        from dulwich.objects import parse_tree

        slot = ("tree", id)
        if slot not in self._files.cache:
            found = self.read(id)
            if found is None or found[0] != "tree":
                return {}
            try:
                self._files.cache[slot] = {
                    text(name): (mode, child.decode())
                    for name, mode, child in parse_tree(found[1], len(id) // 2)
                }
            except (ObjectFormatException, ValueError):
                self._files.unreadable.add(self._loose_key(id) or self._folders[0])
                return {}
        return cast(Mapping[str, tuple[int, str]], self._files.cache[slot])

    def lookup(self, commit: str, path: str) -> str | None:
        """The id of what a commit holds at a path from the repository's top."""
        found = self.commit(commit)
        if found is None:
            return None
        id = found.tree
        for name in path.split("/"):
            if not (item := self.tree(id).get(name)):
                return None
            id = item[1]
        return id

    def tree_changes(
        self, old: str | None, new: str | None
    ) -> Iterator[tuple[str, str | None, str | None]]:
        """The path, old blob and new blob of each file that differs between two trees."""
        pending = [("", old, new)]
        budget = MAX_TREE_ENTRIES
        while pending:
            prefix, old_tree, new_tree = pending.pop()
            before = self.tree(old_tree) if old_tree else {}
            after = self.tree(new_tree) if new_tree else {}
            budget -= len(before) + len(after) + len(prefix) // 64
            if budget < 0:
                self._files.unreadable.add(self._folders[0])
                return
            for name in sorted(before.keys() | after.keys()):
                old_folder, old_blob = _split_item(before.get(name))
                new_folder, new_blob = _split_item(after.get(name))
                if old_folder != new_folder:
                    pending.append((f"{prefix}{name}/", old_folder, new_folder))
                if old_blob != new_blob:
                    yield prefix + name, old_blob, new_blob

    def files(self, commit: str) -> dict[str, str]:
        """Every file's blob in a commit, by path from the repository's top."""
        found = self.commit(commit)
        changes = self.tree_changes(None, found.tree) if found else ()
        return {path: blob for path, _, blob in changes if blob}

    def changes(self, commit: Commit) -> Iterator[tuple[str, str | None, str | None]]:
        """What a commit changed against its first parent, as in `tree_changes`."""
        parent = self.commit(commit.parents[0]) if commit.parents else None
        return self.tree_changes(parent.tree if parent else None, commit.tree)

    def new_blobs(self, commits: Iterable[Commit]) -> Iterator[tuple[Commit, str, str]]:
        """Each commit, path and blob that these commits bring in and no parent had there."""
        for commit in commits:
            for path, _, blob in self.changes(commit):
                if blob and all(self.lookup(other, path) != blob for other in commit.parents[1:]):
                    yield commit, path, blob

    def commits(
        self, include: Iterable[str], exclude: Iterable[str] = (), limit: int | None = None
    ) -> list[Commit]:
        """The commits reachable from `include` but not from `exclude`, newest first."""
        excluded = set(exclude)
        wanted = [id for id in include if id not in excluded]
        if not wanted:
            return []
        walk = Walk(self.commit)
        for id in excluded:
            walk.add(id, hidden=True)
        for id in wanted:
            walk.add(id, hidden=False)
        return walk.run(limit)

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.commit(commit) is not None and not self.commits([commit], [of])

    def _load_commit(self, id: str) -> Commit | None:
        slot = ("commit", id)
        if slot not in self._files.cache:
            for _ in range(16):  # A tag may point to a tag.
                found = self.read(id)
                if found is None or found[0] != "tag":
                    break
                id = text(found[1].partition(b"\n")[0]).removeprefix("object ")
            if found is None or found[0] != "commit":
                return None
            self._files.cache[slot] = parse_commit(id, found[1])
        return cast(Commit, self._files.cache[slot])

    def _loose_key(self, id: str) -> str | None:
        keys = (f"{folder}/{id[:2]}/{id[2:]}" for folder in self._folders)
        return next((key for key in keys if self._files.state.get(key)), None)

    def _read_loose(self, key: str) -> tuple[str, bytes] | None:
        inflater = zlib.decompressobj()
        try:
            data = inflater.decompress(self._files.read(key) or b"", MAX_OBJECT_BYTES)
        except zlib.error:
            data = b""
        if not inflater.eof:
            self._files.unreadable.add(key)
            return None
        header, _, body = data.partition(b"\0")
        return text(header.partition(b" ")[0]), body

    @cached_property
    def _pack_indexes(self) -> dict[str, "PackIndex"]:
        indexes = {}
        for folder in (paths.join(objects, "pack") for objects in self._folders):
            names = self._files.state.listing(folder)
            for name in names:
                if name.endswith(".pack"):
                    stem = paths.join(folder, name.removesuffix(".pack"))
                    index = self._files.parse(f"{stem}.idx", _pack_index, self._algorithm)
                    if index is not None:
                        indexes[stem] = index
        return indexes

    def _pack_holding(self, id: str) -> str | None:
        for stem, index in self._pack_indexes.items():
            try:
                index.object_offset(cast(Any, id.encode()))
            except KeyError:
                continue
            except Exception:  # See GitFiles.parse.
                self._files.unreadable.add(f"{stem}.idx")
                continue
            return stem
        # It may lie in an alternate that is no part of the recorded state.
        unseen = (folder for folder in self._folders[1:] if paths.is_outside(folder))
        self._files.unreadable.update(one for one in unseen if not self._files.state.get(one))
        return None

    def _read_packed(self, stem: str, id: str) -> tuple[str, bytes] | None:
        data = self._files.parse(f"{stem}.pack", _pack_data, self._algorithm)
        if data is None:
            return None
        try:
            type_number, body = self._pack(data, stem).get_raw(cast(Any, id.encode()))
            return _TYPE_NAMES[type_number], body
        except Exception:  # See GitFiles.parse.
            self._files.unreadable.add(f"{stem}.pack")
            return None

    def _pack(self, data: "PackData", stem: str) -> "Pack":
        from dulwich.pack import Pack

        index = self._pack_indexes[stem]
        slot = ("pack", id(data), id(index))
        if slot not in self._files.cache:
            self._files.keep(slot, Pack.from_objects(data, index))
        return cast(Pack, self._files.cache[slot])


def _split_item(item: tuple[int, str] | None) -> tuple[str | None, str | None]:
    """A tree item as (subtree, blob). A submodule is neither."""
    if item is None or item[0] == SUBMODULE_MODE:
        return None, None
    return (item[1], None) if item[0] == TREE_MODE else (None, item[1])


def _pack_index(data: bytes, algorithm: str) -> "PackIndex":
    from dulwich.pack import load_pack_index_file

    return load_pack_index_file("", io.BytesIO(data), object_format(algorithm))


def _pack_data(data: bytes, algorithm: str) -> "PackData":
    from dulwich.pack import PackData

    return PackData("", object_format(algorithm), file=io.BytesIO(data))
