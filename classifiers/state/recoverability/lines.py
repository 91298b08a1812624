"""Text reduced to lines of words, so that it is recognised in another layout or format."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from classifiers.patterns import regex
from snapshot.formats import TooLarge
from snapshot.formats.reader import SQLITE_SIGNATURE, read_document
from snapshot.formats.text import decode

Line = tuple[str, ...]
MAX_TEXT_BYTES = 8 << 20

_WORD = regex(r"\d{4}-\d\d-\d\d|\d+\.\d+|[^\W_]+")
_ESCAPE = regex(r"\\u([0-9a-fA-F]{4})|\\[nrt]")


def lines_of(data: bytes | None) -> list[Line]:
    """The distinct lines that hold a word; none for binary or very large content."""
    if not data or len(data) > MAX_TEXT_BYTES:
        return []
    text = _database_text(data) if data.startswith(SQLITE_SIGNATURE) else decode(data) or ""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    lines = (tuple(map(_normal, _WORD.findall(line))) for line in text.casefold().split("\n"))
    return [line for line in dict.fromkeys(lines) if line]


def added_lines(old: bytes | None, new: bytes | None) -> list[Line]:
    known = set(lines_of(old))
    return [line for line in lines_of(new) if line not in known]


def words_of(lines: Iterable[Line]) -> set[str]:
    return {word for line in lines for word in line}


def share(wanted: Collection[object], found: Collection[object]) -> float:
    """The part of `wanted` that is in `found`; 0 where nothing is wanted."""
    return sum(one in found for one in wanted) / len(wanted) if wanted else 0.0


def _normal(word: str) -> str:
    """120.50 and 120.5 are the same number."""
    return word.rstrip("0").rstrip(".") if "." in word else word


def _database_text(data: bytes) -> str:
    with suppress(TooLarge):
        document = read_document("", data)
        headers = (" ".join(table.columns) for table in document.tables.values())
        return "\n".join([*headers, document.text])
    return ""
