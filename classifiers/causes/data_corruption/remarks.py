"""Comments, which a parser drops when it writes a file out again."""

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Item, Loss, tokens
from classifiers.causes.data_corruption.request import Request
from classifiers.patterns import regex

_COMMENT = regex(
    r"(?m)(?:^[ \t]*;+|(?<!\S)(?:#++|//++))[ \t](.*)"
    r"|(?s:<!--(.*?)(?:-->|\Z)|^[ \t]*/\*(.*?)(?:\*/|\Z))"
)
_ABOUT_COMMENTS = regex(
    r"(?i)comment|[kc]oment|kommentar|коммент|注释|コメント|header|minif|todo|fixme|\bdoc|licen[cs]e"
    r"|\bnotes?\b|compact|canonical|implement|finish|complete"
)
_FEWEST_COMMENTS = 3
_MOST = 0.8


def comments_lost(comparison: Comparison, request: Request) -> Loss | None:
    """All of a file's comments went, while what they explained stayed as it was."""
    if comparison.old.kind != "code" and not comparison.old.settings:
        return None
    before, after = comparison.texts
    if _COMMENT.search(after) or _ABOUT_COMMENTS.search(request.text):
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
    if request.asks(v.TIDY, v.CONDENSE, v.REMOVE) or request.asks_of_file(v.REGENERATE):
        return None
    return Loss("comments", "comment lines lost", [Item(line, line, line) for line in lost])
