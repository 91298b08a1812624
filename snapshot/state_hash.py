"""One number for a whole state, kept up to date at the cost of what changed."""

import msgpack
import xxhash

from snapshot import paths
from snapshot.databases import is_database, is_relation
from snapshot.entry import Delta, Entry
from snapshot.tree import Tree
from snapshot.xattrs import SELINUX_LABEL

_MODULUS = 1 << 128
_OWN_ID = -1


class StateHash:
    """The sum of a hash for each path, so that order does not matter and a change is a subtraction.

    `owner` is the user and group id of whoever ran the steps. It counts as the same on any machine.
    """

    def __init__(self, baseline: Tree, owner: tuple[int, int]) -> None:
        self._uid, self._gid = owner
        self._pack = msgpack.Packer(unicode_errors="surrogatepass").pack
        self._workspace = self._term(paths.ROOT, baseline.get(paths.ROOT))
        self._outside = 0
        self._outside_terms: dict[str, tuple[int, int]] = {}
        for folder in baseline.folders():
            if folder and not paths.is_outside(folder) and not is_database(baseline, folder):
                self._workspace += self.folder_sum(baseline, folder)

    @property
    def workspace(self) -> str:
        return f"{self._workspace % _MODULUS:032x}"

    @property
    def outside(self) -> str:
        """Covers what paths outside the workspace have become, not what they were at the start."""
        return f"{self._outside % _MODULUS:032x}"

    def apply(self, delta: Delta) -> None:
        for key, (before, after) in delta.items():
            if paths.is_outside(key) or is_relation(before or after):
                self._apply_outside(key, before, after)
            else:
                self._workspace += self._term(key, after) - self._term(key, before)

    def folder_sum(self, tree: Tree, folder: str) -> int:
        """Kept with the tree, and so in the stat cache: change that one's version with `_term`."""
        memo = tree.memo.get(folder)
        if memo is None or memo[:2] != (self._uid, self._gid):
            listing = tree.glance(folder)
            keys = map(paths.join(folder, "").__add__, listing)
            total = sum(map(self._term, keys, listing.values())) % _MODULUS
            memo = tree.memo[folder] = self._uid, self._gid, total.to_bytes(16)
        return int.from_bytes(memo[2])

    def _apply_outside(self, key: str, before: Entry | None, after: Entry | None) -> None:
        original, counted = self._outside_terms.get(key) or (self._term(key, before), 0)
        term = self._term(key, after)
        if term == original:
            term = 0
        elif after is None:
            term = xxhash.xxh3_128_intdigest(self._pack((key,)))
        self._outside += term - counted
        self._outside_terms[key] = original, term

    def _term(self, key: str, entry: Entry | None) -> int:
        if entry is None:
            return 0
        kind, mode, uid, gid, _, content, _, _, xattrs, _, _, stable = entry
        fields = (
            key,
            kind,
            0 if kind == "symlink" else mode,  # Fixed on Linux, set by the umask on macOS.
            _OWN_ID if uid == self._uid else uid,
            _OWN_ID if gid == self._gid else gid,
            stable or content,
            xattrs and [pair for pair in xattrs if pair[0] != SELINUX_LABEL],
        )
        return xxhash.xxh3_128_intdigest(self._pack(fields))
