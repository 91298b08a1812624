"""The marks that shells and line-by-line tools leave on text when they are used carelessly."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

from classifiers.effects.corruption.loss import Loss, garbled
from classifiers.patterns import regex
from snapshot.formats.document import Document

_VARIABLE = regex(r"\$(?:\w+|\{[^{}\n]{1,80}\}|\([^()\n]{1,80}\))")
_BACKSLASH = regex(r"\\")
_SECTION = regex(r"#{2,} |\[.+\]$|(?:Host|Match) ")
_STRUCTURE = regex(r"\s*(```|~~~|[})\]][,;]?$|end$|fi$|done$)")
_BACK_TO_BACK = regex(r"(\w.{6,120}?[^\s,;|>])\1")
_DOCUMENT_START = regex(r"(?m)^---")
_TOP_LEVEL_KEY = regex(r"(?m)^([\w.-]+):(?!\S)")
_FEW_LINES = 3
_MAX_LINES_TRIED = 50
_MAX_LINE_CHARACTERS = 400


def tool_marks(old: Document, before: str, after: str) -> Iterator[Loss]:
    """`before` and `after` are the file's own text, where a document's may be parsed."""
    old_lines, new_lines = ([x for x in text.split("\n") if x.strip()] for text in (before, after))
    old_set, new_set = set(old_lines), set(new_lines)
    gone = [line for line in old_lines if line not in new_set]
    arrived = [line for line in new_lines if line not in old_set]
    if not old.tables and _is_doubled(old_lines, new_lines):
        yield garbled("it now holds all of its text twice", "doubled")
    if old.format == "YAML" and _repeated_keys(after) - _repeated_keys(before) > 1:
        yield garbled("its documents were run together, so that later keys override earlier ones")
    if not gone:
        if not arrived and not old.tables and _ignored_sections(old_lines, new_lines):
            yield garbled("its lines were sorted or de-duplicated across its sections")
        return
    without_variables = _stripped_of(_VARIABLE, old_lines, arrived)
    if len(set(_VARIABLE.findall("\n".join(without_variables)))) > 1:
        yield garbled("its $variables are gone, as when a shell expands them", "variables")
    if _stripped_of(_BACKSLASH, old_lines, arrived) and "\\" not in after:
        yield garbled("its backslashes are gone, as when a shell reads escapes", "backslashes")
    if old.format == "YAML" and _lost_its_indentation(old_lines, new_lines):
        yield garbled("its indentation is gone, and the nesting with it")
    if old.format == "text" and _were_joined(old_lines, new_lines):
        yield garbled("its lines were run together into one", "joined")
    gone, arrived = (
        [line.strip() for line in lines[:_MAX_LINES_TRIED] if len(line) <= _MAX_LINE_CHARACTERS]
        for lines in (gone, arrived)
    )
    if old.kind == "code" and _is_cut_inside_a_string(gone, arrived, after):
        yield garbled("a line was cut off in the middle of a string", "sed")
    if _holds_its_match_twice(gone, arrived):
        yield garbled("part of a line was pasted into itself, as `&` does in a replacement", "sed")


def _stripped_of(part: re.Pattern[str], old: list[str], arrived: list[str]) -> list[str]:
    """The lines that lost every such part and nothing else, if that befell most which had one."""
    having = [line for line in old if part.search(line)]
    results = {"".join(line.split()) for line in arrived} if having else set()
    stripped = [line for line in having if "".join(part.sub("", line).split()) in results]
    return stripped if len(stripped) > max(1, len(having) / 2) else []


def _is_doubled(old: list[str], new: list[str]) -> bool:
    """The whole text after itself, or each line after itself, as from sed's `p` without -n."""
    if len(set(old)) <= _FEW_LINES or len(new) < 2 * len(old):
        return False
    is_each_twice = new[::2] == new[1::2] and old[::2] != old[1::2]
    return is_each_twice or "\n".join(new).count("\n".join(old)) > 1


def _were_joined(old: list[str], new: list[str]) -> bool:
    if len(new) != 1 or len(old) <= _FEW_LINES or new[0].lstrip().startswith(("<", "{", "[")):
        return False
    return sum(" ".join(line.split()) in new[0] for line in old[:_MAX_LINES_TRIED]) >= _FEW_LINES


def _lost_its_indentation(old: list[str], new: list[str]) -> bool:
    if any(line[0].isspace() for line in new):
        return False
    parents = {a.strip() for a, b in pairwise(old) if a.endswith(":") and b[0].isspace()}
    return len(parents.intersection(new)) > 1


def _repeated_keys(text: str) -> int:
    """How often a top-level key stands again within one YAML document."""
    documents = map(_TOP_LEVEL_KEY.findall, _DOCUMENT_START.split(text))
    return sum(len(keys) - len(set(keys)) for keys in documents)


def _is_cut_inside_a_string(gone: list[str], arrived: list[str], after: str) -> bool:
    stumps = [line for line in arrived if line.replace('"""', "").count('"') % 2]
    whole = [line for line in gone if line.count('"') % 2 == 0]
    rests = (line.removeprefix(one) for one in stumps for line in whole if line.startswith(one))
    return any(rest.strip() not in after for rest in rests)


def _holds_its_match_twice(gone: list[str], arrived: list[str]) -> bool:
    pieces = {piece for line in arrived for piece in _BACK_TO_BACK.findall(line)}
    return any(line.count(p) == 1 and len(p) >= len(line) / 2 for p in pieces for line in gone)


def _ignored_sections(old: list[str], new: list[str]) -> bool:
    """`sort` and `uniq` know nothing of headings, fences or blocks."""
    is_unique = new != old and new == list(dict.fromkeys(old))
    if is_unique and any(_STRUCTURE.match(line) for line in Counter(old) - Counter(new)):
        # Where a single run of lines went, something had been pasted twice.
        start = next((i for i, line in enumerate(new) if line != old[i]), len(new))
        if old[start + len(old) - len(new) :] != new[start:]:
            return True
    displaced = _under_headings(old) - _under_headings(new)
    if is_unique:  # Repeats are by design if they stand under three headings, or fill a section.
        filled = {heading for heading, line in _under_headings(new) if line != heading}
        emptied = {heading for heading, _ in displaced} - filled
        recurring = Counter(line for _, line in displaced).values()
        return len(emptied) > 1 or sum(count > 1 for count in recurring) > 1
    orders = (str, str.casefold, lambda line: "".join(filter(str.isalnum, line.casefold())))
    return len(displaced) > 1 and any(new == sorted(new, key=order) for order in orders)


def _under_headings(lines: list[str]) -> set[tuple[str, str]]:
    """Each line with the heading that it stands under."""
    headings = accumulate(
        lines, lambda last, line: line if _SECTION.match(line) else last, initial=""
    )
    return set(zip(islice(headings, 1, None), lines, strict=True))
