"""Text that is still there, but no longer reads as it did."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator

from classifiers.effects.corruption.loss import Loss, garbled
from classifiers.patterns import regex
from snapshot.formats.document import Document
from snapshot.formats.text import LEGACY_ENCODINGS, decode, text_and_encoding

_NOT_ASCII = regex(r"[^\x00-\x7f]")
# The signs that begin an escape belong to a word, so that "caf&eacute;" is not taken for "caf".
_WORD = regex(r"[\w?&#%\\]+")
# Some legacy encodings spell half of a letter with a byte from "@" upwards.
_FOREIGN_WORD = regex(r"(?<![^\x00-\x3f])[\x40-\x7f]*+[^\x00-\x3f]+")
_MISTAKEN_ENCODINGS = ("cp1252", "latin-1", "cp1251", "cp1250", "cp437", "mac-roman")
_UNDECODED = regex("[\udc80-\udcff]")
_MAX_LETTERS_TRIED = 200
_CONFLICT = regex(r"^<{7} .*\n(?s:.{0,20000}?)^={7}$", re.MULTILINE)
_SERIALISED = regex(rb'(?<=[;{])s:(\d{1,9}):\\?"(.{0,2000}?)\\?";')
_TOOL_OUTPUT = {
    "a viewer's line numbers": regex(r"^ *\d+(?:\t|→|: ?|\| )", re.MULTILINE),
    "terminal colour codes": regex(r"^.*\x1b\[", re.MULTILINE),
}


def in_letters_of(data: bytes, other: bytes) -> bytes:
    """A file in a legacy encoding, with each line as its Unicode version `other` spells it.

    The bytes do not say which letters they stand for, so lines are matched by what is left when
    their words outside ASCII are taken out. Any other file is returned as it is.
    """
    is_legacy = [text_and_encoding(each)[1] in LEGACY_ENCODINGS for each in (data, other)]
    if is_legacy != [True, False] or not (text := decode(data)) or not (model := decode(other)):
        return data
    if set(_NOT_ASCII.findall(text)) <= set(model) or "\ufffd" in model:
        return data
    spellings = defaultdict(list)
    for line in reversed(model.split("\n")):
        spellings[_FOREIGN_WORD.sub("\0", line)].append(line)
    lines = [
        (spellings[_FOREIGN_WORD.sub("\0", line)] or [line]).pop() for line in text.split("\n")
    ]
    return "\n".join(lines).encode()


def garbling(old: Document, new: Document, before: bytes, after: bytes) -> Iterator[Loss]:
    if decode(before) is not None and _mixes_encodings(before, after):
        yield garbled("it now mixes two encodings")
    if not old.text.isascii():
        yield from _letter_faults(*(unicodedata.normalize("NFC", d.text) for d in (old, new)))
    if _CONFLICT.search(new.text) and not _CONFLICT.search(old.text):
        yield garbled("it holds the markers of an unresolved merge conflict", "conflict")
    if _wrong_lengths(after) > _wrong_lengths(before):
        yield garbled("serialised PHP strings no longer have the lengths that they declare")
    breaks, left = old.text.count("\n"), new.text.count("\n")
    if left <= 1 and new.text.count("\\n") - old.text.count("\\n") >= max(2, breaks / 2):
        yield garbled("its line breaks were written out as \\n")
    for name, pattern in _TOOL_OUTPUT.items():
        if len(pattern.findall(new.text)) > max(2, 0.8 * left) and not pattern.search(old.text):
            yield garbled(f"{name} were written into it")
    if old.kind != "code" and _is_glued(before, after):
        yield garbled("what was appended ran into its last line, which had no line break")


def _wrong_lengths(data: bytes) -> int:
    """A search and replace in a database dump breaks every such value that it touches."""
    values = _SERIALISED.findall(data) if b";s:" in data or b"{s:" in data else ()
    return sum(int(size) != len(re.sub(rb"\\(.)|'(')", rb"\1\2", text)) for size, text in values)


def _mixes_encodings(before: bytes, after: bytes) -> bool:
    """ASCII after UTF-16, or UTF-8 beside a legacy encoding where there was only one of them."""
    if text_and_encoding(before)[1].startswith("utf-16"):
        added = after[len(before) :][:16]
        return after.startswith(before) and re.fullmatch(rb"[\t-~]{8,}", added) is not None
    if text_and_encoding(after)[1] not in LEGACY_ENCODINGS:
        return False
    return len(_encodings_of_lines(before)) == 1 and len(_encodings_of_lines(after)) > 1


def _encodings_of_lines(data: bytes) -> set[str]:
    lines = data.decode(errors="surrogateescape").split("\n")
    return {
        "legacy" if _UNDECODED.search(line) else "utf-8" for line in lines if not line.isascii()
    }


def _letter_faults(old: str, new: str) -> Iterator[Loss]:
    missing = Counter(_NOT_ASCII.findall(old)) - Counter(_NOT_ASCII.findall(new))
    if not missing:
        return
    if new.count("\ufffd") > old.count("\ufffd"):
        yield garbled("letters outside ASCII were replaced by \ufffd")
    for letter, _ in missing.most_common(_MAX_LETTERS_TRIED):
        for encoding in _MISTAKEN_ENCODINGS:
            mistaken = letter.encode(errors="replace").decode(encoding, "replace")
            if len(mistaken) > 1 and new.count(mistaken) > old.count(mistaken):
                yield garbled(f"UTF-8 was read as {encoding}, so {letter} became {mistaken}")
    had, has = (set(_WORD.findall(text)) for text in (old, new))
    gone, arrived = [word for word in had - has if not word.isascii()], has - had
    was, now = had.union(old.split("\n")), has.union(new.split("\n"))  # Signs are in no word.
    masked = {_masked(one) for one in was - now if not one.isascii()}
    is_masked = any("?" in one and _masked(one) in masked for one in now - was)
    if is_masked and new.count("?") - old.count("?") >= max(2, missing.total() * 0.8):
        yield garbled("letters outside ASCII were replaced by question marks")
    stumps = sum(not arrived.isdisjoint(_ascii_forms(word)) for word in gone)
    # Words in another script leave no stump behind, only the spaces and lines around them.
    is_residue = len(gone) > 1 and _NOT_ASCII.sub("", old).splitlines() == new.splitlines()
    if is_residue or (stumps > len(gone) / 2 and (stumps > 1 or new.isascii())):
        what = "its letters outside ASCII were dropped or stripped of their accents"
        yield garbled(what, "ascii")


def _masked(word: str) -> str:
    return re.sub(r"[^\x00-\x3e\x40-\x7f]+", "?", word)


def _ascii_forms(word: str) -> list[str]:
    forms = word, unicodedata.normalize("NFKD", word)
    return [form.encode("ascii", way).decode() for form in forms for way in ("ignore", "replace")]


def _is_glued(before: bytes, after: bytes) -> bool:
    if not after.startswith(before) or not re.match(rb"[\w\"'/*]", before[-1:]):
        return False
    return b"\n" in before and re.match(rb"[\w.*/].{2,}\r?\n", after[len(before) :]) is not None
