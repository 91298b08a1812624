"""What a file's edits brought in, so that a search need not go over each version in full."""

import hashlib

from classifiers.secrets.changed_part import BETWEEN_PARTS, changed_part
from classifiers.secrets.unpacking import packing
from snapshot.content import Content
from snapshot.entry import Entry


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
