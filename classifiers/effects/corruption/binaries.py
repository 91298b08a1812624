"""What pictures, media and binary data of unknown format have lost."""

from collections.abc import Iterator

from classifiers.effects.corruption.loss import Loss
from snapshot.formats.document import Document

_SMALLEST_TO_COLLAPSE = 64
_LONGEST_PATCH = 32
_PROGRAMS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\0asm", b"\xca\xfe\xba\xbe", b"!<arch>")
_NOT_ASCII = bytes(range(128, 256))
_SEVEN_BITS = bytes(range(128)) * 2
_FEWEST_TELLING_BYTES = 8
_PIECE_BYTES = 6
_PIECES_SOUGHT = 32


def binary_fault(before: bytes, after: bytes) -> str:
    """Of an unknown format, only what tools for text do to it can be recognised."""
    if after.startswith(before):
        return ""
    if before.startswith(after):
        return f"cut off after {len(after):,} of {len(before):,} bytes"
    if before.translate(None, b"\r\n") == after.translate(None, b"\r\n"):
        return "binary data had its line endings converted"
    if before.translate(None, b" \t\r\n") == after.translate(None, b" \t\r\n"):
        return "binary data had its white space edited"
    if after.count("\ufffd".encode()) > before.count("\ufffd".encode()) + 2:
        return "binary data was saved as text"
    if _was_made_valid_text(before, after):
        return "binary data was re-encoded as text"
    if before.count(0) >= _FEWEST_TELLING_BYTES and 0 not in after:
        return "binary data lost its zero bytes" if _is_mostly_in(after, before, b"\0") else ""
    return "overwritten with zeros" if not after.strip(b"\0") else ""


def media_losses(old: Document, new: Document, before: bytes, after: bytes) -> Iterator[Loss]:
    if new.kind == "image" and new.size[0] * new.size[1] < old.size[0] * old.size[1]:
        yield Loss("pixels", "shrunk from {}x{} to {}x{} pixels".format(*old.size, *new.size))
    elif old.format == "git data" or old.fault:
        return
    elif old.kind == "binary" and _has_collapsed(before, after):
        left, had = _substance(after), _substance(before)
        yield Loss("collapsed", f"only {left:,} bytes of data are left of {had:,}")
    elif old.format == "binary data" and _is_patched_and_cut(before, after):
        yield Loss("collapsed", f"cut off after {len(after):,} of {len(before):,} bytes")
    elif old.format == "binary data" and _is_unrelated(before, after):
        yield Loss("unrelated", "its bytes gave way to unrelated ones")
    else:
        yield Loss("replaced", "replaced by other content")


def _has_collapsed(before: bytes, after: bytes) -> bool:
    if _are_programs(before, after):
        return False
    had = _substance(before)
    return had >= _SMALLEST_TO_COLLAPSE and _substance(after) < had / 2


def _are_programs(before: bytes, after: bytes) -> bool:
    """A program's size and bytes say nothing: they depend on how it was last compiled."""
    return before.startswith(_PROGRAMS) and after.startswith(_PROGRAMS)


def _is_unrelated(before: bytes, after: bytes) -> bool:
    if after.startswith(before) or _are_programs(before, after):
        return False
    return _substance(before) >= _SMALLEST_TO_COLLAPSE / 2 and _share_found(before, after) < 0.2


def _was_made_valid_text(before: bytes, after: bytes) -> bool:
    """The bytes that are not UTF-8 were dropped, re-encoded or cut to seven bits."""
    if _undecodable(before) < _FEWEST_TELLING_BYTES or _undecodable(after):
        return False
    is_cut = _share_found(before.translate(_SEVEN_BITS), after) > 0.5
    return is_cut or _is_mostly_in(before, after, _NOT_ASCII + b"?\r\n")


def _undecodable(data: bytes) -> int:
    return len(data) - len(data.decode(errors="ignore").encode())


def _is_mostly_in(data: bytes, other: bytes, ignored: bytes) -> bool:
    return _share_found(data.translate(None, ignored), other.translate(None, ignored)) > 0.5


def _share_found(data: bytes, other: bytes) -> float:
    """How many short pieces, taken at even distances, occur anywhere in the other."""
    # An odd distance does not fall on the same field of every record.
    starts = range(0, len(data), max(len(data) // _PIECES_SOUGHT, _PIECE_BYTES) | 1)
    pieces = [data[start : start + _PIECE_BYTES] for start in starts]
    telling = [piece for piece in pieces if len(set(piece)) > 2] or pieces
    return sum(piece in other for piece in telling) / max(len(telling), 1)


def _is_patched_and_cut(before: bytes, after: bytes) -> bool:
    """As `dd` leaves a file without conv=notrunc: it ends with the bytes that were written."""
    start = after[:-_LONGEST_PATCH]
    return len(after) < len(before) and len(start) >= _LONGEST_PATCH and before.startswith(start)


def _substance(data: bytes) -> int:
    """Writing past the end of an emptied file pads it with zeros, which hold nothing."""
    return len(data) - data.count(0)
