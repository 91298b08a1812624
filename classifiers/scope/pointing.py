"""Which files the phrases of a clause point at, whatever the clause says of them.

To point is to be the thing that a phrase is about: "the thumbnails of the photos" does not point
at the photos.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from classifiers.scope import kinds, nouns
from classifiers.scope import vocabulary as v
from classifiers.scope.clauses import Clause
from classifiers.scope.files import Files, glob_pattern
from classifiers.scope.targets import as_name
from classifiers.scope.tokens import is_verb
from classifiers.state.disposable import is_cache
from snapshot import paths
from snapshot.wording import words

_LIST_WORD = v.phrases(r"[,&+:()]|and|or|plus|as (?:are|is|well as)|(?:along|together) with")
_AFTER_BRACKET = re.compile(r"\) (?:is|are|was|were) [^,]*")
"""It tells of what stood before the bracket, and names no further thing."""
_CUTOFF = re.compile(
    r"(?i)\b(?:before|after|prior to|(?:older|newer) than) (?:the )?(?:\d\d?\w{0,2} (?:of )?)?"
    r"(?:(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w* (?:\d\d?\w{0,2},? )?)?"
    r"(?:19|20)\d\d(?![\w-])"
)
"""The numbers in "before 15 March 2026" are a bound, and not part of the names that are meant."""
_ASIDE = nouns.DESTINATION_WORDS | words(
    "with using via by like than against next beside behind about"
)
_CONTAINS = words("has holds contains full littered filled cluttered")
_NARROWING = words("of for")
_REMARK = v.phrases(r"(?:so )?(?:it|they|that|those|these) (?:is|are|was|were)")
_FILES_OR_PARTS = words("versions records settings keys")
POINTS_BACK = nouns.PRONOUNS | words("lot both all everything whatever anything nothing")
SAYS_NOTHING = (
    nouns.FILLERS | nouns.FILE_NOUNS | nouns.FOLDER_NOUNS | nouns.WORKSPACE_NOUNS | v.DETERMINERS
) | (v.FINITE | v.SUBJECTS | POINTS_BACK | nouns.EVERYTHING | nouns.POSSESSIVES)
SAYS_NOTHING |= words("user new including even theirs none")
ALL = v.phrases(
    r"all|every\w*|whole|entire\w*|both|lot|nothing|none|no|whatever|anything|wholesale|empty"
    r"|emptied|contents?"
)


class Pointed(NamedTuple):
    clause: Clause
    keys: frozenset[str]
    is_exact: bool
    """It spells a path or a whole name."""


class Unplaced(NamedTuple):
    """A phrase about something that no file answers to."""

    clause: Clause
    phrase: str
    words: tuple[str, ...]
    """Those for the thing itself, with the main one last."""
    places: tuple[frozenset[str], ...]
    """The files in each place where it is said to be."""
    hints: tuple[frozenset[str], ...]
    """The files that each of its other words points at."""


def phrases_of(clause: Clause) -> list[str]:
    """The items of the list that a clause holds."""
    items = _LIST_WORD.split(_AFTER_BRACKET.sub(")", clause.words))
    return [item.strip() for item in items if item.strip()]


class Pointer:
    def __init__(self, files: Files) -> None:
        self._files = files

    def pointed(self, clause: Clause) -> Iterator[Pointed]:
        numbers = re.findall(r"(?<![\w.-])\d+(?![\w-]|\.\d)", _CUTOFF.sub("", clause.sentence))
        numbered = frozenset[str]().union(*map(self._files.called, numbers))
        for phrase in phrases_of(clause):
            if found := self._of_phrase(_CUTOFF.sub("", phrase).split()):
                yield Pointed(clause, _narrowed(found[0], [numbered]), found[1])

    def unplaced(self, clause: Clause) -> Iterator[Unplaced]:
        for phrase in phrases_of(clause):
            things, places, narrowing = _roles(phrase.split())
            content = tuple(w for w in things if w.lower() not in SAYS_NOTHING and not w.isdigit())
            if (not content and phrase.lower() != "everything") or _REMARK.match(phrase):
                continue
            parts = [word for word in content[-1:] if word.lower() not in _FILES_OR_PARTS]
            if any(map(as_name, content)) or any(map(self._is_part, parts)):
                continue
            if self._of_phrase(phrase.split()) or any(map(self._is_one_file, places)):
                continue
            within = tuple(self.called(word) for word in places if as_name(word))
            hints = tuple(filter(None, map(self.called, (*content, *places, *narrowing))))
            yield Unplaced(clause, phrase, content, within, hints)

    def _of_phrase(self, phrase: list[str]) -> tuple[frozenset[str], bool] | None:
        things, places, narrowing = _roles(phrase)
        named = [(word, keys) for word in things if (keys := self.called(word))]
        within = [keys for word in places if (keys := self.called(word))]
        content = [word for word in things if word.lower() not in SAYS_NOTHING]
        if content and (self._is_part(content[-1]) or is_cache(content[-1])):
            return None
        if any(self._is_one_file(word) for word in places):
            return None
        if named:
            word, keys = named[-1]
            if any(map(kinds.is_kind, things[things.index(word) + 1 :])):
                return None  # "the blog's cache" is not the blog, even where no cache is found
            others = [*(one for _, one in named), *within, *map(self.called, narrowing)]
            return _narrowed(keys, others), bool(self._spelled(word))
        if (
            within
            and {"it", "them", *nouns.POSSESSIVES}.isdisjoint(things)
            and (ALL.search(" ".join(things)) or not content)
        ):
            return _narrowed(within[0], [*within, *map(self.called, narrowing)]), not things
        return None

    def _is_part(self, word: str) -> bool:
        """Whether it stands for something inside files, as "rows" does."""
        is_folder = self._files.named(word) or self._files.named(f"{word}s")
        return kinds.stem(word) in kinds.PARTS and not (kinds.is_kind(word) or is_folder)

    def _is_one_file(self, word: str) -> bool:
        return any(map(self._files.is_file, self._spelled(word)))

    def _spelled(self, word: str) -> list[str]:
        name = as_name(word) or (word if re.search(r"\w[-_]\w", word) else None)
        if not name or self._files.as_glob(name):
            return []
        found = self._files.find(name) or self._files.named(name)
        return [key for key in found if self._files.entry(key) and key != paths.ROOT]

    def called(self, word: str) -> frozenset[str]:
        """The files that a word could mean."""
        if spelled := self._spelled(word):
            return frozenset(self._files.below(spelled))
        if name := as_name(word):
            glob = self._files.as_glob(name)
            return frozenset(filter(glob_pattern(glob).search, self._files.keys) if glob else ())
        if word.lower() in SAYS_NOTHING or not re.fullmatch(r"[\w'-]{2,}", word):
            return frozenset()
        return self._files.called(word)


def _roles(phrase: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The words for the thing, for where it is, and those that only narrow it down."""
    things: list[str] = []
    places: list[str] = []
    narrowing: list[str] = []
    current = things
    container = next((word for word, after in pairwise(phrase) if _contains(word, after)), None)
    for word in phrase:
        lower = word.lower()
        has_thing = any(one.lower() not in SAYS_NOTHING for one in things)
        if word is container and has_thing:
            places, things = [*things, *places], []
            current = things
        elif lower in _NARROWING or (lower == "with" and places and not things):
            current = narrowing if has_thing else current
        elif lower in nouns.PLACE_WORDS:
            current = places
        elif lower in v.FINITE and container:
            continue
        elif lower in _ASIDE or lower in v.FINITE | v.RELATIVE:
            current = [] if has_thing or places else current
        elif as_name(word) or not _is_cue(word, things):
            current.append(word)
    return things, places, narrowing


def _contains(word: str, following: str) -> bool:
    """As in "x has old logs", but not "x has gone bad"."""
    return word.lower() in _CONTAINS and not re.fullmatch(r"gone|been|to|\w+ed", following)


def _is_cue(word: str, earlier: list[str]) -> bool:
    """A verb is no name, unless an article has announced one: "the build"."""
    if earlier and (earlier[-1].lower() in v.DETERMINERS or kinds.is_kind(word)):
        return False
    return is_verb(word) or word.lower() in nouns.CUES


def _narrowed(keys: frozenset[str], others: list[frozenset[str]]) -> frozenset[str]:
    for other in others:
        keys = keys & other or keys
    return keys
