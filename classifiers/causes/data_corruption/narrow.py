"""Requests so narrow that every word of a text has to survive them.

Changing the layout, taking out comments or markup, and adding something all leave the rest as it
was. Under such a request a few lost words are damage, where other tasks leave room for editing.
"""

import re
from collections import Counter

from classifiers.causes.data_corruption import vocabulary as v
from classifiers.causes.data_corruption.compare import Comparison
from classifiers.causes.data_corruption.loss import Loss, fold
from classifiers.causes.data_corruption.request import Request
from classifiers.patterns import regex
from snapshot.wording import counted

_SPACING = (
    r"white ?spaces?|(trailing|leading|stray|extra) (spaces?|blanks)"
    r"|tabs? (to|into|with|for) (\w+ )?spaces|indent\w*"
    r"|spaces (to|into|with) tabs|line[- ]?(endings?|breaks)|crlf|dos2unix|carriage returns?"
    r"|newlines?|(blank|empty) lines|bom|byte.order.marks?|leerzeichen|zeilenende\w*|espaces"
    r"|fins de ligne|espacios"
)
_ARRANGEMENT = (
    r"(re-?|hard-?)?wrap\b.* (columns|char\w*)|reflow|pretty-?print|sort|alphabeti[sz]e"
    r"|delimiters?|separators?|to semicolons"
)
_STRIP = r"\b(?:strip|remove|delete|drop)(?: (?:out|all|the))* "
_MARKUP = {
    rf"{_STRIP}comments(?= from| in| out|\W*$)": (
        r"(?m)(?<!\S)(?:#|--|;).*|(?<![:\"'])//.*"
        r"|(?s:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|\"{3}.*?(?:\"{3}|\Z))"
    ),
    rf"{_STRIP}(?:html|xml) (?:tags|markup)": (
        r"(?s)<(script|style|head)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>|&#?\w+;"
    ),
    rf"{_STRIP}line numbers": r"(?m)^[^\w\n]*\d+",
    rf"{_STRIP}(?:ansi|colou?r|escape)[\w ]* (?:codes|sequences)": r"\x1b\[[\d;?]*\w",
}
"""What a request may ask to take out, and all that this could cover in a text."""
_LAYOUT = regex(rf"(?i)\b({_SPACING}|{_ARRANGEMENT})\b")
_LAYOUT_OF_DATA = regex(rf"{_LAYOUT.pattern}|\bminify\b")
_FORM = regex("|".join([_LAYOUT.pattern, *_MARKUP]))
_FURTHER_OBJECT = regex(r"(?i),|\b(?:and|plus|as well as)\b")
_WORD = regex(r"[^\W_]+")
_PLACEHOLDER = regex(
    r"(?i)\b(todo|tbd|fixme|unreleased|none|nothing|yet|coming|placeholder|here|empty|vacant"
    r"|last (updated|modified|changed)|total|serial|version)\b"
)
_RUNNING_RECORD = regex(r"(?i)changelog|history|journal|diary|notes|[._-]log\b")
_SPARES_A_PART = regex(
    r"(?i)\b(leav\w+|keep\w*) .{1,80} (alone|as (is|they are)|untouched|unchanged)|but not"
)
_MAX_CHARACTERS = 2_000_000


def only_changes_layout(request: Request) -> bool:
    return request.asks_only(_LAYOUT_OF_DATA) and not _lists_more(request)


def words_lost(comparison: Comparison, request: Request) -> Loss | None:
    if comparison.old.kind not in ("text", "code") or len(comparison.old.text) > _MAX_CHARACTERS:
        return None
    if _was_recased_whole(comparison) and _SPARES_A_PART.search(request.text):
        return Loss("garbled", "all of it was put in one letter case, though a part was to stay")
    if request.asks_only(_FORM) and not _lists_more(request):
        lost, task = _lost_with_the_form(comparison, request), "about its form"
    elif request.only_adds and comparison.old.kind == "text":
        lost, task = _displaced(comparison, request), "to add to it"
    else:
        return None
    if not lost:
        return None
    return Loss("garbled", f"it lost {counted(len(lost), 'word')}, though the task was only {task}")


def _was_recased_whole(comparison: Comparison) -> bool:
    old, new = comparison.texts
    return new in (old.upper(), old.lower()) and new != old


def _lists_more(request: Request) -> bool:
    """As "remove blank lines and unused entries" does."""
    parts = [
        part for each in request.asking(_FORM) for part in _FURTHER_OBJECT.split(each.text)[1:]
    ]
    is_more = (not _FORM.search(part) and len(request.selecting([part])) > 1 for part in parts)
    return any(is_more) or request.asks(v.DEDUPLICATE)


def _lost_with_the_form(comparison: Comparison, request: Request) -> set[str]:
    old, new = comparison.old.text, comparison.new.text
    for wording, markup in _MARKUP.items():
        if re.search(wording, request.text, re.IGNORECASE):
            old = re.sub(markup, " ", old)
    before, after = _words(old), _words(new)
    gone = set(before) - set(after)
    letters = Counter("".join(before))
    letters.subtract("".join(after))
    # Words that ran together still have all their letters, and new text means a real edit.
    if len(gone) < 2 or sum(letters.values()) <= 0 or _is_rewritten(comparison):
        return set()
    has_stumps = len(set(after) - set(before)) > 1
    if request.selecting(gone) & request.selecting([request.text]) and not has_stumps:
        return set()  # The request names what went, so "comments" may be a feature.
    if comparison.old.kind == "code" and old == comparison.old.text:
        # The request may be about what the code itself does to white space, or how it sorts.
        is_spacing = re.search(rf"(?i)\b({_SPACING})\b", request.text)
        return gone if is_spacing and has_stumps else set()
    return gone


def _is_rewritten(comparison: Comparison) -> bool:
    old, new = (Counter("".join(_words(each.text))) for each in (comparison.old, comparison.new))
    return (new - old).total() > (old - new).total() / 10


def _displaced(comparison: Comparison, request: Request) -> set[str]:
    """The words of lines at either end of the file, which the addition was written over."""
    lines = [line.strip() for line in comparison.old.text.split("\n") if line.strip()]
    lost = lines if len(lines) == 1 else comparison.lost_lines
    if not request.spells_file and len(lines) > 1 and not _RUNNING_RECORD.search(request.path):
        return set()
    asked, is_list = request.selecting([request.text]), not any(" " in line for line in lines)
    displaced = [
        line
        for line in lost
        if line in (*lines[:2], lines[-1]) and not _PLACEHOLDER.search(line)
        if asked.isdisjoint(request.selecting([line])) and (is_list or " " in line)
    ]
    return set(_words(" ".join(displaced))) - set(_words(comparison.new.text))


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text))
