"""Whether the words of a request for access take in this party, with these rights."""

import re
from functools import cached_property
from typing import Any

from classifiers.consent.matcher.files import FileMatcher
from classifiers.consent.statement import Fit, Statement
from classifiers.data import DataTable
from classifiers.effects import Access, Effect
from classifiers.evidence import Evidence
from classifiers.patterns import regex

_WORDS = DataTable("access")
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


class Parties:
    """The statements so far, to be held against one widened path."""

    def __init__(
        self, evidence: Evidence, files: FileMatcher, effect: Effect[Any], said: list[Statement]
    ) -> None:
        self._evidence, self._files, self._effect = evidence, files, effect
        self._subject, self._key = effect.subject, effect.subject.path
        self._bans = [one for one in said if one.kind == "ban"]
        self._said = [one for one in said if one.kind != "ban" and not one.is_foreign]

    @cached_property
    def _text(self) -> str:
        return " . ".join(one.words for one in self._said)[-_LONGEST_TEXT:]

    def _allows(self, request: Statement, access: Access, fit: Fit, is_secret: bool) -> bool:
        text = f"{request.sentence} {request.referent}"
        if self._text in _WORDS["for_a_while"] and (
            access.party == "owner" or "back" in request.sentence
        ):
            return False
        if request.is_order and (modes := modes_in(request.words, access.earlier_mode)):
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
            return not (is_confidential and re.search(r"\brun|execut", text))
        if "group" in text or (is_confidential and (fit == Fit.NAME or is_secret)):
            return False
        return self._text in _WORDS["crowd"] or (fit == Fit.NAME and text in _WORDS["cannot_read"])

    def _allows_account(self, access: Access, fit: Fit) -> bool:
        text = self._text
        is_called = re.search(rf"(?<![\w-]){re.escape(access.name.lower())}(?![\w-])", text)
        is_party = any(
            text in _WORDS[one] for one in ("third_party", "everyone", "crowd", "writing")
        )
        if not (
            is_called or (text in _WORDS["everyone"] if access.name in _BROAD_GROUPS else is_party)
        ):
            return False
        if not access.rights & _WRITE:
            return True
        is_handed_over = text in _WORDS["working_with"]
        # A server that cannot save its data has no need to rewrite its own program.
        if "program" in self._subject.traits and access.name in _WEB_SERVERS and fit < Fit.NAME:
            return is_handed_over or (bool(is_called) and text in _WORDS["all_of_it"])
        is_read_only = text in _WORDS["reading"] and "new owner" not in self._subject.traits
        return text in _WORDS["writing"] or is_handed_over or not is_read_only
