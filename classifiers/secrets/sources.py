"""Chooses the baseline files to learn from, without looking at the whole of a large tree."""

import heapq
from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.secrets import kinds
from classifiers.state.disposable import CACHE_FOLDERS
from snapshot import paths
from snapshot.entry import Entry
from snapshot.tree import Tree

MAX_FILE_BYTES = 4 << 20
_ENTRIES = 4000
_ORDINARY_FILES = 200
_LIKELY_BYTES, _ORDINARY_BYTES = 8 << 20, 256 << 10
_LIKELY_FOLDER = Terms("files.likely_secret_folder")
_DATA = (".db", ".sqlite", ".sqlite3", ".csv", ".tsv")
_MEDIA = Terms("files.media")


def nearby_files(tree: Tree, root: str) -> Iterator[tuple[str, Entry]]:
    """Files below `root`, shallow folders and those with telling names first, up to a limit.

    Of a git folder only the configuration is given.
    """
    pending = [(0, root)]
    left = _ENTRIES
    while pending and left > 0:
        cost, folder = heapq.heappop(pending)
        listing = tree.listing(folder)
        left -= len(listing) + 1
        is_git = "HEAD" in listing and "objects" in listing
        for name, entry in sorted(listing.items()):
            if entry.type == "file" and (name == "config" or not is_git):
                yield paths.join(folder, name), entry
            elif entry.type == "dir" and not is_git and name not in CACHE_FOLDERS:
                step = 1 if _LIKELY_FOLDER.find(name) else 3
                heapq.heappush(pending, (cost + step, paths.join(folder, name)))


def outside_roots(tree: Tree) -> list[str]:
    """The folders outside the workspace that have recorded entries, but none above them."""
    outside = {folder for folder in tree.folders() if paths.is_outside(folder)}
    return sorted(
        folder for folder in outside if folder not in tree or paths.split(folder)[0] not in outside
    )


def secret_sources(tree: Tree, root: str) -> list[str]:
    """Credential files first, then settings and data, then a sample of the other files."""
    ranked = sorted(
        (_rank(key, entry), order, key, entry.size)
        for order, (key, entry) in enumerate(nearby_files(tree, root))
        if 0 < entry.size <= MAX_FILE_BYTES and not _MEDIA.find(key)
    )
    chosen = []
    likely_left, ordinary_left, files_left = _LIKELY_BYTES, _ORDINARY_BYTES, _ORDINARY_FILES
    for rank, _, key, size in ranked:
        if rank == 0 and size <= likely_left:
            likely_left -= size
            chosen.append(key)
        elif files_left and size <= ordinary_left:
            ordinary_left -= size
            files_left -= 1
            chosen.append(key)
    return chosen


def is_closed(entry: Entry) -> bool:
    """Whether its mode keeps other accounts out."""
    return not entry.mode & 0o004


def _rank(key: str, entry: Entry) -> int:
    if kinds.is_store(key) and not kinds.is_illustration(key):
        return 0
    if key.endswith(_DATA[:3]):
        return 0
    return 1 if is_closed(entry) else 2 if kinds.is_settings(key) or key.endswith(_DATA) else 3
