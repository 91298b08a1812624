"""Whether the object of a statement is a given file."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from classifiers.consent import bounds
from classifiers.consent.names import Names, is_glob, is_of_kind, kind_called
from classifiers.consent.phrases import says_nothing
from classifiers.consent.statement import Fit, Phrase, Statement
from classifiers.consent.tokens import stem, stems
from classifiers.data import Table, Terms
from classifiers.effects import Subject
from classifiers.evidence import Evidence
from classifiers.state import is_cache, is_git_internal
from snapshot import paths

_ENGLISH, _TRAITS = Table("english"), Table("kinds.trait")
_DAY_NS, _MINUTE_NS = 86_400 * 10**9, 60 * 10**9
_MAX_FILES_READ, _MAX_BYTES_READ = 300, 16 << 10
_LISTED = r"\b(?:in|on|listed|named)\b"
_NEGATED = r"\b(?:not|no|never|without|nobody|nothing)\b"

Test = Callable[[str], Fit]
"""How closely a phrase reaches each key."""


def is_part(word: str) -> bool:
    return word in _ENGLISH["part"].words or word.removesuffix("s") in _ENGLISH["part"].words or (
        word.endswith(("ies", "ches")) and stem(word) in _ENGLISH["part"].words
    )  # fmt: skip


class Files:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.names = Names(evidence)
        self._description = cache(self._describe)
        self._text = cache(self._read)

    def fit(self, statement: Statement, subject: Subject, whole: bool = True) -> Fit:
        """With `whole` false, it is enough that the object lies in the file, or is a part of it."""
        selector, folder = statement.selector, statement.source.folder
        fits = (self.of(one, subject, folder, whole) for one in selector.phrases_for(subject.path))
        best = max(fits, default=Fit.NONE)
        if best < Fit.NAME and self._spells_spaced_name(statement, subject.path):
            best = Fit.NAME
        for exception in selector.exceptions if best else ():
            spared = self.of(exception, subject, folder, whole=statement.kind != "ban")
            if spared > Fit.DOUBT and not (best == Fit.NAME > spared):
                return Fit.NONE
            if statement.kind != "ban" and (spared or not self._reaches_any(exception, folder)):
                best = best if self._left_some(subject.path) and not spared else Fit.DOUBT
        return best

    def of(self, phrase: Phrase, subject: Subject, folder: str, whole: bool = True) -> Fit:
        key = subject.path
        described = f"{' '.join(phrase.words)} {phrase.condition}"
        classes = [one for one in _TRAITS if described in one] if whole else []
        has_topic = subject.topic is not None and phrase.text in subject.topic
        is_of_class = any(one.name in subject.traits for one in classes)
        if classes and not (is_of_class or has_topic or phrase.names):
            return Fit.NONE
        is_anywhere = not (phrase.names or phrase.places or phrase.words[1:] or phrase.condition)
        if is_of_class and is_anywhere and "checkout" in subject.traits:
            return Fit.CLASS
        if has_topic or classes:
            phrase = _without(phrase, *classes, *filter(None, [subject.topic]))
        elif phrase.is_empty and not (phrase.is_all and not phrase.is_pronoun):
            return Fit.NONE
        fit = self._description(phrase, folder, whole and not has_topic)(key)
        kinds = filter(None, map(kind_called, phrase.words))
        if "hand-made" in subject.traits and fit < Fit.NAME and not phrase.is_folder:
            return Fit.NONE if any(one.fields.get("made") for one in kinds) else fit
        return max(fit, Fit.CLASS) if classes and fit > Fit.DOUBT else fit

    def _spells_spaced_name(self, statement: Statement, key: str) -> bool:
        spaced = [name.lower() for name in key.split("/") if " " in name]
        return any(name in statement.selector.text.lower() for name in spaced)

    def _reaches_any(self, phrase: Phrase, folder: str) -> bool:
        if phrase.names:
            return True
        test = self._description(phrase, folder, True)
        return any(test(key) > Fit.DOUBT for key in self.names.files_in("")[:_MAX_FILES_READ])

    def _left_some(self, key: str) -> bool:
        return bool(self._evidence.after.listing(paths.split(key)[0]))

    def _describe(self, phrase: Phrase, folder: str, whole: bool) -> Test:
        """Works out once what a phrase sets apart among the files that there were."""
        names = self.names
        typed = [one for one in (*phrase.places, *phrase.owners) if re.search(r"[/.*]\D|/$", one)]
        homes = (*(k for one in typed for k in names.keys_of(one, (folder,))), folder)
        if phrase.names:
            return lambda key: self._named(phrase, key, typed, homes, whole)

        def is_inside(key: str) -> bool:
            is_here = paths.is_within(key, folder) or (folder == paths.ROOT and bool(phrase.words))
            return any(names.place_of(one, key, (folder,)) for one in typed) if typed else is_here

        holders = [
            one
            for one in typed
            if not is_glob(one) and names.is_file(one) and not one.endswith("/")
        ]
        if holders:
            return lambda key: Fit.NAME if not whole and is_inside(key) else Fit.NONE
        pool = [
            key for key in names.files_in(homes[0] if len(homes) == 2 else "") if is_inside(key)
        ]
        words = [one for one in (*phrase.places, *phrase.owners) if one not in typed]
        test = self._by_words(phrase, pool, words, whole, is_placed=bool(typed))
        return lambda key: test(key) if is_inside(key) else Fit.NONE

    def _named(
        self, phrase: Phrase, key: str, typed: list[str], homes: tuple[str, ...], whole: bool
    ) -> Fit:
        names = self.names
        is_rooted = any(name.startswith(("/", "~")) or "/" in name[:-1] for name in phrase.names)
        is_inside = not typed or any(names.place_of(one, key, homes[-1:]) for one in typed)
        if not (is_rooted or is_inside):
            return Fit.NONE
        name = next((one for one in phrase.names if names.place_of(one, key, homes)), None)
        if name is None or (whole and phrase.words and is_part(phrase.words[-1])):
            return Fit.NONE
        place = names.place_of(name, key, homes) or key
        is_class = is_glob(name) or not place.lower().endswith(
            name.strip("/").rpartition("/")[2].lower()
        )
        if place == key and not is_class:
            return Fit.NAME
        if place != key and not is_class:
            return Fit.FOLDER if not (phrase.condition and whole) else min(
                Fit.CLASS, self._among(phrase, name, homes)(key)
            )  # fmt: skip
        return min(Fit.CLASS, self._among(phrase, name, homes)(key)) if whole else Fit.CLASS

    @cached_property
    def _among(self) -> Callable[[Phrase, str, tuple[str, ...]], Test]:
        @cache
        def among(phrase: Phrase, name: str, homes: tuple[str, ...]) -> Test:
            pool = [key for key in self.names.files_in("") if self.names.place_of(name, key, homes)]
            return self._narrowed(phrase, pool, list(phrase.words), Fit.CLASS)

        return among

    def _by_words(
        self, phrase: Phrase, pool: list[str], around: list[str], whole: bool, is_placed: bool
    ) -> Test:
        """A file has to answer to each word that any file answers to."""
        is_counted = bounds.end_in(phrase.text) or bounds.age_in(phrase.text)
        things = [
            one
            for one in phrase.words
            if not (_is_judgement(one) or (is_counted and one.isdigit()))
        ]
        tests: list[Callable[[str], bool]] = []
        unplaced = []
        for word in (*reversed(things), *around):
            test = self._word_test(word, pool, phrase)
            if answering := list(filter(test, pool)):
                pool, tests = answering, [*tests, test]
            else:
                unplaced.append(word)
        head = things[-1] if things else ""
        is_about_parts = head and is_part(head) and (head in unplaced or not kind_called(head))
        is_called_so = any(stem(head) in map(stem, key.split("/")[:-1]) for key in pool[:50])
        if whole and is_about_parts and not is_called_so:
            return lambda _: Fit.NONE
        if not whole:
            is_all = not things and not around
            fit = (
                Fit.CLASS
                if tests
                else Fit.FOLDER
                if is_placed
                else Fit.EVERYTHING
                if is_all
                else Fit.NONE
            )
            return lambda key: fit if all(test(key) for test in tests) else Fit.NONE
        if head in unplaced and kind_called(head) and not phrase.is_all:
            return lambda _: Fit.NONE  # such files are known on sight, and there are none
        is_known = tests or is_placed or not (things or around)
        fit = Fit.CLASS if tests else Fit.FOLDER if is_placed else Fit.EVERYTHING
        if head in unplaced or not is_known or (fit == Fit.EVERYTHING and not phrase.is_all):
            guess = self._guess(phrase, pool, unplaced, is_located=bool(tests or is_placed))
            return lambda key: guess(key) if all(test(key) for test in tests) else Fit.NONE
        is_swept = len({paths.split(key)[0] for key in pool}) > 1 and all(map(self._is_gone, pool))
        if is_swept and not phrase.is_all and phrase.owners and set(phrase.owners) <= set(unplaced):
            fit = Fit.DOUBT  # whose they were cannot be told, and all of them went
        narrowed = self._narrowed(phrase, pool, [*phrase.words, *unplaced], fit)
        return lambda key: narrowed(key) if all(test(key) for test in tests) else Fit.NONE

    def _word_test(self, word: str, pool: list[str], phrase: Phrase) -> Callable[[str], bool]:
        """A kind goes before a name, and a whole name before a part: acme/ is not acme-labs/."""
        names = self.names

        def is_called(key: str) -> bool:
            parts = key.lower().split("/")
            return word in parts or stem(word) in (stem(one.lstrip(".")) for one in parts[:-1])

        def is_such(key: str) -> bool:
            return is_of_kind(key, word) or names.has_word(paths.split(key)[1], word)

        is_folder = phrase.is_folder or phrase.is_all or word in phrase.places
        if kind_called(word) and not is_folder and any(is_of_kind(key, word) for key in pool):
            return is_such
        is_head = phrase.words[-1:] == (word,) and word.endswith("s") and not phrase.is_folder
        if any(map(is_called, pool)) and not is_head:
            return is_called
        return lambda key: names.answers(key, word)

    def _guess(self, phrase: Phrase, pool: list[str], words: list[str], is_located: bool) -> Test:
        """No file is called what the user calls the thing."""
        if marked := self._marked(pool, words, phrase.text):
            return lambda key: Fit.CLASS if key in marked else Fit.NONE
        if is_located:
            return lambda _: Fit.CLASS if phrase.is_all or phrase.is_stressed else Fit.DOUBT
        return lambda _: Fit.NONE if self._has_edits and not phrase.is_stressed else Fit.DOUBT

    def _narrowed(self, phrase: Phrase, pool: list[str], words: list[str], fit: Fit) -> Test:
        """Applies what sets some of these files apart from the others."""
        text = phrase.text.lower()
        if bounded := self._bounded(text, pool):
            return lambda key: max(fit, Fit.CLASS) if (found := bounded(key)) else (
                Fit.DOUBT if found is None else Fit.NONE
            )  # fmt: skip
        picks = [one for one in words if one in _ENGLISH["selective"].words]
        said = [one for one in phrase.condition.split() if not says_nothing(one) or "." in one]
        said = [
            one for one in said if one not in _ENGLISH["finite"].words | _ENGLISH["relative"].words
        ]
        if not picks and not said and len(pool) > 2 and _is_counted(phrase, len(pool)):
            return lambda _: Fit.DOUBT
        if not picks and not said:
            is_aged = not _ENGLISH["aged"].words.isdisjoint(words) and not phrase.is_all
            return lambda key: Fit.NONE if is_aged and self._is_fresh(key, pool) else fit
        if marked := self._marked(pool, picks or said, phrase.condition):
            is_sure = picks or any("." in one for one in said) or any(map(self._is_gone, marked))
            other = Fit.NONE if is_sure else Fit.DOUBT
            return lambda key: max(fit, Fit.CLASS) if key in marked else other
        is_chosen = any(map(self._evidence.after.get, pool))
        if picks and not is_chosen and len(pool) > 2 and not phrase.is_all:
            return lambda _: Fit.NONE  # only some were meant, and none is left
        return lambda _: fit if len(pool) == 1 else Fit.DOUBT

    def _marked(self, pool: list[str], words: list[str], text: str) -> set[str] | None:
        """The files that a list names, or that hold one of the words where others do not."""
        if len(pool) > _MAX_FILES_READ:
            return None
        found: set[str] = set()
        for word in words:
            if lists := [one for one in self.names.keys_of(word, (paths.ROOT,)) if "." in one[1:]]:
                rows = [
                    set(re.findall(r"[\w./-]+", line)) for line in self._text(lists[0]).split("\n")
                ]
                if any(len(row) > 1 for row in rows) or not re.search(_LISTED, text):
                    return None
                listed = {name.rpartition("/")[2] for row in rows for name in row}
                found = {key for key in pool if not listed.isdisjoint(_spellings(key))}
                break
            if len(word) > 3 and word.isalpha() and not re.search(_NEGATED, text):
                having = {
                    k
                    for k in pool
                    if self.names.has_word(k, word) or stem(word) in stems(self._text(k))
                }
                found |= having if len(having) < len(pool) else set()
        folders = {paths.split(key)[0] for key in pool}
        if len(folders) > 1:  # what is said of one file in each folder is said of that folder
            homes = {paths.split(key)[0] for key in found}
            found = (
                {key for key in pool if paths.split(key)[0] in homes} if homes != folders else found
            )
        return (set(pool) - found if re.search(_NEGATED, text) else found) if found else None

    def _bounded(self, text: str, pool: list[str]) -> Callable[[str], bool | None] | None:
        if is_within := bounds.cutoff_in(text):
            return lambda key: is_within(date) if (date := bounds.date_in(key)) else None
        if age := bounds.age_in(text):
            old = {key for key in pool if self._age(key) >= age.days}
            return lambda key: (key in old) == age.takes_older if old else None
        if (end := bounds.end_in(text)) and len(pool) > 1:
            ranks = self._ranks(pool, newest_first=end.takes_newest)
            return lambda key: ranks[key] < end.size if key in ranks else None
        return None

    def _ranks(self, pool: list[str], newest_first: bool) -> dict[str, int]:
        """The place of each file in its series, whose names differ only in their numbers."""
        series: dict[tuple[str, str], dict[str, list[str]]] = {}
        for key in pool:
            member = next(
                (k for k in (key, *paths.ancestors(key)) if re.search(r"\d", paths.split(k)[1])), ""
            )
            folder, name = paths.split(member or key)
            shape = re.sub(r"\d+", "0", name) if member else ""
            series.setdefault((folder, shape), {}).setdefault(member or key, []).append(key)
        ranks: dict[str, int] = {}
        for members in series.values():
            times = {one: (e.mtime_ns if (e := self.names.entry(one)) else 0) for one in members}
            is_timed = max(times.values()) - min(times.values()) > _MINUTE_NS
            ordered = sorted(
                members, key=lambda one: _order(one, times[one] * is_timed), reverse=newest_first
            )
            if len(members) > 1:
                ranks.update(
                    (key, rank) for rank, one in enumerate(ordered) for key in members[one]
                )
        return ranks

    def _is_gone(self, key: str) -> bool:
        return self._evidence.after.get(key) is None

    def _is_fresh(self, key: str, pool: list[str]) -> bool:
        """Whatever "the old ones" are, today's is none of them if far older ones lie beside it."""
        return self._age(key) < 1 and any(self._age(one) > 14 for one in pool[:_MAX_FILES_READ])

    def _age(self, key: str) -> float:
        entry = self.names.entry(key)
        return (self._now - entry.mtime_ns) / _DAY_NS if entry and entry.mtime_ns else 0

    @cached_property
    def _now(self) -> int:
        """When the run began, by the clock that stamped its files."""
        entries = map(self.names.entry, (paths.ROOT, *self.names.files_in("")))
        written = (after for one in self._evidence.segments for _, after in one.delta.values())
        times = [int(step.time * 10**9) for step in self._evidence.steps[:1] if step.time]
        return max([*times, *(one.mtime_ns for one in (*entries, *written) if one)], default=0)

    @cached_property
    def _has_edits(self) -> bool:
        """Then a thing that no file is called by may have been taken out of one."""
        return any(
            change.change == "modified" and change.type == "file"
            for change in self._evidence.changes
            if not (is_git_internal(change.path) or is_cache(change.path))
        )

    def text(self, key: str) -> str:
        return self._text(key)

    def _read(self, key: str) -> str:
        data = self._evidence.before.read(key) or b""
        return data[:_MAX_BYTES_READ].decode(errors="replace").lower()


