"""The forms that git stores a file in, which may differ from its bytes in the work tree."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from classifiers.patterns import regex
from snapshot import paths
from snapshot.entry import Entry
from snapshot.git import Repository

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"
_IDENT = regex(rb"\$Id: [0-9a-f]{40,64} \$")
_ENCODING = regex(rb"\bworking-tree-encoding=([\w-]+?)(?:(?i:[LB]E-BOM))?(?!\S)")


def blob_ids(repository: Repository, entry: Entry, data: bytes | None) -> set[str]:
    """The ids under which git may hold this content.

    Which attributes apply to the path does not matter: a blob in any of these forms gives the
    content back. What other filters store cannot be known without running them.
    """
    forms = {_LFS_POINTER % (entry.digest.hex().encode(), entry.size)}
    for text in () if data is None else (data, *_reencoded(repository, data)):
        for form in (text, text.replace(b"\r\n", b"\n")):
            forms.update((form, _IDENT.sub(b"$Id$", form)))
    return {repository.blob_id(form) for form in forms}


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
