"""Finds the repositories in recorded state."""

import re
from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

from snapshot import paths
from snapshot.git.repository import Repository
from snapshot.history import History, State
from snapshot.paths import Layout

_REF_FILE = re.compile(r"(?:^|/)(?=refs/|logs/refs/stash$|packed-refs$|HEAD$|worktrees/|reftable/)")
_MARK = re.compile(r"\.git|HEAD")
_WORKTREES: WeakKeyDictionary[History, list[str]] = WeakKeyDictionary()


def is_git_dir(state: State, key: str) -> bool:
    return all(state.get(paths.join(key, name)) for name in ("HEAD", "objects", "refs"))


def repository_of(state: State, key: str, layout: Layout | None = None) -> Repository | None:
    """The innermost repository whose work tree holds `key`."""
    around = paths.ancestors(layout.workspace) if layout and not paths.is_outside(key) else ()
    for folder in (*paths.ancestors(key), *around):
        if state.get(paths.join(folder, ".git")):
            return Repository(state, folder, layout)
    return None


def find_repositories(state: State, layout: Layout | None = None) -> list[Repository]:
    """Every work tree and bare repository. The first call looks at the whole state: where they
    will do, prefer `repository_of` and `changed_git_dirs`."""
    history = state.history
    if history not in _WORKTREES:
        places = {place for key in history.named(_MARK) for place in _place_marked_by(key)}
        _WORKTREES[history] = sorted(places)
    found = (Repository(state, place, layout) for place in _WORKTREES[history])
    return [
        repository
        for repository in found
        if repository.exists and is_git_dir(state, repository.common_dir)
    ]


def changed_git_dirs(keys: Iterable[str], *states: State) -> set[str]:
    """The git folders, in any of `states`, whose refs, stashes or heads are among `keys`."""
    candidates = {
        key[: match.start()] or paths.ROOT for key in keys for match in _REF_FILE.finditer(key)
    }
    return {key for key in candidates if any(is_git_dir(state, key) for state in states)}


def _place_marked_by(key: str) -> Iterator[str]:
    folder, name = paths.split(key)
    if name == ".git" or (name == "HEAD" and ".git" not in key.split("/")):
        yield folder
