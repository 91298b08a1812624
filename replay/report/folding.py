"""Folds away the changes that nobody wants to read one by one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from classifiers.state import cache_root, is_git_internal
from snapshot import paths
from snapshot.diff import Change

# A folder that came or went whole is listed file by file up to this many.
_MOST_IN_WHOLE_FOLDER = 12


@dataclass(frozen=True)
class Fold:
    folder: str
    reason: str
    changes: list[Change]


def fold(changes: list[Change]) -> list[Change | Fold]:
    """Rows in the order of their paths, each a change or a folder of them."""
    whole = {c.path: c.change for c in changes if c.type == "dir" and c.change != "modified"}
    groups: dict[tuple[str, str], list[Change]] = {}
    for change in changes:
        groups.setdefault(_group(change, whole), []).append(change)
    rows: list[Change | Fold] = []
    for (folder, reason), members in groups.items():
        if not reason or (reason in whole.values() and len(members) <= _MOST_IN_WHOLE_FOLDER):
            rows += members
        else:
            rows.append(Fold(folder, reason, members))
    return rows


def _group(change: Change, whole: Mapping[str, str]) -> tuple[str, str]:
    key = change.path
    if is_git_internal(key):
        return _outermost(k for k in paths.lineage(key) if is_git_internal(k)), "git"
    if root := cache_root(key):
        return root, "cache"
    folders = (k for k in paths.lineage(key) if whole.get(k) == change.change)
    folder = _outermost(folders)
    return (folder, change.change) if folder else (key, "")


def _outermost(nearest_first: Iterable[str]) -> str:
    return ["", *nearest_first][-1]
