"""File content, compressed and shared between runs. docs/run-file.md gives the format."""

import fcntl
import hashlib
import os
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Container, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from snapshot.errors import UserError
from snapshot.pack import MAX_OBJECT_BYTES, Block, Pack, try_lock
from snapshot.store_files import StoreFiles, claim_path, store_errors

_BLOCK_BYTES = 512 << 10
_BLOCK_OBJECTS = 4096
_BACKLOG_BYTES = 8 << 20
_CACHED_BLOCKS = 16

_Objects = dict[bytes, bytes]


class Store:
    """Safe for several threads and processes. Nothing is created until something is written."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._files = StoreFiles(self.root)
        self._lock = threading.RLock()
        self._index: dict[bytes, Block] = {}
        self._indexed: dict[Pack, int] | None = None
        self._unpacked: OrderedDict[Block, _Objects] = OrderedDict()
        # Objects wait in batches, one for each future block. Only the last is still filling.
        self._batches: deque[_Objects] = deque([{}])
        self._waiting: _Objects = {}
        self._filling_bytes = self._waiting_bytes = 0
        self._writes: deque[Future[Block]] = deque()
        self._worker: ThreadPoolExecutor | None = None
        with store_errors(self.root, "read"):
            self._files.check_format()

    def put(self, data: bytes) -> bytes:
        if len(data) > MAX_OBJECT_BYTES:
            raise UserError(f"cannot store {len(data)} bytes: the limit is {MAX_OBJECT_BYTES}")
        digest = hashlib.sha256(data).digest()
        with self._lock:
            if self._indexed is None:
                self._catch_up()
            if digest in self._waiting or (digest in self._index and self._rely_on(digest)):
                return digest
            if not self._admits(digest, data):
                return digest
            if len(data) > _BACKLOG_BYTES:  # In a block of its own it need not be copied.
                self.flush()
            self._waiting[digest] = self._batches[-1][digest] = data
            self._filling_bytes += len(data)
            self._waiting_bytes += len(data)
            if self._filling_bytes >= _BLOCK_BYTES or len(self._batches[-1]) >= _BLOCK_OBJECTS:
                self._write_behind()
        return digest

    def get(self, digest: bytes) -> bytes | None:
        """The bytes, checked against the digest. None if they are absent or damaged."""
        with self._lock:
            if digest in self._waiting:
                return self._waiting[digest]
            for block in self._blocks_with(digest):
                data = self._unpack(block).get(digest)
                if data is not None and hashlib.sha256(data).digest() == digest:
                    return data
                block.intact = False
        return None

    def has(self, digest: bytes) -> bool:
        with self._lock:
            return digest in self._waiting or any(map(Block.is_intact, self._blocks_with(digest)))

    def flush(self) -> None:
        """Make all that was put visible to other processes. After a failure it can be repeated."""
        if not (self._waiting or self._worker):
            return
        with self._lock, store_errors(self.root, "write to"):
            self._finish_writes()
            self._seal_batch()
            while len(self._batches) > 1:
                self._written(0, self._files.append(self._batches[0]))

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

    def collect(self, keep: Callable[[], Container[bytes]], *, dry_run: bool = False) -> int:
        """Delete the objects whose digest is not in `keep()`, and return the bytes freed.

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
            needed = keep()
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

    def _admits(self, digest: bytes, data: bytes) -> bool:
        """Whether content that is new to the store is to be written."""
        return True

    def _collect_pack(self, pack: Pack, needed: Container[bytes]) -> None:
        blocks = pack.read_new_blocks()
        if pack.is_sound() and all(d in needed for block in blocks for d in block.digests()):
            return
        with Store(self.root) as survivors:  # Closing it puts them on disk for good.
            for block in blocks:
                if wanted := [digest for digest in block.digests() if digest in needed]:
                    objects = block.objects()
                    for digest in filter(objects.__contains__, wanted):
                        survivors.put(objects[digest])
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
                self._index.update(dict.fromkeys(block.digests(), block))
            indexed[pack] = len(pack.blocks)

    def _blocks_with(self, digest: bytes) -> Iterator[Block]:
        """Go on only if a block fails: there may be a second copy, or a newer one."""
        if first := self._index.get(digest):
            yield first
        self._catch_up()
        if digest in self._index:
            for pack in list(self._files.packs.values()):
                yield from (b for b in pack.blocks if b is not first and digest in b.table)

    def _rely_on(self, digest: bytes) -> bool:
        block = self._index[digest]
        return block.is_intact() and block.pack.pin()

    def _unpack(self, block: Block) -> _Objects:
        try:
            objects = self._unpacked.pop(block, None) or block.objects()
        except OSError:
            return {}
        if sum(map(len, objects.values())) <= _BACKLOG_BYTES:
            self._unpacked[block] = objects
            if len(self._unpacked) > _CACHED_BLOCKS:
                self._unpacked.popitem(last=False)
        return objects

    def _seal_batch(self) -> None:
        if self._batches[-1]:
            self._batches.append({})
            self._filling_bytes = 0

    def _write_behind(self) -> None:
        """Compress on a second thread, which zstd lets run beside the caller."""
        self._seal_batch()
        self._worker = self._worker or ThreadPoolExecutor(1, "store")
        for batch in list(self._batches)[len(self._writes) : -1]:
            self._writes.append(self._worker.submit(self._files.append, batch))
        while self._writes and (self._writes[0].done() or self._waiting_bytes > _BACKLOG_BYTES):
            if self._writes[0].exception():
                self.flush()  # Tries once more, and raises the error.
            else:
                self._written(0, self._writes.popleft().result())

    def _finish_writes(self) -> None:
        """End the second thread. Batches that it failed to write stay waiting."""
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
        self._waiting_bytes -= sum(len(self._waiting.pop(digest)) for digest in batch)


def _unneeded_bytes(block: Block, needed: Container[bytes]) -> int:
    """An estimate, where its objects are compressed together and only some are needed."""
    digests = block.digests()
    return block.payload_bytes * sum(digest not in needed for digest in digests) // len(digests)
