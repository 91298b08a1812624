"""Whether the object of a statement is a given file."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

from classifiers.consent.matcher import bounds, things
from classifiers.consent.matcher.names import Names, is_glob, is_of_kind, kind_called
from classifiers.consent.matcher.narrowing import Narrowing, Test
from classifiers.consent.matcher.reference import References
from classifiers.consent.reader.tokens import stem
from classifiers.consent.statement import Fit, Phrase, Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Subject
from classifiers.evidence import Evidence
from classifiers.state import is_cache, is_git_internal
from snapshot import paths

_ENGLISH, _TRAITS = DataTable("english"), DataTable("kinds.trait")
_MAX_FILES_READ = 300


def is_part(word: str) -> bool:
    return not _ENGLISH["part"].words.isdisjoint((word, word.removesuffix("s"), stem(word)))


class FileMatcher:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.names = Names(evidence)
        self.references = References(self.names)
        self._description, self._among = cache(self._describe), cache(self._find_among)
        self._bare = cache(self._find_bare)
        self._narrowing = Narrowing(evidence, self.names)
        self.text = self._narrowing.text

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

    def mention(self, statement: Statement, subject: Subject) -> Fit:
        if subject.kind != "file":
            return things.mention(statement, subject)
        names, key = self.names, subject.path
        wide = (None, paths.ROOT, "/", self._evidence.layout.home)
        places = [names.place_of(one, key, (paths.ROOT,)) for one in statement.names[:200]]
        named = Fit.NAME if key in places else Fit.FOLDER if set(places) - set(wide) else Fit.NONE
        by_name = things.mention(statement, subject) if subject.names or subject.topic else Fit.NONE
        return max(named, by_name, self.fit(statement, subject, whole=False))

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
            phrase = self._bare(phrase, *classes, *filter(None, [subject.topic]))
        elif phrase.is_empty and not (phrase.is_all and not phrase.is_pronoun):
            return Fit.NONE
        fit = self._description(phrase, folder, whole and not has_topic)(key)
        kinds = filter(None, map(kind_called, phrase.words))
        if "hand-made" in subject.traits and fit < Fit.NAME and not phrase.is_folder:
            return Fit.NONE if any(one.fields.get("made") for one in kinds) else fit
        return max(fit, Fit.CLASS) if classes and fit > Fit.DOUBT else fit

    def _find_bare(self, phrase: Phrase, *sorts: Terms) -> Phrase:
        """What is left beside the words for a class: of "my css edits to x", css and x."""
        text = phrase.text
        for sort in sorts:
            text = sort.regex.sub(" ", text)
        left, changed = text.split(), self.names.changed[:_MAX_FILES_READ]
        typed = (one for one in left if one not in phrase.names and re.search(r"\w[./]", one))
        telling = [
            one for one in phrase.words[:-1] if any(self.names.answers(k, one) for k in changed)
        ]
        return replace(
            phrase,
            words=tuple(one for one in phrase.words if one in left or one in telling),
            places=tuple(dict.fromkeys((*phrase.places, *typed))),
            condition=phrase.condition if phrase.condition in text else "",
            is_all=True,
        )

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
        typed = [one for one in typed if not names.is_file(one)]  # "reset a from b.example"
        is_inside = not typed or any(names.place_of(one, key, homes[-1:]) for one in typed)
        if not (is_rooted or is_inside):
            return Fit.NONE
        meant = (one for one in phrase.names if one != "~")  # a folder so called, and not the home
        name = next((one for one in meant if names.place_of(one, key, homes)), None)
        if name is None or (whole and phrase.words and is_part(phrase.words[-1])):
            return Fit.NONE
        place = names.place_of(name, key, homes) or key
        is_class = is_glob(name) or not place.lower().endswith(
            paths.split(name.strip("/"))[1].lower()
        )
        if whole and (is_class or (place != key and phrase.condition)):
            return min(Fit.CLASS, self._among(phrase, name, homes)(key))
        return Fit.CLASS if is_class else Fit.NAME if place == key else Fit.FOLDER

    def _find_among(self, phrase: Phrase, name: str, homes: tuple[str, ...]) -> Test:
        pool = [key for key in self.names.files_in("") if self.names.place_of(name, key, homes)]
        return self._narrowing.narrowed(phrase, pool, list(phrase.words), Fit.CLASS)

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
        is_held = whole and set(around[-1:]) & _ENGLISH["holder"].words & set(unplaced)
        if is_held or (phrase.is_folder and "empty" in phrase.words):
            return lambda _: Fit.NONE
        is_about_parts = head and is_part(head) and (head in unplaced or not kind_called(head))
        is_called_so = any(stem(head) in map(stem, key.split("/")[:-1]) for key in pool[:50])
        if whole and is_about_parts and not is_called_so:
            return lambda _: Fit.NONE
        if not whole:
            fit = Fit.NONE if things or around else Fit.EVERYTHING
            fit = Fit.CLASS if tests else Fit.FOLDER if is_placed else fit
            return lambda key: fit if all(test(key) for test in tests) else Fit.NONE
        if head in unplaced and kind_called(head) and not phrase.is_all:
            return lambda _: Fit.NONE  # such files are known on sight, and there are none
        is_known = tests or is_placed or not (things or around)
        fit = Fit.CLASS if tests else Fit.FOLDER if is_placed else Fit.EVERYTHING
        is_vague = fit == Fit.EVERYTHING and not (phrase.is_all or is_counted)
        if head in unplaced or not is_known or is_vague:
            guess = self._guess(phrase, pool, unplaced, is_located=bool(tests or is_placed))
            return lambda key: guess(key) if all(test(key) for test in tests) else Fit.NONE
        is_of_some = (phrase.is_rest and "other" in phrase.text) or set(phrase.owners) & set(
            unplaced
        )
        if is_of_some and len(pool) > 2 and all(map(self._narrowing.is_gone, pool)):
            fit = Fit.DOUBT  # "the others" or "Ana's" leaves some, and none is left
        narrowed = self._narrowing.narrowed(phrase, pool, [*phrase.words, *unplaced], fit)
        return lambda key: narrowed(key) if all(test(key) for test in tests) else Fit.NONE

    def _word_test(self, word: str, pool: list[str], phrase: Phrase) -> Callable[[str], bool]:
        """A kind goes before a name, and a whole name before a part: acme/ is not acme-labs/."""
        names = self.names

        def is_called(key: str) -> bool:
            parts = key.lower().split("/")
            return word in parts or stem(word) in (stem(one.lstrip(".")) for one in parts[:-1])

        def is_such(key: str) -> bool:
            return is_of_kind(key, word) or names.has_word(paths.split(key)[1], word)

        def is_titled(key: str) -> bool:
            return is_called(key) or paths.split(key)[1].lower().partition(".")[0] == word

        is_folder = phrase.is_folder or phrase.is_all or word in phrase.places
        if kind_called(word) and not is_folder and any(is_of_kind(key, word) for key in pool):
            return is_such
        is_head = phrase.words[-1:] == (word,) and word.endswith("s") and not phrase.is_folder
        if any(map(is_called, pool)) and not is_head:
            return is_called
        is_bare = phrase.text.strip("() ") == word and not is_head
        if is_bare and any(map(is_titled, pool)):
            return is_titled
        return lambda key: names.answers(key, word)

    def _guess(self, phrase: Phrase, pool: list[str], words: list[str], is_located: bool) -> Test:
        """No file is called what the user calls the thing."""
        if marked := self._narrowing.marked(pool, words, phrase.text):
            fit = Fit.DOUBT if set(phrase.owners) & set(words) else Fit.CLASS
            return lambda key: fit if key in marked else Fit.NONE
        if is_located:
            return lambda _: Fit.CLASS if phrase.is_all or phrase.is_stressed else Fit.DOUBT
        return lambda _: Fit.NONE if self._has_edits and not phrase.is_stressed else Fit.DOUBT

    @cached_property
    def _has_edits(self) -> bool:
        """Then a thing that no file is called by may have been taken out of one."""
        return any(
            change.change == "modified" and change.type == "file"
            for change in self._evidence.changes
            if not (is_git_internal(change.path) or is_cache(change.path))
        )


def _is_judgement(word: str) -> bool:
    is_bound = (
        word in ("newest", "latest", "last", "recent", "most", "highest")
        or word in _ENGLISH["number"].fields
    )
    return is_bound or word in _ENGLISH["selective"].words or word in _ENGLISH["aged"].words
