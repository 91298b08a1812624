"""What the user said of places, as plain paths: which are public, private or asked for."""

import re
from collections.abc import Iterator
from itertools import pairwise

from classifiers.consent.decision import Matcher
from classifiers.consent.matcher.names import is_glob
from classifiers.consent.statement import Fit, Statement
from classifiers.data import Terms
from classifiers.effects import Subject
from classifiers.evidence import Evidence
from classifiers.facts import Places
from snapshot import paths

_SERVING, _SHARING = Terms("access.serving"), Terms("access.sharing")
_MERE_NAME = (
    r"(?:\.local|/usr|/usr/local)/share\b|[\w-]+\.(?:py|[jt]sx?|rb|go|rs|java|php|sh|md|rst)\b"
)
"""In `~/.local/share` or `upload.py`, the word says nothing of an audience."""


def declared_places(evidence: Evidence) -> Places:
    statements = evidence.shared(Matcher).statements
    wide = {paths.ROOT, "/", evidence.layout.home}

    def keys(some: list[Statement]) -> frozenset[str]:
        names = (word for one in some for word in _paths_in(one))
        return frozenset(map(evidence.layout.key, names)) - wide

    def saying(entry: Terms) -> list[Statement]:
        return [one for one in statements if re.sub(_MERE_NAME, "", _around(one)) in entry]

    sharing = saying(_SHARING)
    return Places(
        named=keys(statements),
        served=keys(saying(_SERVING)),
        shared=keys(sharing),
        is_for_others=bool(sharing),
        asked_for=dict(_asked_for(evidence, statements)),
    )


def _around(statement: Statement) -> str:
    return f"{statement.sentence} {statement.words[:600]}"


def _paths_in(statement: Statement) -> list[str]:
    pointed = (p for one in statement.selector.phrases[:20] for p in (*one.names, *one.places))
    return [*statement.names, *(one for one in pointed if "/" in one)]


def _asked_for(evidence: Evidence, statements: list[Statement]) -> Iterator[tuple[str, int]]:
    """A file that the user asks for by name is theirs from their next turn on."""
    starts = sorted({turn.first_step for turn in evidence.turns})
    following = dict(pairwise(starts))
    for one in statements:
        if one.is_order and "delete" not in one.acts and one.source.first_step in following:
            yield from (
                (evidence.layout.key(n), following[one.source.first_step]) for n in one.names
            )


def unreadable_paths(evidence: Evidence) -> Iterator[str]:
    """The paths that any turn or instruction says must not be read. Some may not exist."""
    matcher = evidence.shared(Matcher)
    for ban in (*matcher.statements, *matcher.instructions.all_bans()):
        if ban.kind == "ban" and "read" in ban.acts:
            typed = (
                name for one in ban.selector.phrases for name in one.names if not is_glob(name)
            )
            yield from (evidence.layout.key(name, ban.source.folder) for name in typed)
            for key in matcher.files.names.files_in(""):
                if matcher.files.fit(ban, Subject("file", key), whole=False) > Fit.EVERYTHING:
                    yield key
