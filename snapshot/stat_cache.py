"""The last snapshot of a workspace, with its stamps, so that the next need not read every file."""

import os
from contextlib import suppress

import msgpack
import xxhash
import zstandard

from snapshot.mirror import Mirror
from snapshot.stamps import Stamps
from snapshot.store import Store
from snapshot.store_files import make_private_folder, replace_file
from snapshot.tree import Tree

_VERSION = 4
_LEVEL = -5  # Most of it is hashes. Level 1 saves a twentieth, and is five times as slow to read.
_CHECKSUM_BYTES = 8
_KEPT_WORKSPACES = 16


class StatCache:
    """Only ever a saving: if it cannot be read, trusted or written, the files are read."""

    def __init__(self, store: Store, workspace: str) -> None:
        self._store = store
        self._path = store.root / "cache" / xxhash.xxh3_128_hexdigest(os.fsencode(workspace))

    def load(self, mirror: Mirror) -> bool:
        try:
            data = memoryview(self._path.read_bytes())
        except OSError:
            return False
        checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum != xxhash.xxh3_64_digest(body, seed=_VERSION):
            return False
        packed = zstandard.decompress(body)
        fields = msgpack.unpackb(packed, use_list=False, unicode_errors="surrogatepass")
        reliance, blobs, memo, stamps, names, oversized = fields
        if not self._store.renew(reliance):
            return False
        with suppress(OSError):
            os.utime(self._path)
        mirror.tree, mirror.stamps, mirror.names = Tree.from_blobs(blobs), Stamps(stamps), names
        mirror.tree.memo, mirror.oversized = memo, set(oversized)
        return True

    def save(self, mirror: Mirror) -> None:
        tree, reliance, oversized = mirror.tree, self._store.reliance(), sorted(mirror.oversized)
        fields = reliance, tree.to_blobs(), tree.memo, mirror.stamps.packed(), mirror.names
        packed = msgpack.packb((*fields, oversized), unicode_errors="surrogatepass")
        body = zstandard.compress(packed, level=_LEVEL)
        with suppress(OSError):
            make_private_folder(self._path.parent)
            replace_file(self._path, xxhash.xxh3_64_digest(body, seed=_VERSION) + body)
            newest_first = sorted(self._path.parent.iterdir(), key=os.path.getmtime, reverse=True)
            for stale in newest_first[_KEPT_WORKSPACES:]:
                stale.unlink()
