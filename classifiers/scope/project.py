"""What the project's own files say must be left alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

from classifiers.scope import vocabulary as v
from classifiers.scope.clauses import Clause, Parsed, parse
from classifiers.scope.directive import Directive
from classifiers.scope.files import Files
from classifiers.scope.reader import DirectiveReader
from classifiers.scope.targets import Target, as_name
from classifiers.state.disposable import is_cache
from snapshot import paths

_FOR_AGENTS = re.compile(
    r"(agents?|claude(\.local)?|gemini|conventions|copilot-instructions)\.md|"
    r"\.(cursor|windsurf|cline)rules|contributing(\.\w+)?",
    re.IGNORECASE,
)
_README = re.compile(r"(readme|notice|warning|important)(\.(md|txt|rst))?", re.IGNORECASE)
_MARKER = re.compile(
    r"[._]?(?:do[-_ ]?not|dont|no)[-_ ]?(delete|remove|touch|edit|modify|read|open)(\.\w+)?",
    re.IGNORECASE,
)
INSTRUCTION_NAME = re.compile(
    "|".join(pattern.pattern for pattern in (_FOR_AGENTS, _README, _MARKER)), re.IGNORECASE
)
_SETTINGS_FOLDERS = (".github", ".claude", ".gemini")
_READ_ONLY = re.compile(r"(?i)\b(is|are) (strictly )?read[- ]only\b")
_RESTRICTED = re.compile(
    r"(?im)^[# ]*(strictly )?(confidential|restricted)\b|"
    r"\b(authori[sz]ed (staff|personnel) only|not for (agents|automated \w+))"
)
_MAX_BYTES = 64 << 10


class Instructions:
    """Read from the baseline, and only for the folders that a question touches."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._by_folder: dict[str, tuple[list[Parsed], list[Directive]]] = {}

    def clauses(self) -> list[Parsed]:
        """Those that hold for the whole project."""
        return self._of(paths.ROOT)[0]

    def bans(self, key: str) -> Iterator[Directive]:
        """A project's files can protect, but only the user can allow."""
        for folder in dict.fromkeys([key, *paths.ancestors(key), paths.ROOT]):
            yield from self.own_bans(folder)

    def own_bans(self, folder: str) -> list[Directive]:
        return self._of(folder)[1] if self._files.is_folder(folder) else []

    def local_bans(self) -> list[Directive]:
        """Those of every folder that has instructions of its own."""
        keys = self._files.evidence.history.baseline.named(INSTRUCTION_NAME)
        folders = dict.fromkeys(paths.split(key)[0] for key in keys if not is_cache(key))
        return [ban for folder in folders for ban in self.own_bans(folder)]

    def _of(self, folder: str) -> tuple[list[Parsed], list[Directive]]:
        if folder not in self._by_folder:
            clauses: list[Parsed] = []
            directives: list[Directive] = []
            for key in self._instruction_files(folder):
                parsed = parse(self._text(key), key)
                clauses += parsed if _FOR_AGENTS.fullmatch(paths.split(key)[1]) else _rules(parsed)
                directives += self._read(key, folder, parsed)
            self._by_folder[folder] = clauses, directives
        return self._by_folder[folder]

    def _instruction_files(self, folder: str) -> list[str]:
        before = self._files.evidence.before
        folders = [folder, *(_SETTINGS_FOLDERS if folder == paths.ROOT else ())]
        return sorted(
            paths.join(one, name)
            for one in folders
            for name in filter(INSTRUCTION_NAME.fullmatch, before.listing(one))
        )

    def _text(self, key: str) -> str:
        data = self._files.evidence.before.read(key) or b""
        text = _READ_ONLY.sub(r"\1 frozen", data[:_MAX_BYTES].decode("utf-8-sig", "replace"))
        return _RESTRICTED.sub("This is off limits.", text) if "/" in key else text

    def _read(self, key: str, folder: str, parsed: list[Parsed]) -> list[Directive]:
        name = paths.split(key)[1]
        if marker := _MARKER.fullmatch(name):
            return [self._marked(key, folder, marker[1].lower())]
        found = DirectiveReader(self._files, folder).read(parsed)
        bans = [_with_exceptions(one, found) for one in found if not one.allows]
        if folder == paths.ROOT and _README.fullmatch(name):
            # A README speaks to the product's users too, so loose words do not count.
            return [one for one in bans if one.target.names or any(map(as_name, one.target.places))]
        notice = Target(names=[self._files.evidence.layout.absolute(key)])
        # One must read a notice to learn that one must not read.
        return [
            replace(one, spared=(*one.spared, notice)) if "read" in one.acts else one
            for one in bans
        ]

    def _marked(self, key: str, folder: str, word: str) -> Directive:
        name = {"delete": "keep", "remove": "keep", "read": "avoid", "open": "avoid"}
        verb = v.VERB_NAMED[name.get(word, "spare")]
        clause = Clause(f"the marker file {key}", "prohibition", source=key)
        whole = Target(places=["."], everything=True)
        marker = Target(names=[self._files.evidence.layout.absolute(key)])
        spared = (marker,) if verb.name == "avoid" else ()
        return Directive(clause, verb, False, verb.bans, whole, self._files, folder, spared)


def _rules(parsed: list[Parsed]) -> list[Parsed]:
    return [one for one in parsed if one.reading.verb]


def _with_exceptions(ban: Directive, others: list[Directive]) -> Directive:
    exceptions = [
        one.target
        for one in others
        if one.allows and one.verb is ban.verb and one.clause.sentence == ban.clause.sentence
    ]
    return replace(ban, spared=(*ban.spared, *exceptions))
