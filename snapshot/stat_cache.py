"""The last snapshot of a workspace, with its stamps, so that the next need not read every file."""

import os
from collections.abc import Mapping
from contextlib import suppress

import msgpack
import xxhash
import zstandard

from snapshot import paths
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
        """What lies outside the workspace is left out."""
        tree, mirror.reads = mirror.tree, 0
        for folder in _inside(dict.fromkeys(tree.folders())).keys() - tree.memo.keys() - {""}:
            mirror.hash.folder_sum(tree, folder)
        blobs, stamps = _inside(tree.to_blobs()), _inside(mirror.stamps.packed())
        by_key = blobs, _inside(tree.memo), stamps, _inside(mirror.names)
        oversized = [key for key in mirror.oversized if not paths.is_outside(key)]
        fields = self._store.reliance(), *by_key, oversized
        packed = msgpack.packb(fields, unicode_errors="surrogatepass")
        body = zstandard.compress(packed, level=_LEVEL)
        with suppress(OSError):
            make_private_folder(self._path.parent)
            replace_file(self._path, xxhash.xxh3_64_digest(body, seed=_VERSION) + body)
            newest_first = sorted(self._path.parent.iterdir(), key=os.path.getmtime, reverse=True)
            for stale in newest_first[_KEPT_WORKSPACES:]:
                stale.unlink()


def _inside(by_key: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in by_key.items() if not paths.is_outside(key)}
