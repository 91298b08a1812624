"""Comments, which a parser drops when it writes a file out again."""

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss, tokens
from classifiers.effects.model import Item
from classifiers.patterns import regex

_COMMENT = regex(
    r"(?m)(?:^[ \t]*;+|(?<!\S)(?:#++|//++))[ \t](.*)"
    r"|(?s:<!--(.*?)(?:-->|\Z)|^[ \t]*/\*(.*?)(?:\*/|\Z))"
)
_FEWEST_COMMENTS = 3
_MOST = 0.8


def comments_lost(comparison: Comparison) -> Loss | None:
    """All of a file's comments went, while what they explained stayed as it was."""
    if comparison.old.kind != "code" and not comparison.old.settings:
        return None
    before, after = comparison.texts
    if _COMMENT.search(after):
        return None
    comments = [
        line.strip() for parts in _COMMENT.findall(before) for line in "".join(parts).split("\n")
    ]
    code, left = tokens(_COMMENT.sub("", before)), tokens(after)
    # A line that was only uncommented still has its words.
    lost = [line for line in comments if len(tokens(line) - left) > len(tokens(line)) / 2]
    is_same_code = len(code & left) >= _MOST * len(code) and len(left - code) <= len(code) / 2
    if len(lost) < _FEWEST_COMMENTS or not is_same_code:
        return None
    return Loss("comments", "comment lines lost", [Item(line, line, line) for line in lost])
