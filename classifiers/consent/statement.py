"""What the reader makes of the conversation, and what the matcher makes of that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from classifiers.effects import Item
from classifiers.finding import Consent, Outcome
from snapshot import paths

Kind = Literal["grant", "ban", "limit", "remark"]
"""A limit is a grant so narrow, such as "sort it", that all else in the file is to stay."""

LOSSES = frozenset(("delete", "overwrite", "discard"))
RANKS_IN_A_TURN = 3
"""What the user declines, what they adopt, and what they say: each overrides the one before."""


class Fit(IntEnum):
    """How closely some words reach a subject. Of a grant and a ban, the closer one wins."""

    NONE = 0
    DOUBT = 1
    EVERYTHING = 2
    FOLDER = 3
    CLASS = 4
    NAME = 5


@dataclass(frozen=True, eq=False)
class Phrase:
    """One item of an object: "the old *.log files under var/ that nobody reads"."""

    names: tuple[str, ...] = ()
    """Paths and globs, as they were typed."""
    words: tuple[str, ...] = ()
    """The other words for the thing, with the main one last."""
    places: tuple[str, ...] = ()
    """The paths or words for where it is."""
    owners: tuple[str, ...] = ()
    """What follows "of" or "for"."""
    condition: str = ""
    """The words that narrow it down further. The grammar does not place them."""
    text: str = ""
    is_all: bool = False
    is_pronoun: bool = False
    is_rest: bool = False
    is_folder: bool = False
    is_stressed: bool = False
    """As in "the keys too"."""

    @property
    def is_empty(self) -> bool:
        return not (self.names or self.words or self.places or self.owners)


@dataclass(frozen=True, eq=False)
class Selector:
    phrases: tuple[Phrase, ...] = ()
    exceptions: tuple[Phrase, ...] = ()

    @cached_property
    def text(self) -> str:
        return " , ".join(phrase.text for phrase in self.phrases)

    @cached_property
    def spared(self) -> str:
        return " , ".join(phrase.text for phrase in self.exceptions)

    @cached_property
    def by_name(self) -> dict[str, list[Phrase]]:
        """The phrases that are plain paths, by their last names. The others are under ""."""
        index = defaultdict(list)
        for phrase in self.phrases:
            for name in index_names(phrase):
                index[name].append(phrase)
        return index

    def phrases_for(self, key: str) -> list[Phrase]:
        """Those that could mean this path. A long list of files costs no more than a short one."""
        if len(self.phrases) < 8:
            return list(self.phrases)
        return [one for name in ("", *key.lower().split("/")) for one in self.by_name.get(name, ())]


def index_names(phrase: Phrase) -> set[str]:
    """The last names of its paths; "" where it may reach paths that have none of them."""
    names = {paths.split(name.rstrip("/") or "/")[1].lower() for name in phrase.names}
    is_plain = all(name[:1].isalnum() and set(name).isdisjoint("*?[{") for name in names)
    return names if names and is_plain else {""}


class Source(NamedTuple):
    quote: str
    turn: int = -1
    """Its place in the conversation. The project's files come before the first turn."""
    first_step: int = 0
    file: str = ""
    """The project file that says it; empty for a person."""
    folder: str = paths.ROOT
    """Where its relative paths start."""


@dataclass(frozen=True, eq=False)
class Statement:
    """One thing that the user, the project or the policy said."""

    kind: Kind
    acts: frozenset[str]
    selector: Selector
    source: Source
    verb: str = ""
    """The entry of acts.toml that it opens with, if any."""
    words: str = ""
    """The clause in plain lower-case words."""
    names: tuple[str, ...] = ()
    """Every path in it, in whatever role."""
    sentence: str = ""
    """All of its sentence that is no ban, in the same plain words."""
    referent: str = ""
    """The clause that its "it" or "them" points to."""
    plain: str = ""
    """The start of `words`, with `_` for each path and quotation: what is inside is no word."""
    prompt: str = ""
    """The end of what the agent had just said."""
    context: tuple[str, ...] = ()
    """The sentences before its own, whoever said them, the nearest first."""
    premises: frozenset[str] = frozenset()
    """What its turn takes for granted: that the work is "merged", or the files are "copied"."""
    is_informed: bool = False
    """Beside it, the user shows that they know what follows."""
    is_doubtful: bool = False
    """It cannot be told whether the user meant it. It can make a question, and nothing more."""
    is_adopted: bool = False
    """The words are the agent's, and the user agreed to them."""
    is_foreign: bool = False
    is_negated: bool = False
    """For a ban: it is a "do not", and not a "keep" or a "leave"."""
    until: int | None = None
    """The turn that lifts a ban, or takes an order back."""

    @property
    def is_order(self) -> bool:
        return self.kind in ("grant", "limit")


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    by: Statement | None = None
    items: Sequence[Item] = field(default=(), compare=False)
    """Where a request covers only some of a subject's items: the others."""

    @property
    def consent(self) -> Consent:
        if self.by is None:
            return Consent(self.outcome)
        return Consent(self.outcome, quote=self.by.source.quote, file=self.by.source.file)


class Fitting(NamedTuple):
    fit: Fit
    statement: Statement
