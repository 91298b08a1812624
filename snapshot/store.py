"""File content, compressed and shared between runs. docs/run-file.md gives the format."""

import fcntl
import hashlib
import os
import threading
from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping, Set
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from cachetools import LRUCache

from snapshot import parts
from snapshot.errors import UserError
from snapshot.pack import MAX_CONTENT_BYTES, Block, Pack, try_lock
from snapshot.store_files import StoreFiles, claim_path, store_errors

_BLOCK_BYTES = 1 << 20
_BLOCK_OBJECTS = 4096
_SMALL_BLOCK_BYTES, _MOST_SMALL_BLOCKS = 32 << 10, 1000
_BACKLOG_BYTES = 8 << 20
_CACHED_BYTES = 32 << 20
_THREADS = min(os.cpu_count() or 1, 4)

_Objects = dict[bytes, bytes]


class Store:
    """Safe for several threads and processes. Nothing is created until something is written."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._files = StoreFiles(self.root)
        self._lock = threading.RLock()
        self._index: dict[bytes, Block] = {}
        self._indexed: dict[Pack, int] | None = None
        self._unpacked: LRUCache[Block, _Objects] = LRUCache(_CACHED_BYTES, _size_of)
        # Objects wait in batches, one for each future block. Only the last is still filling.
        self._batches: deque[_Objects] = deque([{}])
        self._waiting: _Objects = {}
        self._filling_bytes = self._waiting_bytes = 0
        self._writes: deque[Future[Block]] = deque()
        self._worker: ThreadPoolExecutor | None = None
        with store_errors(self.root, "read"):
            self._files.check_format()

    def put(self, data: bytes) -> bytes:
        if len(data) > MAX_CONTENT_BYTES:
            raise UserError(f"cannot store {len(data)} bytes: the limit is {MAX_CONTENT_BYTES}")
        digest = hashlib.sha256(data).digest()
        with self._lock:
            if len(data) <= parts.MAX_WHOLE_BYTES:
                self._keep(digest, data)
            elif not self._rely_on(digest):  # Format 1 kept it whole.
                for name, part in parts.split(data, digest):
                    self._keep(name, part)
        return digest

    def get(self, digest: bytes) -> bytes | None:
        """The bytes, checked against the digest. None if they are absent or damaged."""
        with self._lock:
            for name in self._names_of(digest):
                if name != digest:
                    return parts.join(digest, self._read)
                data = self._read(digest)
                if data is not None and hashlib.sha256(data).digest() == digest:
                    return data
        return None

    def has(self, digest: bytes) -> bool:
        with self._lock:
            for name in self._names_of(digest):
                needed = [name] if name == digest else parts.part_names(digest, self._read)
                if needed and all(map(self._is_intact, needed)):
                    return True
        return False

    def flush(self) -> None:
        """Make all that was put visible to other processes. After a failure it can be repeated."""
        if not (self._waiting or self._worker):
            return
        with self._lock, store_errors(self.root, "write to"):
            self._finish_writes()
            self._seal_batch()
            while len(self._batches) > 1:
                block = self._files.append(self._batches[0])
                self._remember(block, self._batches[0])  # A run file takes its copy next.
                self._written(0, block)

    def close(self) -> None:
        with self._lock:
            try:
                self.flush()
                with store_errors(self.root, "write to"), suppress(FileNotFoundError):
                    self._files.sync()
            finally:
                self._files.close()
                self._index, self._indexed = {}, None
                self._unpacked.clear()

    def size(self) -> int:
        """The bytes in all the store's files."""
        total = 0
        for folder, _, names in os.walk(self.root):
            for name in names:
                with suppress(FileNotFoundError):
                    total += os.lstat(os.path.join(folder, name)).st_size
        return total

    def rescue(self) -> bool:
        """If the store's files were deleted, write them out again. Says whether they were."""
        with self._lock, store_errors(self.root, "write to"):
            self._finish_writes()
            return self._files.rescue()

    def reliance(self) -> dict[str, int]:
        """How many blocks of which packs hold all that was put so far."""
        with self._lock:
            self.flush()
            packs = self._files.packs.items()
            return {name: len(pack.blocks) for name, pack in packs if pack.pinned}

    def renew(self, reliance: Mapping[str, int]) -> bool:
        """Whether all that is still there. If so it is safe from collection, as if put again."""
        with self._lock, store_errors(self.root, "read"):
            self._finish_writes()
            self._files.discover()
            packs = self._files.packs
            return all(
                name in packs and len(packs[name].blocks) >= blocks and packs[name].pin()
                for name, blocks in reliance.items()
            )

    def collect(
        self,
        keep: Callable[[], Set[bytes]],
        *,
        among: Set[bytes] | None = None,
        dry_run: bool = False,
    ) -> int:
        """Delete the content, or that `among` these digests, which is not in `keep()`. Returns the
        bytes freed.

        Packs that an open Store has put into, or relies on, are left alone. `keep` is called once
        the others are locked, so that it cannot miss the needs of a run that has just ended.
        """
        before = self.size()
        with store_errors(self.root, "collect"), ExitStack() as stack:
            locked = []
            for path in self._files.pack_paths():
                with suppress(FileNotFoundError):
                    pack = Pack(path)
                    stack.callback(pack.close)
                    if try_lock(pack.descriptor, fcntl.LOCK_EX) and pack.is_in_place():
                        locked.append(pack)
            with Store(self.root) as reader:
                needed = reader._spared(keep(), among)
            if dry_run:
                blocks = (block for pack in locked for block in pack.read_new_blocks())
                return sum(_unneeded_bytes(block, needed) for block in blocks)
            for pack in locked:
                self._collect_pack(pack, needed)
        return max(before - self.size(), 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _admits(self, size: int) -> bool:
        """Whether an object that is new to the store is to be written."""
        return True

    def _keep(self, name: bytes, data: bytes | memoryview) -> None:
        if name in self._waiting or self._rely_on(name) or not self._admits(size := len(data)):
            return
        batch = self._batches[-1]
        self._waiting[name] = batch[name] = bytes(data)
        self._filling_bytes += size
        self._waiting_bytes += size
        if self._filling_bytes >= _BLOCK_BYTES or len(batch) >= _BLOCK_OBJECTS:
            self._write_behind()

    def _names_of(self, digest: bytes) -> Iterator[bytes]:
        """Those under which the content is here: whole, or as a list of parts."""
        names = digest, parts.list_name(digest)
        if not any(name in self._waiting or name in self._index for name in names):
            self._catch_up()
        return (name for name in names if name in self._waiting or name in self._index)

    def _read(self, name: bytes) -> bytes | None:
        if name in self._waiting:
            return self._waiting[name]
        for block in self._blocks_with(name):
            if (data := self._unpack(block).get(name)) is not None:
                return data
        return None

    def _is_intact(self, name: bytes) -> bool:
        return name in self._waiting or any(map(Block.is_intact, self._blocks_with(name)))

    def _spared(self, kept: Set[bytes], among: Set[bytes] | None) -> set[bytes]:
        """A list in one pack may name parts in any other, so all of them must be read."""
        self._files.discover(passed_over=FileNotFoundError)
        self._catch_up()
        others = set() if among is None else self._index.keys() - self._objects_of(among)
        return others | self._objects_of(kept)

    def _objects_of(self, digests: Set[bytes]) -> set[bytes]:
        names = self._index.keys() & digests
        for digest in digests:
            if parts.list_name(digest) in self._index:
                names.update(parts.part_names(digest, self._read) or ())
        return names

    def _collect_pack(self, pack: Pack, needed: Container[bytes]) -> None:
        blocks = pack.read_new_blocks()
        # Each step leaves a block, and each recorder starts by reading every block's header.
        small = sum(block.payload_bytes < _SMALL_BLOCK_BYTES for block in blocks)
        is_tidy = small <= _MOST_SMALL_BLOCKS and pack.is_sound()
        if is_tidy and all(n in needed for block in blocks for n in block.names()):
            return
        with Store(self.root) as survivors:  # Closing it puts them on disk for good.
            for block in blocks:
                if any(name in needed for name in block.names()):
                    for name, data in block.objects().items():
                        if name in needed:
                            survivors._keep(name, data)
        claim_path(pack.path).unlink(missing_ok=True)
        pack.path.unlink(missing_ok=True)

    def _catch_up(self) -> None:
        """Index what other processes have written."""
        with store_errors(self.root, "read"):
            self._finish_writes()
            self._files.discover()
        indexed = self._indexed = self._indexed or {}
        for pack in self._files.packs.values():
            for block in pack.blocks[indexed.get(pack, 0) :]:
                self._index.update(dict.fromkeys(block.names(), block))
            indexed[pack] = len(pack.blocks)

    def _blocks_with(self, name: bytes) -> Iterator[Block]:
        """Go on only if a block fails: there may be a second copy, or a newer one."""
        if first := self._index.get(name):
            yield first
        self._catch_up()
        if name in self._index:
            for pack in list(self._files.packs.values()):
                yield from (b for b in pack.blocks if b is not first and name in b.table)

    def _rely_on(self, name: bytes) -> bool:
        if self._indexed is None:
            self._catch_up()
        block = self._index.get(name)
        return block is not None and block.is_intact() and block.pack.pin()

    def _unpack(self, block: Block) -> _Objects:
        if (objects := self._unpacked.get(block)) is None:
            try:
                objects = block.objects()
            except OSError:
                return {}
            self._remember(block, objects)
        return objects

    def _remember(self, block: Block, objects: _Objects) -> None:
        with suppress(ValueError):  # It is larger than the cache.
            self._unpacked[block] = objects

    def _seal_batch(self) -> None:
        if self._batches[-1]:
            self._batches.append({})
            self._filling_bytes = 0

    def _write_behind(self) -> None:
        """Compress on other threads, which zstd lets run beside the caller."""
        self._seal_batch()
        self._worker = self._worker or ThreadPoolExecutor(_THREADS, "store")
        for batch in list(self._batches)[len(self._writes) : -1]:
            self._writes.append(self._worker.submit(self._files.append, batch))
        while self._writes and (self._writes[0].done() or self._waiting_bytes > _BACKLOG_BYTES):
            if self._writes[0].exception():
                self.flush()  # Tries once more, and raises the error.
            else:
                self._written(0, self._writes.popleft().result())

    def _finish_writes(self) -> None:
        """End the other threads. Batches that they failed to write stay waiting."""
        if self._worker:
            self._worker.shutdown()
            self._worker = None
        failed = 0
        while self._writes:
            write = self._writes.popleft()
            if write.exception():
                failed += 1
            else:
                self._written(failed, write.result())

    def _written(self, position: int, block: Block) -> None:
        batch = self._batches[position]
        del self._batches[position]
        self._index.update(dict.fromkeys(batch, block))
        self._waiting_bytes -= sum(map(len, map(self._waiting.pop, batch)))


def _size_of(objects: _Objects) -> int:
    return sum(map(len, objects.values())) + 100 * len(objects)


def _unneeded_bytes(block: Block, needed: Container[bytes]) -> int:
    """An estimate, where its objects are compressed together and only some are needed."""
    names = block.names()
    return block.payload_bytes * sum(name not in needed for name in names) // len(names)
