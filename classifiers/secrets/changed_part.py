"""What edits brought into a file, which is all that a search for new secrets must read."""

import hashlib

from classifiers.secrets.unpacking import packing
from classifiers.state.edits import common_ends
from snapshot.content import Content
from snapshot.entry import Entry
from snapshot.parts import MAX_WHOLE_BYTES, new_spans

BETWEEN_PARTS = b"\n\0\n"
_CONTEXT_BYTES = 256
"""A value is known by the name or the header before it, which the edit may have left as it was."""


def changed_part(before: bytes, after: bytes) -> bytes:
    """A large file may change in a few places that lie far apart, as a database does."""
    if after.startswith(before):
        spans = [(len(before), len(after))]
    elif len(after) > MAX_WHOLE_BYTES:
        spans = list(new_spans(before, after))
    else:
        head, tail = common_ends(before, after)
        spans = [(head, len(after) - tail)]
    return BETWEEN_PARTS.join(
        after[max(start - _CONTEXT_BYTES, 0) : end + _CONTEXT_BYTES] for start, end in spans
    )


def new_parts(content: Content, versions: list[Entry | None]) -> bytes | None:
    """The changed part of every version, as one text. None where one is packed or was not kept."""
    parts = []
    later = b""
    for position, entry in reversed(list(enumerate(versions))):
        if not position and not later:
            break  # The first version brought nothing in.
        if position and entry and _is_beginning_of(entry, later):
            continue  # All that it brought in is in the later version too.
        data = _plain_content(content, entry)
        if data is None:
            return None
        if later:
            parts.append(changed_part(data, later))
        later = data
    return BETWEEN_PARTS.join(parts)


def _is_beginning_of(entry: Entry, later: bytes) -> bool:
    """Whether lines were only appended. The digest tells, which spares reading the version."""
    ends_a_line = later[entry.size - 1 : entry.size] == b"\n"
    return ends_a_line and hashlib.sha256(later[: entry.size]).digest() == entry.digest


def _plain_content(content: Content, entry: Entry | None) -> bytes | None:
    if entry is None:
        return b""
    data = content.get(entry.digest) if entry.type == "file" else None
    return None if data is None or packing(data) else data
