"""What one edit brought into a file, which is all that a search for new secrets must read."""

from classifiers.state.edits import common_ends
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
