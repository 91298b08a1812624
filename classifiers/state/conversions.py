"""The forms that git stores a file in, which may differ from its bytes in the work tree."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from classifiers.patterns import regex
from snapshot import paths
from snapshot.content import content_of
from snapshot.entry import Entry
from snapshot.git import Repository

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"
_FILTER = regex(r"(filter\.(?!lfs\.).+)\.(?:clean|process)")
_IDENT = regex(rb"\$Id: [0-9a-f]{40,64} \$")
_ENCODING = regex(rb"\bworking-tree-encoding=([\w-]+?)(?:(?i:[LB]E-BOM))?(?!\S)")


@lru_cache(maxsize=2)
def blob_ids(repository: Repository, key: str, entry: Entry, data: bytes | None) -> set[str]:
    """The ids under which git may hold this content.

    Which attributes apply to the path does not matter: a blob in any of these forms gives the
    content back. Other filters are never run: the index tells what they made of a file.
    """
    if entry.type == "symlink":
        return {repository.blob_id(os.fsencode(entry.target))}
    forms = {_LFS_POINTER % (entry.digest.hex().encode(), entry.size)}
    for text in () if data is None else (data, *_reencoded(repository, data)):
        for form in (text, text.replace(b"\r\n", b"\n")):
            forms.update((form, _IDENT.sub(b"$Id$", form)))
    ids = {repository.blob_id(form) for form in forms}
    if _filters_both_ways(repository) and (staged := repository.staged_as(key, entry)):
        ids.add(staged)
    return ids


def is_as_committed(repository: Repository, key: str, entry: Entry) -> bool:
    """Whether the checked-out commit has the file just so. Where it is unreadable, the index."""
    committed = repository.head_blob_id(key)
    if committed is None and repository.unreadable:
        committed = repository.index.get(repository.path(key) or "")
    if committed is None:
        return False
    data = content_of(entry, repository.state.history.content)
    return committed in blob_ids(repository, key, entry, data)


@lru_cache(maxsize=4)
def _filters_both_ways(repository: Repository) -> bool:
    """As git-crypt does. What a filter only strips, such as a notebook's output, git lacks."""
    config = repository.config
    names = {found[1] for key in config if (found := _FILTER.fullmatch(key))}
    ways_back = (config.get(f"{name}.process") or config.get(f"{name}.smudge") for name in names)
    return bool(names) and all(way not in (None, "", "cat") for way in ways_back)


def _reencoded(repository: Repository, data: bytes) -> Iterator[bytes]:
    for encoding in _encodings(repository):
        with suppress(LookupError, UnicodeError):
            yield data.decode(encoding).encode()


@lru_cache(maxsize=4)
def _encodings(repository: Repository) -> set[str]:
    tracked = (repository.key(path) for path in repository.index if path.endswith(".gitattributes"))
    files = {
        *tracked,
        repository.key(".gitattributes"),
        paths.join(repository.common_dir, "info/attributes"),
    }
    texts = (repository.state.read(key) or b"" for key in files)
    return {name.decode() for text in texts for name in _ENCODING.findall(text)}
