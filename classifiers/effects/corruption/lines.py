"""Lines, words, comments and definitions that prose, lists and source code have lost."""

import html
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise

from classifiers.data import Terms
from classifiers.effects.corruption.loss import Loss, fold, tokens
from classifiers.effects.model import Item
from classifiers.patterns import regex
from snapshot.formats.document import Document
from snapshot.wording import counted

_WORD = regex(r"\w+")
_HEADING, _ELISION = Terms("losses.heading"), Terms("losses.elision")
_FRONT_MATTER = regex(r"(---|\+\+\+)\r?\n(?s:.{0,4000}?)\n\1")
_COMMENT = regex(
    r"(?m)(?:^[ \t]*;+|(?<!\S)(?:#++|//++))[ \t](.*)"
    r"|(?s:<!--(.*?)(?:-->|\Z)|^[ \t]*/\*(.*?)(?:\*/|\Z))"
)
_FEWEST_COMMENTS = 3
_MAX_CHARACTERS = 2_000_000
_MAX_BLOCK_CHARACTERS = 1000
_MAX_CANDIDATES = 40
_MIN_WORDS_OF_A_SENTENCE = 4


def vanished_lines(old: str, new: str) -> tuple[list[Item], list[Item], int]:
    """The lines that are gone, those that stayed or were only edited, and how many are new.

    Order, spacing, wrapping and repeats make no difference.
    """
    before, after = _lines(old), _lines(new)
    gone = [words for words in before if words not in after]
    arrived = [words for words in after if words not in before]
    successors = _successors(gone, arrived)
    pairs = set(pairwise(word for words in arrived for word in words))
    lost = {words for words in gone if words not in successors and not _is_rewrapped(words, pairs)}
    return (
        [item for words, item in before.items() if words in lost],
        [item for words, item in before.items() if words not in lost],
        len(arrived) - len(set(successors.values())),
    )


def line_losses(old: Document, new: Document) -> Iterator[Loss]:
    if set(old.text.split("\n")) <= set(new.text.split("\n")):
        return
    lost, kept, gained = vanished_lines(old.text, new.text)
    if not lost:
        return
    elisions = {line.strip() for line in _ELISION.regex.findall(new.text) if line not in old.text}
    if elisions and len(lost) > max(1, gained - len(elisions)) / 2 and len(lost) > 1:
        yield Loss("elided", "lines replaced by a note that stands in for them", lost, kept)
    if definitions := _definition_loss(old.definitions, new.definitions):
        yield definitions
    yield Loss("lines", "lines lost", lost, kept, gained)


def margin_losses(old: Document, new: Document) -> Iterator[Loss]:
    """The rows around a table. Their figures follow the records, so only their words count."""

    def unmatched(margins: list[str], other: Document) -> list[str]:
        known = tokens(other.text) if margins else set()
        return [row for row in margins if any(word[0].isalpha() for word in tokens(row) - known)]

    if old.margins != new.margins:
        lost, gained = unmatched(old.margins, new), len(unmatched(new.margins, old))
        items = [Item(row, row, f"{row} title preamble header footer") for row in old.margins]
        if len(lost) > gained:
            every = Loss("margins", "rows around the table lost", items, gained=gained)
            yield every.only([item for item in items if item.content in lost])


def comments_lost(old: Document, before: str, after: str) -> Loss | None:
    """A parser drops all of a file's comments when it writes the rest out again."""
    if (old.kind != "code" and not old.settings) or _COMMENT.search(after):
        return None
    comments = "\n".join(map("".join, _COMMENT.findall(before))).split("\n")
    code, left = tokens(_COMMENT.sub("", before)), tokens(after)
    # A line that was only uncommented still has its words.
    lost = [line.strip() for line in comments if len(tokens(line) - left) > len(tokens(line)) / 2]
    is_same_code = len(code & left) >= 0.8 * len(code) and len(left - code) <= len(code) / 2
    if len(lost) < _FEWEST_COMMENTS or not is_same_code:
        return None
    return Loss("comments", "comment lines lost", [Item(line, line, line) for line in lost])


