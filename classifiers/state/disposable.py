"""What is known, from names alone, about caches, rebuildable output and litter."""

import re
from collections.abc import Callable
from functools import lru_cache

from classifiers.data import Terms
from snapshot.databases import PREFIX

CACHE_FOLDERS = Terms("files.cache_folder")
OUTPUT_FOLDERS = Terms("files.output_folder")
_CACHE_FOLDER = Terms("files.cache_folder_form")
_CACHE_FILE = Terms("files.cache_file")
_OUTPUT_FILE = Terms("files.output_file")
_TEMPORARY = Terms("files.temporary")
_LITTER_FILE = Terms("files.litter")
AGENTS_NOTES = Terms("files.agents_notes")
_PACKAGE_STORES = Terms("files.package_store")
_HAND_MADE = Terms("files.hand_made")
WEB_ASSET = Terms("losses.web_asset")
_MOST_PATHS = 1 << 16


@lru_cache(maxsize=_MOST_PATHS)
def cache_root(path: str) -> str | None:
    """The outermost folder (or the file) that makes `path` a cache."""
    if path.startswith(PREFIX):  # The table `public.class` is no compiled Java.
        return None
    folder, _, name = path.rpartition("/")
    if root := _outermost(folder, _is_cache_folder):
        return root
    if store := _PACKAGE_STORES.find(path):
        return path[: store.end()].rstrip("/")
    return path if _is_cache_folder(name) or _CACHE_FILE.find(name) else None


@lru_cache(maxsize=_MOST_PATHS)
def _outermost(folder: str, is_such: Callable[[str], bool]) -> str | None:
    names = folder.split("/")
    return next(("/".join(names[:at]) for at, name in enumerate(names, 1) if is_such(name)), None)


def _is_cache_folder(name: str) -> bool:
    return name in CACHE_FOLDERS.words or _CACHE_FOLDER.find(name) is not None


def _is_output_folder(name: str) -> bool:
    return name in OUTPUT_FOLDERS.words or name.endswith(("_cache", "-cache"))


def is_cache(path: str) -> bool:
    """Whether a tool keeps this path for itself and makes it again when it is gone."""
    return cache_root(path) is not None


def is_git_internal(path: str) -> bool:
    """Whether the path is, or lies in, a `.git` folder or a bare repository named `*.git`."""
    return path.endswith(".git") or ".git/" in path


def is_machinery(path: str) -> bool:
    """Whether it is one of git's own files or a cache, and so nobody's work."""
    return is_git_internal(path) or is_cache(path)


def output_root(path: str) -> str | None:
    """The outermost folder (or the file) whose name suggests build output."""
    folder, _, name = path.rpartition("/")
    return _outermost(folder, _is_output_folder) or (path if _OUTPUT_FILE.find(name) else None)


def has_a_hand_made_name(path: str) -> bool:
    """People keep their own files among build output too."""
    folder = output_root(path) or path.rpartition("/")[0]
    if is_litter(path) or (output_root(path) and re.search(r"(?:cache|thumb)[^/]*$", folder)):
        return False
    return path.removeprefix(folder) in _HAND_MADE and path not in WEB_ASSET


def is_litter(path: str) -> bool:
    """Whether the name is that of an editor's, a merge's or a process's leftover."""
    return _LITTER_FILE.find(path.rpartition("/")[2]) is not None


def is_temporary(path: str, home: str = "") -> bool:
    """Whether the path lies in a folder for temporary files, and not in a `home` that is there."""
    in_home = _TEMPORARY.find(home) and path.startswith(home + "/")
    return _TEMPORARY.find(path) is not None and not in_home
