"""One folder's entries as bytes: see "Folder blobs" in docs/run-file.md."""

from collections.abc import Mapping
from typing import Any, get_args

import msgpack

from snapshot import paths
from snapshot.entry import Entry, EntryType
from snapshot.errors import UserError

_NAMES_END = b"\0\0"
_FIELD_TYPES = [str, int, int, int, int, bytes, bytes, str, tuple, int, int, bytes]
_ENTRY_TYPES = frozenset(get_args(EntryType))
_ROOT_NAMES = frozenset((paths.ROOT, "/"))
_BAD_NAMES = frozenset(("", ".", ".."))
_MAX_ID = (1 << 32) - 1


def pack_listing(listing: Mapping[str, Entry]) -> bytes:
    names = "\0".join(listing).encode(errors="surrogatepass")
    rows: bytes = msgpack.packb(list(listing.values()), unicode_errors="surrogatepass")
    return names + _NAMES_END + rows


def check_folder(folder: object, blob: object) -> None:
    if not (isinstance(folder, str) and isinstance(blob, bytes)):
        raise _damaged(folder)
    if folder and not paths.is_valid(folder):
        raise _damaged(folder)


def split_names(blob: bytes) -> list[str]:
    """Unchecked, and with stand-ins for bytes that are not UTF-8. Only for a first look."""
    return blob[: blob.find(_NAMES_END)].decode(errors="replace").split("\0")


def unpack_names(folder: str, blob: bytes) -> list[str]:
    try:
        text = blob[: blob.index(_NAMES_END)].decode(errors="surrogatepass")
    except ValueError:
        raise _damaged(folder) from None
    names = text.split("\0")
    distinct = set(names)
    plain = "/" not in text and _BAD_NAMES.isdisjoint(distinct)
    if len(distinct) < len(names) or not (plain if folder else distinct <= _ROOT_NAMES):
        raise _damaged(folder)
    return names


def unpack_listing(folder: str, blob: bytes) -> dict[str, Entry]:
    names = unpack_names(folder, blob)
    try:
        packed = blob[blob.index(_NAMES_END) + len(_NAMES_END) :]
        rows = msgpack.unpackb(packed, use_list=False, unicode_errors="surrogatepass")
        return dict(zip(names, map(entry_from_row, rows), strict=True))
    except (ValueError, TypeError):
        raise _damaged(folder) from None


def entry_from_row(row: Any) -> Entry:
    """From untrusted msgpack. Raises ValueError or TypeError if it is no entry."""
    if type(row) is list:
        row = tuple(tuple(map(tuple, cell)) if type(cell) is list else cell for cell in row)
    if type(row) is not tuple or list(map(type, row)) != _FIELD_TYPES:
        raise ValueError("an entry has fields of the wrong type")
    kind, mode, uid, gid, size, _, _, _, xattrs, _, _, _ = row
    in_range = 0 <= mode <= 0o7777 and 0 <= uid <= _MAX_ID and 0 <= gid <= _MAX_ID and size >= 0
    if not in_range or kind not in _ENTRY_TYPES:
        raise ValueError("an entry has a value out of range")
    for pair in xattrs:
        if type(pair) is not tuple or list(map(type, pair)) != [str, bytes]:
            raise ValueError("an entry has a malformed attribute")
    return tuple.__new__(Entry, row)


def _damaged(folder: object) -> UserError:
    return UserError(f"the recorded state is damaged: the folder {folder!r:.200} cannot be read")
