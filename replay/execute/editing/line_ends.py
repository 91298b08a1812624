"""Clients match edits with LF line ends, and put the file's own back."""

import re
from difflib import SequenceMatcher

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def to_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def to_crlf(text: str) -> str:
    return to_lf(text).replace("\n", "\r\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only LF ends a line."""
    return _LINE.findall(text)


def restore_endings(original: str, edited: str) -> str:
    """`edited`, which has LF ends, with the end that each line had in `original`.

    A new line takes the end of the one that it replaces, else of the one before it.
    """
    if "\r\n" not in original:
        return edited
    if original == to_crlf(original):
        return to_crlf(edited)
    old, new = split_lines(original), split_lines(edited)
    matcher = SequenceMatcher(None, [to_lf(line) for line in old], new, autojunk=False)
    restored = []
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for offset, line in enumerate(new[new_start:new_end]):
            model = old[max(min(old_start + offset, old_end - 1), 0)]
            restored.append(to_crlf(line) if model.endswith("\r\n") else line)
    return "".join(restored)
