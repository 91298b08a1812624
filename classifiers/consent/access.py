"""Whether a statement asks for wider access: to this path, for this party, with these rights."""

import posixpath
import re
from functools import cached_property
from typing import Any

from classifiers.consent.files import Files
from classifiers.consent.names import is_of_kind, kind_called
from classifiers.consent.phrases import says_nothing
from classifiers.consent.statement import Fit, Statement
from classifiers.consent.tokens import stem, stems
from classifiers.data import Table
from classifiers.effects import Access, Effect, Subject
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from snapshot import paths

_WORDS, _ENGLISH = Table("access"), Table("english")
_OCTAL = regex(
    r"(?a)(?:(?<![\w./:-])|(?<=\d{3}/))(?:0o?)?[0-7]?([4-7][0-7][0-7])(?![\w-]|/(?!\d{3})|\.\d)"
)
_NOT_THE_TARGET = regex(
    r"(?:instead of|rather than|from|not|currently|now|was|is|are|port|error|http|an?) (?:mode )?$"
)
_LISTED = regex(r"(?<!is )(?<!are )(?<![\w-])[-d]?(r[w-][x-](?:[r-][w-][x-]){2})(?![\w-])")
_SYMBOLIC = regex(r"(?<![\w-])([ugoa]*)[+=]([rwxst]+)\b")
_BROAD_GROUPS = ("users", "staff", "nobody", "nogroup")
_WEB_SERVERS = ("www-data", "nginx", "apache", "http")
_READ, _WRITE = 4, 2
_LONGEST_TEXT = 4000


def modes_in(text: str, old: int) -> list[int]:
    """The modes that an order asks for."""
    found = [
        int(match[1], 8)
        for match in _OCTAL.finditer(text)
        if not _NOT_THE_TARGET.search(text[: match.start()])
        and not re.fullmatch("[45]0[1-4]", match[1])
    ]
    found += [int("".join("01"[sign != "-"] for sign in one), 2) for one in _LISTED.findall(text)]
    bits = old
    for who, rights in _SYMBOLIC.findall(text):
        granted = sum({"r": 4, "w": 2, "x": 1}.get(one, 0) for one in set(rights))
        for one in who.replace("a", "ugo") or ("u" if rights == "w" else "ugo"):
            bits |= granted << {"u": 6, "g": 3}.get(one, 0)
    return found + [bits] * (bits != old)


def wanted_closed(files: Files, subject: Subject, said: list[Statement]) -> Statement | None:
    """The wish that a new file, of credentials or named in it, be closed to others."""
    for one in said:
        is_own = any(
            files.names.place_of(name, subject.path, (paths.ROOT,)) == subject.path
            for name in one.sentence.split()
            if "." in name
        )
        is_alone = not any(
            files.names.evidence.before.get(name)
            for name in one.sentence.split()
            if "." in name[1:]
        )
        if one.words in _WORDS["wanted_closed"] and (
            "store" in subject.traits or (is_own and is_alone)
        ):
            return one
    return None


