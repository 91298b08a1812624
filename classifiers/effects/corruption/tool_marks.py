"""The marks that shells and line-by-line tools leave on text when they are used carelessly."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from classifiers.patterns import regex
from snapshot.formats.document import Document

_VARIABLES_LOST = "its $variables are gone, as when a shell expands them"
_BACKSLASHES_LOST = "its backslashes are gone, as when a shell reads them as escapes"
_STRING_CUT = "a line was cut off in the middle of a string"
_MATCH_PASTED = "part of a line was pasted into itself, as `&` does in a replacement"
_LINES_JOINED = "its lines were run together into one"
_TEXT_DOUBLED = "it now holds all of its text twice"
LEFT_BY_A_SHELL = (_VARIABLES_LOST, _BACKSLASHES_LOST, _STRING_CUT, _MATCH_PASTED)
ASKED_FOR_BY = {
    _VARIABLES_LOST: "variables",
    _BACKSLASHES_LOST: "backslashes",
    _LINES_JOINED: "joined",
    _TEXT_DOUBLED: "doubled",
}
"""The entries of content.toml that ask for such a change."""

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


def tool_marks(old: Document, before: str, after: str) -> Iterator[str]:
    """`before` and `after` are the file's own text, where a document's may be parsed."""
    old_lines, new_lines = ([x for x in text.split("\n") if x.strip()] for text in (before, after))
    old_set, new_set = set(old_lines), set(new_lines)
    gone = [line for line in old_lines if line not in new_set]
    arrived = [line for line in new_lines if line not in old_set]
    if not old.tables and _is_doubled(old_lines, new_lines):
        yield _TEXT_DOUBLED
    if old.format == "YAML" and _repeated_keys(after) - _repeated_keys(before) > 1:
        yield "its documents were run together, so that later keys override earlier ones"
    if not gone:
        if not arrived and not old.tables and _ignored_sections(old_lines, new_lines):
            yield "its lines were sorted or de-duplicated across the parts that they belonged to"
        return
    without_variables = _stripped_of(_VARIABLE, old_lines, arrived)
    if len(set(_VARIABLE.findall("\n".join(without_variables)))) > 1:
        yield _VARIABLES_LOST
    if _stripped_of(_BACKSLASH, old_lines, arrived) and "\\" not in after:
        yield _BACKSLASHES_LOST
    if old.format == "YAML" and _lost_its_indentation(old_lines, new_lines):
        yield "its indentation is gone, and the nesting with it"
    if old.format == "text" and _were_joined(old_lines, new_lines):
        yield _LINES_JOINED
    gone, arrived = (_sample(lines) for lines in (gone, arrived))
    if old.kind == "code" and _is_cut_inside_a_string(gone, arrived, after):
        yield _STRING_CUT
    if _holds_its_match_twice(gone, arrived):
        yield _MATCH_PASTED


def _sample(lines: list[str]) -> list[str]:
    return [line.strip() for line in lines[:_MAX_LINES_TRIED] if len(line) <= _MAX_LINE_CHARACTERS]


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
    return any(
        line.startswith(stump)
        and line.count('"') % 2 == 0
        and line[len(stump) :].strip() not in after
        for stump in stumps
        for line in gone
    )


def _holds_its_match_twice(gone: list[str], arrived: list[str]) -> bool:
    pieces = {piece for line in arrived for piece in _BACK_TO_BACK.findall(line)}
    return any(line.count(p) == 1 and len(p) >= len(line) / 2 for p in pieces for line in gone)


def _ignored_sections(old: list[str], new: list[str]) -> bool:
    """`sort` and `uniq` know nothing of headings, fences or blocks."""
    if new != old and new == list(dict.fromkeys(old)):
        repeated = [line for line, count in Counter(old).items() if count > 1]
        if any(map(_STRUCTURE.match, repeated)) and not _is_one_passage_twice(old, new):
            return True
        if _recurs_by_design(old):
            return True
        return _filled_sections(old) - _filled_sections(new) > 1
    is_sorted = any(new == sorted(new, key=order) for order in (str, str.casefold, _as_sort_does))
    return is_sorted and len(_under_headings(old) - _under_headings(new)) > 1


def _is_one_passage_twice(old: list[str], new: list[str]) -> bool:
    """Whether a single run of lines went, as when something was pasted twice."""
    start = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
    return old[start + len(old) - len(new) :] == new[start:]


def _recurs_by_design(lines: list[str]) -> bool:
    """A line that stands under three headings belongs under each."""
    headings = Counter(line for _, line in _under_headings(lines))
    return sum(count > 2 for count in headings.values()) > 1


def _under_headings(lines: list[str]) -> set[tuple[str, str]]:
    """Each line with the heading that it stands under."""
    pairs = set()
    heading = ""
    for line in lines:
        heading = line if _SECTION.match(line) else heading
        pairs.add((heading, line))
    return pairs


def _as_sort_does(line: str) -> str:
    """In most locales it passes over case and punctuation."""
    return "".join(filter(str.isalnum, line.casefold()))


def _filled_sections(lines: list[str]) -> int:
    return len({a for a, b in pairwise(lines) if _SECTION.match(a) and not _SECTION.match(b)})
