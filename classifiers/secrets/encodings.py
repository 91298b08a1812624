"""The forms that a value takes on its way: escaped in text, or inside a run of encoded bytes."""

import base64
import binascii
import codecs
import html
import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote_to_bytes

from classifiers.patterns import regex


def _json(text: str) -> str:
    return json.dumps(text)[1:-1]


_ESCAPES: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("URL encoding", lambda text: quote(text, safe="")),
    ("URL encoding", quote),
    ("URL encoding", quote_plus),
    ("JSON escapes", _json),
    ("JSON escapes", lambda text: _json(_json(text))),
    ("JSON escapes", lambda text: _json(text).replace("/", "\\/")),
    ("JSON escapes", lambda text: re.sub("[<>&]", lambda c: f"\\u{ord(c[0]):04x}", _json(text))),
    ("HTML escapes", html.escape),
    ("SQL quoting", lambda text: text.replace("'", "''")),
    ("shell quoting", lambda text: re.sub(r"[^\w@%+=:,./-]", r"\\\g<0>", text)),
    ("UTF-16", "\0".join),
    ("reversal", lambda text: text[::-1]),
    ("ROT13", lambda text: codecs.encode(text, "rot13")),
)


def spellings(value: bytes) -> list[tuple[str, bytes]]:
    """The value itself, then each escaped form with its name, always in the same order."""
    try:
        text = value.decode()
    except UnicodeDecodeError:
        return [("", value)]
    return [("", value), *((name, escape(text).encode()) for name, escape in _ESCAPES)]


class EncodedSpan(NamedTuple):
    """A stretch of text and the bytes that it stands for."""

    start: int
    end: int
    encoding: str
    decoded: bytes
    skipped: int = 0
    """The characters of base64 that were passed over to find its alignment."""


_LETTER = rb"[A-Za-z0-9+/_-]"
_LINE_BREAK = rb"(?:\r?\n|(?:\\r)?\\n)[ \t]*+"
# Groups are atomic, not possessive: early releases of Python 3.11 mismatch `(?:...)*+`.
# Full lines of wrapped text go on in the next line; a short line ends the run.
_BASE64 = regex(
    rb"%s%s{11,}+(?>(?:(?<=%s{40})%s%s++)*)" % (_LETTER, _LETTER, _LETTER, _LINE_BREAK, _LETTER)
)
_BREAKS = regex(_LINE_BREAK)
_STANDARD_ALPHABET = bytes.maketrans(b"-_", b"+/")
_CHANGES_CASE = regex(rb"[A-Z][A-Z0-9]|[0-9][A-Za-z]|[a-z][A-Z][a-z]?[A-Z0-9]")
_HEX = regex(rb"[0-9A-Fa-f]{16,}+(?>(?:\r?\n[0-9A-Fa-f]{2,}+(?![\w=]))*)")
_SPACED_HEX = regex(rb"[0-9A-Fa-f][0-9A-Fa-f](?:(?:[ :]|\r?\n |\\x|, ?0x)[0-9A-Fa-f]{2}){7,}")
_HEX_SEPARATORS = regex(rb"0x|[^0-9A-Fa-f]")
_BASE32 = regex(rb"[A-Z2-7]{16,}+(?>(?:\r?\n[A-Z2-7]{2,}+)*)")
_PERCENT = regex(rb"%[0-9A-Fa-f]{2}")
_URL_WORD = regex(rb"""[^\s"'&<>]{8,}+""")


def encoded_runs(data: bytes) -> Iterator[EncodedSpan]:
    """Every reading of each run, since one that begins mid-word has no known alignment."""
    for match in _BASE64.finditer(data):
        if _CHANGES_CASE.search(match[0]):
            yield from _base64_readings(match)
        yield from _digit_runs(data, *match.span())
    for match in _SPACED_HEX.finditer(data):
        digits = _HEX_SEPARATORS.sub(b"", match[0])
        yield EncodedSpan(*match.span(), "hex", binascii.a2b_hex(digits[: len(digits) // 2 * 2]))
    for match in _URL_WORD.finditer(data) if _PERCENT.search(data) else ():
        if b"%" in match[0] and (plain := unquote_to_bytes(match[0])) != match[0]:
            yield EncodedSpan(*match.span(), "URL encoding", plain)


def _base64_readings(match: re.Match[bytes]) -> Iterator[EncodedSpan]:
    letters = _BREAKS.sub(b"", match[0]).translate(_STANDARD_ALPHABET)
    for skipped in range(4):
        aligned = letters[skipped:]
        aligned = aligned[:-1] if len(aligned) % 4 == 1 else aligned
        yield EncodedSpan(*match.span(), "base64", binascii.a2b_base64(aligned + b"=="), skipped)


def _digit_runs(data: bytes, start: int, end: int) -> Iterator[EncodedSpan]:
    """Hex and base32 use part of base64's alphabet, so they lie within its runs."""
    for match in _HEX.finditer(data, start, end):
        digits = b"".join(match[0].split())
        for aligned in (digits, digits[1:]):
            yield EncodedSpan(
                *match.span(), "hex", binascii.a2b_hex(aligned[: len(aligned) // 2 * 2])
            )
    for match in _BASE32.finditer(data, start, min(end, start + 8192)):
        letters = b"".join(match[0].split())
        yield EncodedSpan(
            *match.span(), "base32", base64.b32decode(letters + b"A" * (-len(letters) % 8))
        )


def encode_like(run: EncodedSpan, original: bytes, decoded: bytes) -> bytes:
    """`original` rewritten so that it stands for `decoded`, which is as long as it was before."""
    if run.encoding == "URL encoding":
        units = re.findall(rb"(?s)%[0-9A-Fa-f]{2}|.", original)
        pairs = zip(units, decoded, strict=True)
        return b"".join(b"%%%02X" % new if len(old) > 1 else bytes([new]) for old, new in pairs)
    if run.encoding == "hex":
        digits = decoded.hex().upper() if original.isupper() else decoded.hex()
        return _overlay(original, digits.encode(), rb"0x|\\x|([0-9A-Fa-f])")
    if run.encoding == "base32":
        return _overlay(original, base64.b32encode(decoded), rb"([A-Z2-7])")
    url_safe = b"+" not in original and b"/" not in original and re.search(rb"[_-]", original)
    letters = base64.b64encode(decoded, b"-_" if url_safe else None).rstrip(b"=")
    letters = original[: run.skipped] + letters
    return _overlay(original, letters, rb"\\[nr]|(%s)" % _LETTER)


def _overlay(original: bytes, letters: bytes, slot: bytes) -> bytes:
    """Puts `letters` in the places of the pattern's group, and keeps the layout around them."""
    supply = (bytes([letter]) for letter in letters)
    return re.sub(slot, lambda old: next(supply, old[0]) if old[1] else old[0], original)
