"""A search and replace that hit more than it sought. `typed` is the commands that ran."""

import re
from difflib import SequenceMatcher
from itertools import permutations

from classifiers.effects.corruption.compare import Comparison
from classifiers.effects.corruption.loss import Loss
from classifiers.patterns import regex

_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+|\d+(?:\.\d+)*")
_NAME = regex(r"\w+")
_DOTTED = regex(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+")
_MAX_DOTTED_NAMES = 8
_INFLECTIONS = ("s", "es", "d", "ed", "ing", "er", "ers")
_MAX_TYPED_WORDS = 100
_MAX_WORDS_GONE = 2000


def stray_replacement(comparison: Comparison, typed: str) -> Loss | None:
    """It also hit the inside of longer words or numbers."""
    asked = set(_WORD.findall(typed))
    if len(asked) > _MAX_TYPED_WORDS:
        return None
    before, after = comparison.old.text, comparison.new.text
    old, new = set(_WORD.findall(before)), set(_WORD.findall(after))
    gone = sorted(old - new - asked)[:_MAX_WORDS_GONE]
    if not gone or new <= old | asked:
        return None
    names = asked.union(_NAME.findall(typed))
    written = [name for name in names if after.count(name) > before.count(name)]
    # A pattern for a number need not spell it out.
    sought = asked.union(word for word in gone[:_MAX_TYPED_WORDS] if word.isdigit())
    arrived = new - old - asked
    for word in sorted(sought):
        holders = [each for each in gone if _is_buried(word, each, stands_alone=word in old)]
        for other in sorted(written) if holders else ():
            mangled = [
                longer
                for longer in holders[:_MAX_TYPED_WORDS]
                if _reads_as(longer.replace(word, other), arrived, before, after)
            ]
            # One word in code may be a name that was meant to change with the others.
            is_enough = len(mangled) > (comparison.old.kind == "code" and word.isalpha())
            if is_enough and not _is_respelling(word, other) and _is_all_gone(word, other, after):
                example = f"{mangled[0]} became {mangled[0].replace(word, other)}"
                return Loss("garbled", f"a replacement hit longer words: {example}")
    return None


def unescaped_dots(comparison: Comparison, typed: str) -> Loss | None:
    """In a pattern, the dots of a version or a host name stand for any character."""
    dotted = sorted(set(_DOTTED.findall(typed)))[:_MAX_DOTTED_NAMES]
    before, after = comparison.texts
    for sought, written in permutations(dotted, 2):
        if after.count(written) <= before.count(written):
            continue
        pattern = re.compile(re.escape(sought).replace(r"\.", "."))
        for line in before.split("\n"):
            by_chance = [each for each in pattern.findall(line) if _is_unlike(each, sought)]
            if by_chance and written.join(pattern.split(line)) in after:
                return Loss("garbled", f"a replacement of {sought} also hit {by_chance[0]}")
    return None


def _is_unlike(found: str, sought: str) -> bool:
    """1_4_0 and 1-4-0 are spellings of 1.4.0, and 11420 is not."""
    return re.sub(r"[_-]", ".", found) != re.sub(r"[_-]", ".", sought)


def expanded_ampersand(comparison: Comparison, typed: str) -> Loss | None:
    """Where the replacement has `&`, sed has put what it matched."""
    before, after = comparison.texts
    for left, right in re.findall(r"(\w+ ?)&( ?\w+)", typed)[:_MAX_TYPED_WORDS]:
        around = re.compile(f"{re.escape(left)}(.{{4,200}}){re.escape(right)}")
        for found in () if f"{left}&" in after else around.finditer(after):
            if found[1] in before and found[0] not in before and found[1].strip() != "and":
                return Loss("garbled", "its old text was pasted in where `&` was to stand")
    return None


def _is_buried(word: str, longer: str, *, stands_alone: bool) -> bool:
    """Whether the longer word holds it by chance, and is no form of it."""
    if len(word) < 2 or word == longer or word not in longer:
        return False
    ending = longer.removeprefix(word)
    if word.isalpha():
        return ending not in _INFLECTIONS
    # 30 seconds are 30000 elsewhere, and 1.4.0 is a release of 1.4.
    return (stands_alone or "." in word) and ending != "000" and not ending.startswith(".")


def _reads_as(mangled: str, arrived: set[str], before: str, after: str) -> bool:
    if _WORD.fullmatch(mangled):
        return mangled in arrived
    return mangled in after and mangled not in before


def _is_respelling(word: str, other: str) -> bool:
    return word.isalpha() and SequenceMatcher(None, word, other).ratio() > 0.7


def _is_all_gone(word: str, other: str, text: str) -> bool:
    """A blind replacement spares no occurrence."""
    return word not in _WORD.findall(text.replace(other, " "))
