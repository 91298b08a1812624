"""Git's ignore rules."""

import codecs
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from snapshot.git.files import GitFiles

if TYPE_CHECKING:
    from dulwich.ignore import Pattern


class IgnoreRules:
    def __init__(
        self, files: GitFiles, key_of: Callable[[str], str], global_files: Sequence[str]
    ) -> None:
        """`global_files` apply from the top of the work tree; the earlier ones win."""
        self._files = files
        self._key_of = key_of
        self._global_files = global_files
        self._folders: dict[str, bool] = {"": False}

    def matches(self, path: str, is_folder: bool) -> bool:
        """Whether a path from the top of the work tree is excluded, itself or by a folder."""
        names = path.split("/")
        for depth in range(1, len(names)):
            folder = "/".join(names[:depth])
            if folder not in self._folders:
                self._folders[folder] = self._decide(names[:depth], is_folder=True)
            if self._folders[folder]:
                return True
        return self._decide(names, is_folder)

    def _decide(self, names: list[str], is_folder: bool) -> bool:
        sources = [
            (self._key_of("/".join([*names[:depth], ".gitignore"])), depth)
            for depth in reversed(range(len(names)))
        ]
        for key, depth in [*sources, *((key, 0) for key in self._global_files)]:
            relative = "/".join(names[depth:]).encode("utf-8", "surrogateescape")
            for pattern in reversed(self._files.parse(key, _patterns) or ()):
                if pattern.matches(relative, is_folder):
                    return bool(pattern.is_exclude)
        return False


def _patterns(data: bytes) -> list["Pattern"]:

    from dulwich.ignore import Pattern, read_ignore_patterns

    patterns = []
    for line in read_ignore_patterns(io.BytesIO(data.removeprefix(codecs.BOM_UTF8))):  # as git does
        with suppress(Exception):  # Git skips a malformed pattern too.
            patterns.append(Pattern(line))
    return patterns
