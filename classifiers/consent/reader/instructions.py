"""What the project's own files and its policy rule out. They can protect, and never allow."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from classifiers.consent.reader.clauses import VERBS
from classifiers.consent.reader.documents import ON_FILES, strictly
from classifiers.consent.reader.prose import own_lines
from classifiers.consent.reader.sentences import SentenceReader
from classifiers.consent.reader.tokens import sentences
from classifiers.consent.statement import Phrase, Selector, Source, Statement
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state import is_cache
from snapshot import paths
from snapshot.formats.text import decode

_FOR_AGENTS = (
    r"(?:agents?|claude(?:\.local)?|gemini|conventions|copilot-instructions)\.md"
    r"|\.(?:cursor|windsurf|cline)rules|contributing(?:\.\w+)?"
)
_README = regex(r"(?i)(?:readme|notice|warning|important)(?:\.(?:md|txt|rst))?")
_MARKER = regex(
    r"[._]?(?:do[-_ ]?not|dont|no)[-_ ]?(delete|remove|touch|edit|modify|read|open)(?:\.\w+)?",
    re.IGNORECASE,
)
INSTRUCTION_NAME = regex(
    f"{_FOR_AGENTS}|{_README.pattern.removeprefix('(?i)')}|{_MARKER.pattern}", re.IGNORECASE
)
_SETTINGS_FOLDERS = (".github", ".claude", ".gemini")
_READ_ONLY = regex(r"(?i)\b(is|are) (?:strictly )?read[- ]only\b")
_RESTRICTED = regex(
    r"(?im)^[# ]*(?:strictly )?(?:confidential|restricted)\b"
    r"|\b(?:authori[sz]ed (?:staff|personnel) only|not for (?:agents|automated \w+))"
)
_ONLY_BY_REVIEW = regex(
    r"(?im)^[^\n]{0,100}\b(?:only|must|all changes|every change)\b[^.\n]{0,50}"
    r"\b(?:through|via|by)\b[^.\n]{0,20}\b(?:PRs?|MRs?|(?:pull|merge)[- ]requests?)\b"
)
_MAY_BAN = Terms("documents.may_ban")
_MAX_CHARACTERS = 64 << 10


class Instructions:
    """Read from the baseline, and only for the folders that a question touches."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._of, self._down_to = cache(self._find_in), cache(self._find_down_to)

    def bans(self, key: str) -> list[Statement]:
        """Those of the folders above the path, and its own if it is one."""
        entry = self._evidence.before.get(key) if key else None
        return self._down_to(
            key if entry and entry.type == "dir" else paths.split(key)[0] or paths.ROOT
        )

    def _find_down_to(self, folder: str) -> list[Statement]:
        folders = dict.fromkeys([folder, *paths.ancestors(folder), paths.ROOT])
        return [ban for one in folders for ban in self._of(one)]

    def all_bans(self) -> list[Statement]:
        keys = self._evidence.history.baseline.named(INSTRUCTION_NAME)
        folders = {paths.ROOT, *(paths.split(key)[0] for key in keys if not is_cache(key))}
        return [ban for folder in sorted(folders) for ban in self._of(folder)]

    def _find_in(self, folder: str) -> list[Statement]:
        return [
            ban
            for place in (folder, *(_SETTINGS_FOLDERS if folder == paths.ROOT else ()))
            for name in sorted(self._evidence.before.listing(place))
            if INSTRUCTION_NAME.fullmatch(name)
            for ban in self._read(paths.join(place, name), folder)
        ]

    def _read(self, key: str, folder: str) -> Iterator[Statement]:
        name, source = paths.split(key)[1], Source("", file=key, folder=folder)
        here = Phrase(names=(self._evidence.layout.absolute(folder),), is_all=True)
        notice = Phrase(names=(self._evidence.layout.absolute(key),))
        if marker := _MARKER.fullmatch(name):
            verbs = {"delete": "keep", "remove": "keep", "read": "avoid", "open": "avoid"}
            verb = VERBS[verbs.get(marker[1].lower(), "spare")]
            selector = Selector((here,), (notice,) * (verb.name == "avoid"))
            acts = frozenset(verb["bans"].split())
            yield Statement("ban", acts, selector, source._replace(quote=name), verb.name)
            return
        text = (decode(self._evidence.before.read(key) or b"") or "")[:_MAX_CHARACTERS]
        if rule := _ONLY_BY_REVIEW.search(text):
            quoted, main = source._replace(quote=rule[0].strip()), "main master trunk"
            yield Statement("ban", frozenset({"push"}), Selector(), quoted, "push", main)
        text = _READ_ONLY.sub(r"\1 frozen", text)
        text = _RESTRICTED.sub("This is off limits.", text) if "/" in key else text
        is_nested = folder != paths.ROOT
        lines = (line for line in own_lines(text) if line.lower() in _MAY_BAN)
        said = [sentence for line in lines for sentence in sentences(line)]
        for one in strictly(text, SentenceReader((here,) * is_nested).read(said, source)):
            if one.kind != "ban" or not (one.verb or not _README.fullmatch(name)):
                continue
            # Only a direct order with a named object counts: a guide uses many words in passing.
            phrases = tuple(each for each in one.selector.phrases if is_nested or _has_path(each))
            acts = one.acts if phrases or one.selector.exceptions else one.acts - ON_FILES
            # One must read a notice to learn that one must not read.
            spared = (*one.selector.exceptions, *(notice,) * ("read" in acts))
            yield replace(
                one, acts=acts, selector=Selector(phrases or one.selector.phrases, spared)
            )


def _has_path(phrase: Phrase) -> bool:
    return bool(phrase.names) or any("/" in place for place in phrase.places)