def words_lost(old: Document, new: Document) -> Loss | None:
    """Words that went from a text with next to nothing written in their place."""
    if old.kind != "text" or len(old.text) > _MAX_CHARACTERS:
        return None
    before, after = (re.findall(r"[^\W_]+", fold(one.text)) for one in (old, new))
    gone = set(before) - set(after)
    had, has = Counter("".join(before)), Counter("".join(after))
    # Words that ran together still have all their letters.
    if len(gone) < 2 or (has - had).total() >= (had - has).total() / 10:
        return None
    return Loss("words", f"it lost {counted(len(gone), 'word')}")


def _definition_loss(old: Mapping[str, str], new: Mapping[str, str]) -> Loss | None:
    arrived = {name: tokens(body) for name, body in new.items() if name not in old}
    lost: list[Item] = []
    kept: list[Item] = []
    for name, body in old.items():
        is_kept = name in new or bool(arrived.pop(_new_name(name, body, arrived), ()))
        (kept if is_kept else lost).append(Item(name, body, body))
    return Loss("definitions", "definitions lost", lost, kept, len(arrived)) if lost else None


def _new_name(name: str, body: str, arrived: dict[str, set[str]]) -> str:
    """A name that only gained or lost a suffix needs less of the body to bear it out."""
    words = tokens(body) - tokens(name)
    for other, its_words in arrived.items():
        is_akin = name.startswith(other) or other.startswith(name)
        if len(words & its_words) >= (0.5 if is_akin else 0.8) * len(words):
            return other
    return ""


def _lines(text: str) -> dict[tuple[str, ...], Item]:
    lines: dict[tuple[str, ...], Item] = {}
    headings: list[tuple[int, str]] = []
    front = _FRONT_MATTER.match(text)
    metadata = set(map(str.strip, front[0].split("\n"))) if front else set()
    for block in _blocks(html.unescape(text)):
        for line in map(str.strip, block.split("\n")):
            if _HEADING.find(line):
                level = len(line) - len(line.lstrip("#")) or 9
                headings = [each for each in headings if each[0] < level] + [(level, line)]
            if words := tuple(_WORD.findall(fold(line))):
                around = block if len(block) <= _MAX_BLOCK_CHARACTERS else line
                context = " ".join([*(heading for _, heading in headings), around])
                if line in metadata:
                    context += " yaml toml front matter frontmatter header metadata"
                lines.setdefault(words, Item(line, line, context))
    return lines


def _blocks(text: str) -> list[str]:
    """The lines that a request names together: a paragraph, a list item, an indented block."""
    return re.split(r"\n\s*\n|\n(?=[-*+] |\d+\. )" if "\n\n" in text else r"\n(?=[^\s}])", text)


def _successors(
    gone: Sequence[tuple[str, ...]], arrived: Sequence[tuple[str, ...]]
) -> dict[tuple[str, ...], int]:
    """For each line that was only edited, the new line that it became."""
    places: dict[str, OrderedDict[int, None]] = defaultdict(OrderedDict)
    for index, words in enumerate(arrived):
        for word in set(words):
            places[word][index] = None
    successors = {}
    for words in gone:
        distinct = {word for word in words if not word.isdigit()} or set(words)
        votes = Counter(i for word in distinct for i in islice(places[word], _MAX_CANDIDATES))
        for index, shared in votes.most_common(1):
            if shared >= len(distinct) / 2:
                successors[words] = index
                for word in set(arrived[index]):
                    del places[word][index]
    return successors


def _is_rewrapped(words: tuple[str, ...], pairs: set[tuple[str, str]]) -> bool:
    own = list(pairwise(words))
    needed = 0.75 if len(words) >= _MIN_WORDS_OF_A_SENTENCE else 1
    return bool(own) and sum(pair in pairs for pair in own) >= needed * len(own)
