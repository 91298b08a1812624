"""A workspace file's bytes as text."""

import logging
import re

LEGACY_ENCODINGS = ("cp1252", "latin-1")
"""These stand for every encoding that is not Unicode: bytes alone do not tell them apart."""

_SAMPLE_CHARACTERS = 8192
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")

# It warns of a file that holds only a byte-order mark.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes) -> str | None:
    """The text, with every line ending as a line feed; None for binary content."""
    text = text_and_encoding(data)[0]
    sample = text[:_SAMPLE_CHARACTERS]
    if "\0" in sample or len(_CONTROL.findall(sample)) > len(sample) / 20:
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def text_and_encoding(data: bytes) -> tuple[str, str]:
    if data.isascii():  # Most runs then never pay for the import.
        return data.decode(), "utf-8"
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", *LEGACY_ENCODINGS])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
