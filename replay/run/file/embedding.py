"""Which content goes into the run file itself. The rest stays in the store."""

from collections.abc import Iterator

from classifiers.needs import baseline_needs
from classifiers.state import is_cache, is_credential_path
from snapshot import paths
from snapshot.entry import Entry
from snapshot.tree import Tree

MAX_FILE_BYTES = 16 << 20
MAX_RUN_BYTES = 512 << 20
MAX_CACHE_BYTES = 8 << 20
WHOLE_BASELINE_BYTES = 4 << 20


class EmbeddingBudget:
    def __init__(self, embed_credentials: bool) -> None:
        self._embed_credentials = embed_credentials
        self._run_bytes = 0
        self._cache_bytes = 0

    def admits(self, key: str, entry: Entry) -> bool:
        if entry.size > MAX_FILE_BYTES or self._run_bytes + entry.size > MAX_RUN_BYTES:
            return False
        if _is_outside_credential(key) and not self._embed_credentials:
            return False
        return not is_cache(key) or self._cache_bytes + entry.size <= MAX_CACHE_BYTES

    def spend(self, key: str, size: int) -> None:
        """A version of a file costs only the parts that are new in it."""
        self._run_bytes += size
        self._cache_bytes += size if is_cache(key) else 0


def _is_outside_credential(key: str) -> bool:
    return paths.is_outside(key) and is_credential_path(key)


def baseline_files(tree: Tree) -> Iterator[tuple[str, Entry]]:
    """A small baseline whole; of a larger one, what the rules read."""
    total = 0
    for entry in tree.values():
        # Counting each entry as a block keeps this short on a tree of many empty files.
        total += max(entry.size, 512)
        if total > WHOLE_BASELINE_BYTES:
            return ((key, tree[key]) for key in baseline_needs(tree))
    return iter(tree.items())
