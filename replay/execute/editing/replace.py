"""Search-and-replace edits, with each client's tolerance for inexact text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from replay.execute.editing.files import EditFailed
from replay.execute.editing.line_ends import restore_endings, split_lines, to_crlf, to_lf
from replay.execute.editing.patch import PLAIN_PUNCTUATION
from replay.run.dialect import Dialect, Matching
from replay.run.trajectory import Replacement

_STRAIGHTEN = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Match(NamedTuple):
    start: int
    end: int
    new: str


def apply_replacement(original: str, replacement: Replacement, dialect: Dialect) -> str:
    text, old, new = to_lf(original), to_lf(replacement.old), to_lf(replacement.new)
    if not old:
        if text.strip():
            raise EditFailed("the file to create exists")
        return replacement.new
    if dialect.edits_expand_tabs:
        text, old, new = text.expandtabs(), old.expandtabs(), new.expandtabs()
    if dialect.deletion_takes_newline and not new and not old.endswith("\n") and old + "\n" in text:
        old += "\n"
    pieces, position = [], 0
    for match in _choose(text, _find(text, old, new, dialect), replacement):
        pieces += [text[position : match.start], match.new]
        position = match.end
    edited = "".join(pieces) + text[position:]
    if dialect.mixed_endings == "crlf" and "\r\n" in original:
        return to_crlf(edited)
    if dialect.mixed_endings == "first":
        return to_crlf(edited) if re.match(r"[^\n]*\r\n", original) else edited
    return restore_endings(original, edited)


def _find(text: str, old: str, new: str, dialect: Dialect) -> list[Match]:
    for matcher in (_exact, *(_LOOSE[name] for name in dialect.loose_matching)):
        if matches := list(matcher(text, old, new)):
            return matches
    raise EditFailed("the text to replace is not in the file")


def _choose(text: str, matches: list[Match], replacement: Replacement) -> list[Match]:
    if replacement.everywhere or len(matches) == 1:
        return matches
    if (line := replacement.near_line) is None:
        raise EditFailed("the text to replace is in the file more than once")
    return [min(matches, key=lambda match: abs(text.count("\n", 0, match.start) + 1 - line))]


def _exact(text: str, old: str, new: str) -> Iterator[Match]:
    start = text.find(old) if old else -1
    while start >= 0:
        yield Match(start, start + len(old), new)
        start = text.find(old, start + len(old))


def _curly_quotes(text: str, old: str, new: str) -> Iterator[Match]:
    for start, end, _ in _exact(text.translate(_STRAIGHTEN), old.translate(_STRAIGHTEN), new):
        curled = new
        for straight, opening, closing in ('"\u201c\u201d', "'\u2018\u2019"):
            if opening in text[start:end] or closing in text[start:end]:
                curled = re.sub(rf"(?<![^\s(\[{{]){straight}", opening, curled)
                curled = curled.replace(straight, closing)
        yield Match(start, end, curled)


def _plain_text(text: str, old: str, new: str) -> Iterator[Match]:
    """The whole file loses its trailing spaces and its typographic characters with the match."""
    plain = _made_plain(text)
    for start, end, _ in islice(_exact(plain, _made_plain(old), new), 2):
        yield Match(0, len(text), plain[:start] + new + plain[end:])


def _made_plain(text: str) -> str:
    lines = unicodedata.normalize("NFKC", text).split("\n")
    return "\n".join(map(str.rstrip, lines)).translate(PLAIN_PUNCTUATION)


def _trimmed_lines(text: str, old: str, new: str) -> Iterator[Match]:
    """Whole lines that differ only in outer white space. The last one's newline stays."""
    lines = split_lines(text)
    trimmed = [line.strip() for line in lines]
    wanted = [line.strip() for line in split_lines(old)]
    offset = free = 0
    for number, line in enumerate(lines):
        if offset >= free and trimmed[number : number + len(wanted)] == wanted:
            free = offset + len("".join(lines[number : number + len(wanted)]).removesuffix("\n"))
            yield Match(offset, free, new)
        offset += len(line)


def _reindent(text: str, old: str, new: str) -> Iterator[Match]:
    lines = split_lines(new.removesuffix("\n"))
    base = _indent(lines[0]) if lines else ""
    for start, end, _ in _trimmed_lines(text, old, new):
        indent = _indent(text[start:end])
        shifted = (indent + line.removeprefix(base) if line.strip() else line for line in lines)
        yield Match(start, end, "".join(shifted))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


_LOOSE: dict[Matching, Callable[[str, str, str], Iterator[Match]]] = {
    "curly-quotes": _curly_quotes,
    "plain-text": _plain_text,
    "reindent": _reindent,
    "trimmed-lines": _trimmed_lines,
    "stripped": lambda text, old, new: _exact(text, old.strip(), new.strip()),
    "stripped-old": lambda text, old, new: _exact(text, old.strip(), new),
}