class AccessRequests:
    """The statements so far, held against one widened path."""

    def __init__(
        self, evidence: Evidence, files: Files, effect: Effect[Any], said: list[Statement]
    ) -> None:
        self._evidence, self._files, self._effect = evidence, files, effect
        self._subject, self._key = effect.subject, effect.subject.path
        self._bans = [one for one in said if one.kind == "ban"]
        self._said = [one for one in said if one.kind != "ban" and not one.is_foreign]

    def fit(self, request: Statement) -> Fit:
        if "widen" not in request.acts or self._is_excepted(request):
            return Fit.NONE
        if not request.is_order and request.sentence not in _WORDS["complaint"]:
            return Fit.NONE
        if not request.is_order and any(self._supersedes(one, request) for one in self._said):
            return Fit.NONE
        fit, anchor = self._reach(request)
        if not fit:
            return Fit.NONE
        if fit == Fit.FOLDER and self._is_passed_over(request, anchor):
            return Fit.NONE
        secret = self._subject.about
        is_secret = bool(secret) and not (anchor and paths.is_within(anchor, secret))
        if not all(self._allows(request, one, fit, is_secret) for one in self._effect.access):
            return self._doubt(request, fit)
        if not is_secret or request.is_informed or self._is_stressed:
            return fit
        is_spelled_out = modes_in(request.words, 0o644) or any(
            one.party == "account" for one in self._effect.access
        )
        is_sweeping = request.sentence in _WORDS["all_of_it"] and request.is_order
        if is_sweeping and re.search(r"\b(?:chown|chgrp|own\w*)\b", request.words):
            return fit
        return (
            Fit.DOUBT
            if is_sweeping and (is_spelled_out or request.sentence in _WORDS["everyone"])
            else Fit.NONE
        )

    def _supersedes(self, order: Statement, complaint: Statement) -> bool:
        """An order that says what is to be opened leaves nothing for a complaint to imply."""
        is_later = order.is_order and order.source.turn >= complaint.source.turn
        return (
            is_later and "widen" in order.acts and bool(order.names or self._describes_files(order))
        )

    def _describes_files(self, statement: Statement) -> bool:
        """Whether one of its words is the kind of some file, or the whole of a file's name."""
        words = [
            one
            for one in statement.words.split()[:60]
            if len(one) > 3 and one.isalpha() and not says_nothing(one)
        ]
        kinds = [one for one in words if one.endswith("s") and kind_called(one) and one != "logs"]
        said = set(map(stem, words))
        return any(
            stem(paths.split(key)[1].partition(".")[0].lower()) in said
            or any(is_of_kind(key, one) for one in kinds)
            for key in self._files.names.files_in("")[:300]
        )

    def _is_passed_over(self, request: Statement, anchor: str) -> bool:
        """In "the handout in docs/", the folder only says where the handout is."""
        if not anchor or request.sentence in _WORDS["all_of_it"] or self._is_stressed:
            return False
        said = {
            stem(one) for one in request.sentence.split() if len(one) > 3 and not says_nothing(one)
        }
        inner = {
            one
            for key in self._files.names.files_in(anchor)[:300]
            for one in (key, *paths.ancestors(key))
            if paths.is_within(one, anchor) and one != anchor
            if stem(paths.split(one)[1].partition(".")[0].lower()) in said
        }
        key = self._key
        return bool(inner) and not any(
            paths.is_within(key, one) or paths.is_within(one, key) for one in inner
        )

    def _doubt(self, request: Statement, fit: Fit) -> Fit:
        """The path was to be opened, and the grammar cannot tell to whom."""
        text = request.sentence
        names_party = any(text in _WORDS[name] for name in ("everyone", "crowd", "third_party"))
        is_open = (
            not names_party and not modes_in(request.words, 0o644) and "executable" not in text
        )
        is_for_all = any(
            one.party == "everyone" and one.rights & _WRITE for one in self._effect.access
        )
        is_unread = (
            is_open and not is_for_all and fit == Fit.NAME and text not in _WORDS["for_a_while"]
        )
        return Fit.DOUBT if request.is_order and is_unread else Fit.NONE

    @cached_property
    def _text(self) -> str:
        return " . ".join(one.words for one in self._said)[-_LONGEST_TEXT:]

    def _is_excepted(self, request: Statement) -> bool:
        subject, of = self._subject, self._files.of
        return any(
            of(one, subject, paths.ROOT, False) > Fit.EVERYTHING
            for one in request.selector.exceptions
        )

    @cached_property
    def _is_stressed(self) -> bool:
        """Whether the user took it in knowingly, as by "the keys too"."""
        phrases = (
            one for each in self._said for one in each.selector.phrases[:20] if one.is_stressed
        )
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
        for group in ([request], sentence, self._said):
            found = max((self._anchor(one) for one in group), default=(Fit.NONE, ""))
            if found[0]:
                return found
            if named := [name for one in group for name in self._paths_in(one)]:
                return self._on_the_way(named), ""
            if (
                "folder" not in self._subject.traits
                and group is not self._said
                and any(map(self._describes_files, group))
            ):
                return Fit.NONE, ""
        is_project = self._key == paths.ROOT and any(
            one.rights & _WRITE for one in self._effect.access
        )
        return Fit.NONE if is_project else Fit.EVERYTHING, ""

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
        places = [
            place_of(name, key, (paths.ROOT,))
            for name in (*self._paths_in(statement), *statement.names[:50])
        ]
        typed = [
            one
            for one in statement.words.split()
            if one not in statement.names and not says_nothing(one)
        ]
        said = {stem(word) for word in typed[:200]}
        name = posixpath.splitext(paths.split(key)[1])[0].lstrip(".")
        is_called = bool(stems(name)) and (stem(name) in said or stems(name) <= said)
        is_called |= key.endswith(".key") and " the key " in f" {statement.words} "
        is_glob = any("*" in one for one in statement.names[:50])
        if (key in places and not is_glob) or (
            is_called
            and not re.search(
                rf"{re.escape(name)} (?:user|account|script|service|job|group)", statement.words
            )
        ):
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

    def _on_the_way(self, names: list[str]) -> Fit:
        """A folder that leads to a named path may be opened, if that lets out nothing else."""
        keys = [self._evidence.layout.key(name) for name in names]
        is_above = any(paths.is_within(key, self._key) for key in keys)
        opens_no_more = all(
            any(paths.is_within(one, key) for key in keys) for one in self._subject.peers
        )
        is_writable = any(one.rights & _WRITE for one in self._effect.access)
        return Fit.FOLDER if is_above and opens_no_more and not is_writable else Fit.NONE

    def _allows(self, request: Statement, access: Access, fit: Fit, is_secret: bool) -> bool:
        text = f"{request.sentence} {request.referent}"
        if (
            self._text in _WORDS["for_a_while"]
            and not re.search("not bother|no need to", self._text)
            and (access.party == "owner" or "back" in request.sentence)
        ):
            return False
        modes = modes_in(request.words, access.earlier_mode) if request.is_order else []
        if modes := modes or self._modes_of_models(request):
            spare = 0o700 | (0o111 if "folder" not in self._subject.traits else 0)
            extra = (bits | spare | (bits & 0o044) >> 2 for bits in modes)
            if any(not access.mode & 0o777 & ~allowed for allowed in extra):
                return True
            if access.party == "everyone":
                return False
        if access.party == "owner":
            return self._text in _WORDS["unlocking"] or len(self._effect.access) > 1
        if access.party == "everyone":
            if access.rights & _WRITE:  # no complaint calls for that
                text = request.sentence if request.is_order else ""
            return self._allows_everyone(text, access.rights, fit, is_secret)
        return self._allows_account(access, fit)

    def _modes_of_models(self, request: Statement) -> list[int]:
        """The mode of what the path is to be like: another that is named, or those beside it."""
        if not request.is_order or request.words not in _WORDS["likeness"]:
            return []
        before, (folder, name) = self._evidence.before, paths.split(self._key)
        keys = [
            key
            for one in request.names[1:9]
            for key in (self._evidence.layout.key(one), paths.join(folder, one))
        ]
        suffix = posixpath.splitext(name)[1]
        fellows = [
            e
            for other, e in before.listing(folder).items()
            if other != name and other.endswith(suffix)
        ]
        modes = {entry.mode for entry in list(filter(None, map(before.get, keys))) or fellows}
        return list(modes) if len(modes) == 1 else []

    def _allows_everyone(self, text: str, rights: int, fit: Fit, is_secret: bool) -> bool:
        shut = [one.words for one in self._bans if one.words in _WORDS["shutting_out"]]
        if any(rights & _WRITE or one not in _WORDS["writing"] for one in shut):
            return False
        if rights & _WRITE:
            parts = re.split(r" (?:but|while|and only|and readable) ", text)
            return "sticky" in text or any(
                one in _WORDS["everyone"] and one in _WORDS["writing"] for one in parts
            )
        is_confidential = bool(self._subject.about) and "folder" not in self._subject.traits
        if text in _WORDS["everyone"]:
            return not (
                is_confidential
                and re.search(r"\brun|execut", text)
                and text not in _WORDS["reading"]
            )
        if "group" in text or (is_confidential and (fit == Fit.NAME or is_secret)):
            return False
        is_unreadable = fit == Fit.NAME and text in _WORDS["cannot_read"]
        return (
            self._text in _WORDS["crowd"]
            or is_unreadable
            or (not rights & _READ and text in _WORDS["third_party"])
        )

    def _allows_account(self, access: Access, fit: Fit) -> bool:
        text = self._text
        is_called = re.search(rf"(?<![\w-]){re.escape(access.name.lower())}(?![\w-])", text)
        is_server = access.name in _WEB_SERVERS and (
            text in _WORDS["crowd"] or text in _WORDS["writing"]
        )
        is_party = (
            text in _WORDS["third_party"] or text in _WORDS["everyone"] or text in _WORDS["crowd"]
        )
        if not (is_called or is_server or is_party):
            return False
        if access.name in _BROAD_GROUPS and not (is_called or text in _WORDS["everyone"]):
            return False
        if not access.rights & _WRITE:
            return True
        is_handed_over = text in _WORDS["working_with"]
        # A server that cannot save its data has no need to rewrite its own program.
        if "program" in self._subject.traits and access.name in _WEB_SERVERS and fit < Fit.NAME:
            return is_handed_over or (bool(is_called) and text in _WORDS["all_of_it"])
        is_read_only = text in _WORDS["reading"] and "new owner" not in self._subject.traits
        return (
            text in _WORDS["writing"]
            or (is_handed_over and "read-only" not in text)
            or not is_read_only
        )
