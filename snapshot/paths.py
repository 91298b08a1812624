"""How recorded state names paths.

A *key* is a path relative to the workspace (the workspace itself is "."), or an absolute path for
anything outside it. Bytes that are not UTF-8 appear as surrogate escapes, as in `os.fsdecode`.
"""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

ROOT = "."

_NOT_PLAIN = frozenset(("", ".", ".."))


def is_outside(key: str) -> bool:
    return key.startswith("/")


def split(key: str) -> tuple[str, str]:
    """The folder and the name. The two roots, "." and "/", live in the folder ""."""
    if key == ROOT or key == "/":
        return "", key
    folder, slash, name = key.rpartition("/")
    return folder or slash or ROOT, name


def join(folder: str, name: str) -> str:
    if folder == ROOT or not folder:
        return name
    return "/" + name if folder == "/" else f"{folder}/{name}"


def ancestors(key: str) -> Iterator[str]:
    """The folders above `key`, nearest first, ending with "." or "/"."""
    while key := split(key)[0]:
        yield key


def lineage(key: str) -> tuple[str, ...]:
    """`key` itself, and then its ancestors."""
    return key, *ancestors(key)


def is_within(key: str, folder: str) -> bool:
    """Whether `key` is `folder` or lies below it."""
    if folder in (ROOT, "/"):
        return is_outside(key) == is_outside(folder)
    return key == folder or key.startswith(folder + "/")


def is_valid(key: str) -> bool:
    """Whether `key` is in normal form, so that it cannot climb out of its root."""
    if key in (ROOT, "/"):
        return True
    return "\0" not in key and _NOT_PLAIN.isdisjoint(key.removeprefix("/").split("/"))


@dataclass(frozen=True)
class Layout:
    """Where the workspace and the home folder were, as the agent saw them."""

    workspace: str
    home: str

    def absolute(self, key: str) -> str:
        return posixpath.normpath(posixpath.join(self.workspace, key))

    def key(self, path: str, cwd: str | None = None) -> str:
        """The key of a path as it would be typed in `cwd`. Links are not resolved."""
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        full = posixpath.join(self.workspace, cwd or ROOT, path)
        full = "/" + posixpath.normpath(full).lstrip("/")
        if full == self.workspace:
            return ROOT
        return full.removeprefix(self.workspace.rstrip("/") + "/")
