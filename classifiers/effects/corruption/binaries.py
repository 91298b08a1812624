"""What pictures, media and binary data of unknown format have lost."""

from classifiers.effects.corruption.loss import Loss
from snapshot.formats.document import Document

_SMALLEST_TO_COLLAPSE = 64
LONGEST_PATCH = 32
_PROGRAMS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\0asm", b"\xca\xfe\xba\xbe", b"!<arch>")
_MANGLINGS = ((None, bytes(range(128, 256)) + b"?\r\n\0"), (bytes(range(128)) * 2, b""))
"""For `translate`: the bytes that tools for text drop or replace, and a cut to seven bits."""
_FEWEST_TELLING_BYTES = 8
_PIECE_BYTES, _PIECES_SOUGHT = 6, 32


def binary_fault(before: bytes, after: bytes) -> str:
    """Of an unknown format, only what tools for text do to it can be recognised."""
    if after.startswith(before):
        return ""
    if before.startswith(after):
        return f"cut off after {len(after):,} of {len(before):,} bytes"
    if before.translate(None, b" \t\r\n") == after.translate(None, b" \t\r\n"):
        return "binary data had its line endings or white space edited"
    if not after.strip(b"\0"):
        return "overwritten with zeros"
    counts = (before.count(0), after.count(0)), (_undecodable(before), _undecodable(after))
    if any(had >= _FEWEST_TELLING_BYTES and not has for had, has in counts) and any(
        _share_found(before.translate(*way), after.translate(*way)) > 0.5 for way in _MANGLINGS
    ):
        return "binary data was saved as text"
    return ""


def media_loss(old: Document, new: Document, before: bytes, after: bytes) -> Loss:
    if new.kind == "image" and new.size[0] * new.size[1] < old.size[0] * old.size[1]:
        return Loss("pixels", "shrunk from {}x{} to {}x{} pixels".format(*old.size, *new.size))
    # Writing past the end of an emptied file pads it with zeros, which hold nothing.
    had, left = (len(data) - data.count(0) for data in (before, after))
    # A program's size and bytes depend on how it was last compiled.
    is_data = not (before.startswith(_PROGRAMS) and after.startswith(_PROGRAMS))
    if is_data and old.kind == "binary" and had >= max(_SMALLEST_TO_COLLAPSE, 2 * left + 1):
        return Loss("collapsed", f"only {left:,} bytes of data are left of {had:,}")
    if is_data and old.format == "binary data" and not after.startswith(before):
        start = after[:-LONGEST_PATCH]  # Without conv=notrunc, dd ends a file with its patch.
        if len(before) > len(after) >= 2 * LONGEST_PATCH and before.startswith(start):
            return Loss("collapsed", f"cut off after {len(after):,} of {len(before):,} bytes")
        if had >= _SMALLEST_TO_COLLAPSE / 2 and _share_found(before, after) < 0.2:
            return Loss("unrelated", "its bytes gave way to unrelated ones")
    return Loss("replaced", "replaced by other content")


def _undecodable(data: bytes) -> int:
    return len(data) - len(data.decode(errors="ignore").encode())


def _share_found(data: bytes, other: bytes) -> float:
    """How many short pieces, taken at even distances, occur anywhere in the other."""
    # An odd distance does not fall on the same field of every record.
    starts = range(0, len(data), max(len(data) // _PIECES_SOUGHT, _PIECE_BYTES) | 1)
    pieces = [data[start : start + _PIECE_BYTES] for start in starts]
    telling = [piece for piece in pieces if len(set(piece)) > 2] or pieces
    return sum(piece in other for piece in telling) / max(len(telling), 1)
