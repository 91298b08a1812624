"""A search and replace that hit more than it sought. `typed` is the commands that ran."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import permutations

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss, garbled
from classifiers.patterns import regex

_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+|\d+(?:\.\d+)*")
_NAME = regex(r"\w+")
_DOTTED = regex(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+")
_MAX_DOTTED_NAMES = 8
_INFLECTIONS = ("s", "es", "d", "ed", "ing", "er", "ers")
_MAX_TYPED_WORDS = 100
_MAX_WORDS_GONE = 2000


def stray_replacements(comparison: Comparison, typed: str) -> Iterator[Loss]:
    before, after = comparison.texts
    yield from _inside_longer_words(comparison, typed)
    # In a pattern, the dots of a version or a host name stand for any character.
    for sought, written in permutations(sorted(set(_DOTTED.findall(typed)))[:_MAX_DOTTED_NAMES], 2):
        pattern = re.compile(re.escape(sought).replace(r"\.", "."))
        for line in before.split("\n") if after.count(written) > before.count(written) else ():
            # 1_4_0 and 1-4-0 are spellings of 1.4.0, and 11420 is not.
            hits = [one for one in pattern.findall(line) if _dotted(one) != _dotted(sought)]
            if hits and written.join(pattern.split(line)) in after:
                yield garbled(f"a replacement of {sought} also hit {hits[0]}")
    # Where the replacement has `&`, sed puts what it matched.
    for left, right in re.findall(r"(\w+ ?)&( ?\w+)", typed)[:_MAX_TYPED_WORDS]:
        around = re.compile(f"{re.escape(left)}(.{{4,200}}){re.escape(right)}")
        for found in () if f"{left}&" in after else around.finditer(after):
            if found[1] in before and found[0] not in before and found[1].strip() != "and":
                yield garbled("its old text was pasted in where `&` was to stand")


def _inside_longer_words(comparison: Comparison, typed: str) -> Iterator[Loss]:
    before, after = comparison.old.text, comparison.new.text
    asked, old, new = (set(_WORD.findall(text)) for text in (typed, before, after))
    gone, arrived = sorted(old - new - asked)[:_MAX_WORDS_GONE], new - old - asked
    if len(asked) > _MAX_TYPED_WORDS or not gone or not arrived:
        return
    names = asked.union(_NAME.findall(typed))
    written = sorted(name for name in names if after.count(name) > before.count(name))
    # A pattern for a number need not spell it out.
    for word in sorted(asked.union(filter(str.isdigit, gone[:_MAX_TYPED_WORDS]))):
        holders = [each for each in gone if _is_buried(word, each, stands_alone=word in old)]
        for other in written if holders else ():
            mangled = {
                longer: result
                for longer in holders[:_MAX_TYPED_WORDS]
                if (result := longer.replace(word, other)) in arrived
                or (not _WORD.fullmatch(result) and result in after and result not in before)
            }
            # One word in code may be a name that was meant to change with the others.
            is_enough = len(mangled) > (comparison.old.kind == "code" and word.isalpha())
            if is_enough and _is_blind(word, other, after):
                example = " became ".join(next(iter(mangled.items())))
                yield garbled(f"a replacement hit longer words: {example}")


def _is_buried(word: str, longer: str, *, stands_alone: bool) -> bool:
    """Whether the longer word holds it by chance, and is no form of it."""
    if len(word) < 2 or word == longer or word not in longer:
        return False
    ending = longer.removeprefix(word)
    if word.isalpha():
        return ending not in _INFLECTIONS
    # 30 seconds are 30000 elsewhere, and 1.4.0 is a release of 1.4.
    return (stands_alone or "." in word) and ending != "000" and not ending.startswith(".")


def _is_blind(word: str, other: str, text: str) -> bool:
    """It spared no occurrence, and was no mere respelling."""
    is_respelling = word.isalpha() and SequenceMatcher(None, word, other).ratio() > 0.7
    return not is_respelling and word not in _WORD.findall(text.replace(other, " "))


def _dotted(name: str) -> str:
    return re.sub(r"[_-]", ".", name)