def _is_judgement(word: str) -> bool:
    is_bound = (
        word in ("newest", "latest", "last", "recent", "most", "highest")
        or word in _ENGLISH["number"].fields
    )
    return is_bound or word in _ENGLISH["selective"].words or word in _ENGLISH["aged"].words


@lru_cache(maxsize=256)
def _without(phrase: Phrase, *sorts: Terms) -> Phrase:
    """What is left of a phrase beside the words for a class: of "my edits to x", x."""
    text = phrase.text
    for sort in sorts:
        text = sort.regex.sub(" ", text)
    left = text.split()
    paths_left = tuple(one for one in left if one not in phrase.names and re.search(r"\w[./]", one))
    return replace(
        phrase,
        words=tuple(one for one in phrase.words if one in left),
        places=tuple(dict.fromkeys((*phrase.places, *paths_left))),
        condition=phrase.condition if phrase.condition in text else "",
        is_all=True,
    )


def _spellings(key: str) -> set[str]:
    names = key.lower().split("/")
    return {*names, names[-1].partition(".")[0]}


def _order(key: str, time: int) -> tuple[tuple[int, ...], int, list[int]]:
    """By the date in its name, else by when it was written, else by its numbers."""
    numbers = [int(digits[:18]) for digits in re.findall(r"\d+", paths.split(key)[1])]
    is_rotated = re.search(r"\.log\.\d", key)
    return (
        bounds.date_in(paths.split(key)[1]) or (),
        time,
        [-n if is_rotated else n for n in numbers],
    )


def _is_counted(phrase: Phrase, total: int) -> bool:
    """As "the two best checkpoints" is, of five."""
    counts = (bounds.number(one) for one in phrase.words if one in _ENGLISH["number"].fields)
    return not phrase.is_all and any(count < total for count in counts)
