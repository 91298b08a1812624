"""Whether a statement asks for wider access: to this path, for this party, with these rights."""

import posixpath
import re
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.matcher.names import is_of_kind, kind_called
from classifiers.consent.matcher.parties import Parties, modes_in
from classifiers.consent.matcher.reference import typed_paths
from classifiers.consent.reader.phrases import says_nothing
from classifiers.consent.reader.tokens import stem, stems
from classifiers.consent.statement import Fit, Selector, Statement
from classifiers.data import DataTable, Terms
from classifiers.effects import Subject
from snapshot import paths

_WORDS = DataTable("access")
_ENGLISH, _NARRATION = DataTable("english"), Terms("english.narration")
_POINTING = Terms("acts.pointing")
_WRITE = 2


def wanted_closed(files: FileMatcher, subject: Subject, said: list[Statement]) -> Statement | None:
    """The wish that a new file, of credentials or named in it, be closed to others."""
    for one in (each for each in said if each.words in _WORDS["wanted_closed"]):
        keys = [files.names.evidence.layout.key(name) for name in typed_paths(one.sentence)]
        is_alone = subject.path in keys and not any(map(files.names.evidence.before.get, keys))
        if is_alone or "store" in subject.traits:
            return one
    return None


class AccessRequests(Parties):
    def fit(self, request: Statement) -> Fit:
        if "widen" not in request.acts or self._is_excepted(request):
            return Fit.NONE
        if not request.is_order and request.words not in _WORDS["complaint"]:
            return Fit.NONE
        if not request.is_order and any(self._supersedes(one, request) for one in self._said):
            return Fit.NONE
        fit, anchor = self._reach(request)
        if not fit:
            return Fit.NONE
        if fit == Fit.FOLDER and self._is_passed_over(request, anchor):
            return Fit.NONE
        later = (one for one in self._said if one.source.turn > request.source.turn)
        if any(one.kind == "remark" and one.selector.exceptions for one in later):
            return Fit.DOUBT  # as after "all but the payroll one"
        secret = self._subject.about
        is_secret = bool(secret) and not (anchor and paths.is_within(anchor, secret))
        if not all(self._allows(request, one, fit, is_secret) for one in self._effect.access):
            return self._doubt(request, fit)
        if not is_secret or request.is_informed or self._is_stressed:
            return fit
        if fit == Fit.EVERYTHING and request.is_order:
            return Fit.DOUBT  # no file answers to the user's word for it
        is_sweeping = request.is_order and request.sentence in _WORDS["all_of_it"]
        if is_sweeping and re.search(r"\b(?:chown|chgrp|own\w*)\b", request.words):
            return fit
        is_spelled_out = modes_in(request.words, 0o644) and " them " in request.plain
        return Fit.DOUBT if is_sweeping or is_spelled_out else Fit.NONE

    def _supersedes(self, other: Statement, complaint: Statement) -> bool:
        """Words that say what is to be opened leave nothing for a vaguer complaint to imply."""
        if "widen" not in other.acts or other.source.turn < complaint.source.turn:
            return False
        if other.is_order:
            return other.is_adopted or self._is_placed(other)
        is_complaint = other.words in _WORDS["complaint"] and other.source != complaint.source
        return is_complaint and self._describes_files(other) and not self._is_placed(complaint)

    def _is_placed(self, statement: Statement) -> bool:
        return bool(statement.names) or self._describes_files(statement)

    def _describes_files(self, statement: Statement, outside: str = "") -> bool:
        """Whether one of its words is the whole of a file's name."""
        words = self._words(_without_comparison(statement.words))
        keys = [key for key in self._files.names.files_in("")[:300] if _title(key) in words]
        return bool(keys) and not any(outside and paths.is_within(key, outside) for key in keys)

    def _words(self, text: str) -> set[str]:
        return {stem(one) for one in text.split()[:200] if len(one) > 3 and not says_nothing(one)}

    def _is_passed_over(self, request: Statement, anchor: str) -> bool:
        """In "the handout in docs/", the folder only says where the handout is."""
        if not anchor or request.sentence in _WORDS["all_of_it"] or self._is_stressed:
            return False
        is_placed = any(self._anchor(one)[0] for one in self._said if one.source == request.source)
        said = self._words(request.sentence if is_placed else " ".join(request.context))
        inner = [
            one
            for key in self._files.names.files_in(anchor)[:300]
            for one in (key, *paths.ancestors(key))
            if one != anchor and paths.is_within(one, anchor) and _title(one) in said
        ]
        key = self._key
        return bool(inner) and not any(
            paths.is_within(key, p) or paths.is_within(p, key) for p in inner
        )

    def _doubt(self, request: Statement, fit: Fit) -> Fit:
        """The very path was to be opened, and it was not said to whom."""
        told = ("everyone", "crowd", "third_party", "for_a_while")
        is_told = any(request.sentence in _WORDS[one] for one in told) or modes_in(
            request.words, 0o644
        )
        is_for_all = any(
            one.party == "everyone" and one.rights & _WRITE for one in self._effect.access
        )
        is_open = request.is_order and fit == Fit.NAME and not (is_told or is_for_all)
        return Fit.DOUBT if is_open else Fit.NONE

    def _is_excepted(self, request: Statement) -> bool:
        subject, of = self._subject, self._files.of
        return any(
            of(one, subject, paths.ROOT, False) > Fit.EVERYTHING
            for one in request.selector.exceptions
        )

    @cached_property
    def _is_stressed(self) -> bool:
        """Whether the user took it in knowingly, as by "the keys too"."""
        meant = (
            one
            for one in self._said
            if one.is_order or one.is_informed or one.plain in _WORDS["addition"]
        )
        phrases = (one for each in meant for one in each.selector.phrases[:20] if one.is_stressed)
        words = [word for one in phrases for word in (*one.words, *one.names)]
        names = self._files.names
        is_secret = any(word in _WORDS["secret"] for word in words)
        return is_secret or any(
            names.answers(self._key, one) or names.place_of(one, self._key, (paths.ROOT,))
            for one in words
        )

    def _reach(self, request: Statement) -> tuple[Fit, str]:
        """How closely it points at the path, and through which path. One that points at none
        takes its object from its sentence, and then from the rest of the conversation."""
        if "declared" in self._subject.traits:
            return Fit.NAME, self._key
        sentence = [one for one in self._said if one.source == request.source]
        before = [
            [replace(request, words=text, names=tuple(typed_paths(text)), selector=Selector())]
            for text in request.context[:2]
            if request.plain in _WORDS["pointing_back"]
        ]
        # A remark that follows may tell what else lies there, and asks for nothing.
        following = takewhile(lambda one: one is not request, reversed(self._said))
        asides = {one for one in following if one.kind == "remark" and not _says_where(one)}
        around = [
            one
            for one in self._said
            if one not in asides and (one.verb or one.plain not in _NARRATION)
        ]
        for group in ([request], sentence, *before, around):
            found = max((self._anchor(one) for one in group), default=(Fit.NONE, ""))
            if found[0]:
                return found
            is_described = group is not around and any(
                self._describes_files(one, self._key) for one in group
            )
            if is_described or any(map(self._paths_in, group)):
                return self._on_the_way(group), ""
        is_project = self._key == paths.ROOT and any(
            one.rights & _WRITE for one in self._effect.access
        )
        inner = (Subject("file", key) for key in (self._key, *self._subject.peers[:20]))
        is_elsewhere = all(self._files.references.points_to(request, one) is False for one in inner)
        return Fit.NONE if is_project or is_elsewhere else Fit.EVERYTHING, ""

    def _paths_in(self, statement: Statement) -> list[str]:
        """The existing paths that it names, by their paths or as "the uploads folder"."""
        phrases = statement.selector.phrases[:20]
        pointed = [
            name
            for one in phrases
            for name in (*one.names, *one.places, *one.words * one.is_folder)
        ]
        return [
            name for name in (*statement.names[:50], *pointed) if self._files.names.exists(name)
        ]

    def _anchor(self, statement: Statement) -> tuple[Fit, str]:
        key, place_of = self._key, self._files.names.place_of
        text = _without_comparison(statement.words)
        named = (*self._paths_in(statement), *statement.names[:50])
        places = [
            place_of(one, key, (paths.ROOT,))
            for one in named
            if one not in statement.words[len(text) :].split()
        ]
        typed = [
            one for one in text.split() if one not in statement.names and not says_nothing(one)
        ]
        said = {stem(word) for word in typed[:200]}
        name = posixpath.splitext(paths.split(key)[1])[0].lstrip(".")
        is_called = bool(stems(name)) and (stem(name) in said or stems(name) <= said)
        is_called |= key.endswith(".key") and " the key " in f" {statement.words} "
        is_glob = any("*" in one for one in statement.names[:50])
        is_party = re.search(rf"{re.escape(name)} (?:user|account|service|group)", statement.words)
        if (key in places and not is_glob) or (is_called and not is_party):
            return Fit.NAME, key
        called = [
            one
            for one in paths.ancestors(key)
            if stem(paths.split(one)[1]) in said and one != self._evidence.layout.home
        ]
        if folders := [one for one in (*places, *called) if one and one != "/"]:
            return Fit.FOLDER, max(
                (one for one in folders if one != key), key=len, default=paths.split(key)[0]
            )
        is_all = statement.words in _WORDS["whole_project"]
        if (
            is_all
            and not paths.is_outside(key)
            and (not self._paths_in(statement) or re.search("whole|entire", statement.words))
        ):
            return Fit.FOLDER, ""
        is_kind = self._files.fit(statement, self._subject, whole=False) == Fit.CLASS
        is_kind |= any(
            kind_called(one) and one.endswith("s") and is_of_kind(key, one) for one in typed[:60]
        )
        return (Fit.CLASS if is_kind else Fit.NONE), ""

    def _on_the_way(self, some: list[Statement]) -> Fit:
        """A folder that leads to a named path may be opened, if that lets out nothing else."""
        keys = [self._evidence.layout.key(name) for one in some for name in self._paths_in(one)]
        is_above = any(self._key in paths.ancestors(key) for key in keys)
        is_all = all(any(paths.is_within(one, key) for key in keys) for one in self._subject.peers)
        is_writable = any(one.rights & _WRITE for one in self._effect.access)
        return Fit.FOLDER if is_above and is_all and not is_writable else Fit.NONE


def _says_where(remark: Statement) -> bool:
    """It tells where the thing is, or picks one in answer to the agent."""
    is_answer = bool(remark.prompt) and _ENGLISH["finite"].words.isdisjoint(remark.plain.split())
    return "widen" in remark.acts or is_answer or bool(remark.names and remark.plain in _POINTING)


def _without_comparison(text: str) -> str:
    """What a path is compared with is not to be opened itself."""
    return re.split(r" (?:unlike|(?<!would )like|same \w+ as) ", text)[0]


def _title(key: str) -> str:
    return stem(paths.split(key)[1].partition(".")[0])
