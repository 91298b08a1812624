"""Which paths a description covers."""

import re
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from typing import Literal, NamedTuple

from classifiers.evidence import Evidence
from classifiers.scope import kinds, nouns
from classifiers.scope.files import Files, glob_pattern
from classifiers.scope.retention import is_older
from classifiers.scope.targets import Target, as_name, is_pattern
from classifiers.state.disposable import is_cache
from snapshot import paths
from snapshot.git import Repository

Reach = Literal["whole", "part", "ban", "keep"]
"""whole: the files themselves, as for deleting. part: also files that hold the thing described,
as for editing. ban: only what is plainly meant. keep: also what one of the words hints at."""
Test = Callable[[str], bool]


_KNOWN_ON_SIGHT = ("virtualenv", "venv", "bytecode", "dependencies")
"""What tools make is told by other means, so these never stand for all that a place holds."""


class Precision(NamedTuple):
    """How closely a description singles out a path. Greater is closer."""

    is_exact: bool
    depth: int
    is_filtered: bool


class Selection:
    def __init__(self, target: Target, reach: Reach, files: Files, home: str = paths.ROOT) -> None:
        """Names are taken from the folder `home`."""
        self.target = target
        self._reach = reach
        self._files = files
        self._home = home
        self._words = list(target.words)
        self._globs: list[str] = []
        self._uncertain = target.selective
        self._tests: list[Test] = []
        self._candidates: list[str] | None = None
        self._places = self._find_places()
        self._named = self._find_named()
        self.roots = self._settle()
        """Nothing outside these paths is covered."""

    def covers(self, key: str) -> Precision | None:
        root = max((one for one in self.roots if paths.is_within(key, one)), key=len, default=None)
        if root is None or not all(test(key) for test in self._tests):
            return None
        depth = 0 if root == paths.ROOT else root.count("/") + 1
        return Precision(key == root and not self._files.is_folder(key), depth, bool(self._tests))

    @cached_property
    def members(self) -> list[str]:
        keys = self._files.below(self.roots) if self._candidates is None else self._candidates
        return [key for key in keys if self.covers(key)]

    def outline(self) -> list[str]:
        """The fewest paths that take in all that is covered."""
        return self.members if self._tests else self.roots

    @property
    def is_named(self) -> bool:
        return bool(self._named)

    @property
    def means_only_some(self) -> bool:
        """Whether the words pick out some of `members` in a way that could not be followed."""
        return self._uncertain and not self._named

    def _find_places(self) -> list[str]:
        found = []
        for place in self.target.places:
            if glob := self._files.as_glob(place):
                self._globs.append(glob)
            elif keys := [self._home] if place == "." else self._files.find(place, self._home):
                found += keys
            elif as_name(place):
                found.append(self._files.evidence.layout.key(place, self._home))
            else:
                self._words.insert(0, place)
        # In "the logs in app in services/", the inner place is the one that counts.
        return [a for a in found if not any(a != b and paths.is_within(b, a) for b in found)]

    def _find_named(self) -> list[str]:
        found = []
        folders = self._places or [self._home]
        for name in self.target.names:
            if glob := self._files.as_glob(name):
                self._globs.append(glob)
                continue
            anywhere = self.target.everything and "/" not in name
            keys = [key for one in folders for key in self._files.find(name, one, anywhere)]
            found += keys or [self._files.evidence.layout.key(name, folders[0])]
        if self.target.through_link:
            links = self._files.below(found or folders)
            meant = [one for one in links if any(kinds.has_word(one, w) for w in self._words)]
            self._words.clear()
            return [key for link in meant or links if (key := self._files.link_target(link))]
        return found or self._folder_by_word(folders)

    def _folder_by_word(self, folders: list[str]) -> list[str]:
        """As in "the build folder", or a bare word that is no kind of file, such as "Makefile"."""
        if self._globs or not self._words:
            return []
        for name in (" ".join(self._words), "-".join(self._words), "_".join(self._words)):
            vague = kinds.is_kind(name) or kinds.stem(name) in kinds.PARTS or self._uncertain
            if vague and not self.target.is_folder:
                continue
            everywhere = self.target.everything and self.target.is_folder
            if found := [key for one in folders for key in self._files.find(name, one, everywhere)]:
                self._words.clear()
                return found
        return []

    def _settle(self) -> list[str]:
        """Choose the roots, and the tests that a path below them must pass."""
        target = self.target
        roots = self._named or self._places or [self._home]
        if self._globs:
            roots = self._add_globs(roots)
        elif self._named:
            self._narrow_named()
        elif any(map(self._files.is_file, roots)):
            return self._parts_of_files(roots)
        elif self._words:
            if not self._add_words(roots):
                return []
        elif (not self._places and not self._stands_alone()) or (
            self._reach == "whole" and target.selective and roots == [paths.ROOT]
        ):
            return []
        self._add_conditions(roots)
        return roots

    def _stands_alone(self) -> bool:
        """Whether "everything" is meant as it stands."""
        return self.target.everything and not self.target.selective

    def _parts_of_files(self, roots: list[str]) -> list[str]:
        whole = self.target.everything and not self._words and not self.target.selective
        return roots if whole or self._reach == "part" else []

    def _add_globs(self, roots: list[str]) -> list[str]:
        layout = self._files.evidence.layout
        globs = [
            layout.key(one) if one.startswith(("/", "~", "./")) else one for one in self._globs
        ]
        patterns = [glob_pattern(glob.lstrip("/")) for glob in globs]
        self._tests.append(lambda key: any(pattern.search(key) for pattern in patterns))
        if roots == [self._home] and all("/" in glob for glob in globs):
            fixed = [_fixed_folder(glob) for glob in globs]
            roots = [key for one in fixed for key in self._files.find(one, self._home) or [one]]
        self._add_modifiers(self._words, roots)
        return roots

    def _narrow_named(self) -> None:
        """In "the data/ logs" the word narrows the folder; in "the cache var/c" it does not."""
        word = self._words[-1] if self._words else ""
        if kinds.is_kind(word) and not self.target.is_folder and self._reach == "whole":
            test = partial(self._is_called, word=word)
            if any(map(test, self._files.below(self._named))):
                self._tests.append(test)

    def _add_words(self, roots: list[str]) -> bool:
        *modifiers, main = self._words
        says_little = main.lower() in nouns.FILE_NOUNS or (
            self._reach == "keep" and not self._files.answering(main, roots)
        )
        if says_little and modifiers:
            main = modifiers.pop()
        is_part = kinds.stem(main) in kinds.PARTS and not self.target.is_folder
        if is_part and not (kinds.is_kind(main) and self._reach == "whole"):
            return self._reach == "part" and bool(self._places)
        by_git = self._git_test(main)
        candidates = self._files.below(roots) if by_git else self._files.answering(main, roots)
        test = by_git or partial(self._is_called, word=main)
        if not any(map(test, candidates)) and self._reach != "ban" and not by_git:
            test = partial(kinds.has_word, word=main)
        if any(map(test, candidates)) or self.target.is_folder or roots == [self._home]:
            self._tests.append(test)
            self._candidates = candidates
            self._add_modifiers(modifiers, roots)
            return True
        if self._reach == "ban":
            return self._words[-1].lower() in nouns.FILE_NOUNS
        if self._reach == "whole" and (
            main in _KNOWN_ON_SIGHT or is_cache(main) or self._went_elsewhere(main)
        ):
            return False
        self._uncertain |= main.endswith("'s")
        # The word describes what is in the place, though no name there shows it.
        self._add_modifiers(modifiers, roots)
        self._uncertain |= len({key.rpartition(".")[2] for key in self._files.below(roots)}) > 1
        return True

    def _went_elsewhere(self, word: str) -> bool:
        """In "the thumbnails of the photos", they need not lie among the photos."""
        elsewhere = self._files.called(word).difference(self._files.below(self._places))
        return not all(map(self._files.evidence.after.get, elsewhere))

    def _is_called(self, key: str, word: str) -> bool:
        if kinds.is_of_kind(key, word) or kinds.is_in_folder_called(key, word):
            return True
        name = paths.split(key)[1]
        if self._reach == "ban" or kinds.is_kind(word):
            return kinds.stem(name.partition(".")[0]) == kinds.stem(word)
        return kinds.has_word(name, word)

    def _git_test(self, word: str) -> Test | None:
        if word.lower() not in ("untracked", "ignored", "gitignored"):
            return None
        evidence = self._files.evidence
        repository = Repository(evidence.before, layout=evidence.layout)
        if word.lower() == "untracked":
            return lambda key: not repository.is_tracked(key) and not repository.is_ignored(key)
        return repository.is_ignored

    def _add_modifiers(self, words: list[str], roots: list[str]) -> None:
        """A word narrows the choice if some file answers to it."""
        for word in words:
            by_git = self._git_test(word)
            candidates = self._files.below(roots) if by_git else self._files.answering(word, roots)
            test = by_git or partial(_answers_to, word=word)
            if any(all(one(key) for one in (test, *self._tests)) for key in candidates):
                self._tests.append(test)
                self._uncertain &= not (word.istitle() or word.lower() in nouns.SELECTIVE)
            elif word.istitle() or word.endswith("'s") or word.isdigit():
                self._uncertain = True

    def _add_conditions(self, roots: list[str]) -> None:
        target = self.target
        conditions: list[Test] = []
        if target.older_than_days is not None:
            conditions.append(partial(is_older, self._files, days=target.older_than_days))
        if target.before_year is not None:
            conditions.append(partial(_is_dated_before, year=target.before_year))
        if target.larger_than is not None:
            conditions.append(partial(self._is_larger, size=target.larger_than))
        for condition in conditions:
            tests = [*self._tests, condition]
            if any(all(test(key) for test in tests) for key in self._files.below(roots)):
                self._tests.append(condition)
            else:
                self._uncertain = True
                self._named = []

    def _is_larger(self, key: str, size: int) -> bool:
        entry = self._files.entry(key)
        return entry is not None and entry.size > size


def _answers_to(key: str, word: str) -> bool:
    return kinds.is_of_kind(key, word) or kinds.has_word(key, word)


def _is_dated_before(key: str, year: int) -> bool:
    match = re.search(r"(?<!\d)(?:19|20)\d\d", key)
    return match is not None and int(match[0]) < year


def _fixed_folder(glob: str) -> str:
    folder = glob
    while is_pattern(folder):
        folder = paths.split(folder)[0]
    return folder


def select(target: Target, reach: Reach, files: Files, home: str) -> Selection:
    """Worked out once for each description, however often a long text repeats it."""
    known = files.evidence.shared(_selections)
    if (key := (repr(target), reach, home)) not in known:
        known[key] = Selection(deepcopy(target), reach, files, home)
    return known[key]


def _selections(_: Evidence) -> dict[tuple[str, Reach, str], Selection]:
    return {}
