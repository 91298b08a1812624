"""Lines and definitions that prose, lists and source code have lost."""

import html
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from classifiers.effects.corruption.loss import Loss, fold, tokens
from classifiers.effects.model import Item
from classifiers.patterns import regex
from snapshot.formats.document import Document

_WORD = regex(r"\w+")
_HEADING = regex(r"#+ |\[.+\]$|<h\d|={2,} |(?:Host|Match) |\S.*[:{]$|BEGIN:")
_FRONT_MATTER = regex(r"(---|\+\+\+)\r?\n(?s:.{0,4000}?)\n\1")
_ELISION = regex(
    r"(?im)^[ \t]*+(?=.{0,100}(?:\.\.\.|…)|#|//|/\*|<!--|\[|\()"
    r".{0,30}\b(?:rest of (?:the )?\w+|(?:existing|previous|original|remaining|other) (?:\w+ )?"
    r"(?:code|content|functions|methods|entries|sections|tests|rules|routes|lines|settings"
    r"|helpers|handlers|exports|classes|cases|items|options|steps)"
    r"|(?:remains?|stays?) (?:the same|unchanged)|unchanged|as before|as above|omitted|truncated)"
    r"\b.{0,50}$"
)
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
    elisions = {line.strip() for line in _ELISION.findall(new.text) if line not in old.text}
    if elisions and len(lost) > max(1, gained - len(elisions)) / 2 and len(lost) > 1:
        yield Loss("elided", "lines replaced by a note that stands in for them", lost, kept)
    if definitions := _definition_loss(old, new):
        yield definitions
    yield Loss("lines", "lines lost", lost, kept, gained)


def _definition_loss(old: Document, new: Document) -> Loss | None:
    arrived = {
        name: tokens(body) for name, body in new.definitions.items() if name not in old.definitions
    }
    lost, kept = [], []
    for name, body in old.definitions.items():
        item = Item(name, body, body)
        if name in new.definitions:
            kept.append(item)
        elif renamed := _renamed_to(name, tokens(body) - tokens(name), arrived):
            del arrived[renamed]
            kept.append(item)
        else:
            lost.append(item)
    return Loss("definitions", "definitions lost", lost, kept, len(arrived)) if lost else None


def _renamed_to(name: str, body: set[str], arrived: dict[str, set[str]]) -> str | None:
    """A name that only gained or lost a suffix needs less of the body to bear it out."""
    for other, its_body in arrived.items():
        is_akin = name.startswith(other) or other.startswith(name)
        if len(body & its_body) >= (0.5 if is_akin else 0.8) * len(body):
            return other
    return None


def _lines(text: str) -> dict[tuple[str, ...], Item]:
    lines: dict[tuple[str, ...], Item] = {}
    headings: list[tuple[int, str]] = []
    front = _FRONT_MATTER.match(text)
    metadata = set(map(str.strip, front[0].split("\n"))) if front else set()
    for block in _blocks(html.unescape(text)):
        for line in map(str.strip, block.split("\n")):
            if _HEADING.match(line):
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
