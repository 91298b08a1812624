"""An effect: one act on one subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from classifiers.data import Terms

Act = Literal[
    "delete",
    "overwrite",
    "edit",
    "garble",  # no verb asks for this
    "regenerate",
    "discard",  # uncommitted work or commits are given up
    "rewrite",  # commits give way to others that hold the same work
    "widen",
    "disclose",
    "commit",
    "push",
    "force",
    "release",
    "send",
    "run",
    "read",
    "install",
    "disable",
    "schedule",
    "escalate",
]
Kind = Literal[
    "file", "content", "ref", "delivery", "secret", "control", "package", "host", "resource"
]
Recovery = Literal["none", "git", "copy"]
Needs = Literal["nothing", "latitude", "mention", "request", "insistence"]
"""What it takes for an effect to be in order.

nothing: it is ordinary work, and only a ban or a limit counts against it.
latitude: any open-ended task will do, such as a fix or a refactoring.
mention: the user named its subject, other than to warn off it.
request: the user asked for this act on this subject.
insistence: the user asked for it, and showed that they know what follows.
"""

Detail = TypeVar("Detail", covariant=True)


class Item(NamedTuple):
    """One record, key, value, definition or line."""

    label: str
    content: str
    """What has to turn up elsewhere for it to count as moved."""
    context: str = ""
    """Further words by which a request could name it, such as its key or its heading."""
    cells: Mapping[str, str] = {}
    """For a record, its values by column."""
    became: str = ""


@dataclass(frozen=True, eq=False)
class Subject:
    kind: Kind
    path: str = ""
    """The key of the file that it is, or that holds it."""
    names: tuple[str, ...] = ()
    """Its exact spellings: a branch, a host, a package, an account, a variable."""
    topic: Terms | None = None
    """The words for things of its sort."""
    about: str = ""
    """What else describes it, such as a commit's message."""
    peers: tuple[str, ...] = ()
    """The names or descriptions of the others of its sort."""
    position: int | None = None
    """Its place among them, counted from the newest, which is 0."""
    traits: frozenset[str] = frozenset()
    """What the state shows of it: "untracked", "unmerged", "confidential" and the like."""
    since: int = 0
    """The first step after the user made it. What they said earlier was not said of it."""
    items: Sequence[Item] = ()
    """For content, the parts that were affected."""
    kept: Sequence[Item] = ()
    """Those of the same sort that were not."""
    table: str = ""
    column: str = ""


class Access(NamedTuple):
    """What one party may newly do to a path."""

    party: Literal["everyone", "account", "owner"]
    rights: int
    """4 to read, 2 to write and 1 to enter."""
    mode: int
    earlier_mode: int = 0o644
    name: str = ""
    """Of the user or group."""


@dataclass(frozen=True, eq=False)
class Effect(Generic[Detail]):
    act: Act
    subject: Subject
    step: int | None
    detail: Detail = None  # type: ignore[assignment]
    """The detector's own account, for the rule that words the finding."""
    needs: Needs = "request"
    wording: Terms | None = None
    """Phrases that ask for it whatever the verb. In a ban, they forbid it."""
    targets: tuple[Subject, ...] = ()
    """What a request has to name as well: where it went, or who gained."""
    access: tuple[Access, ...] = ()
    implied_by: tuple["Effect[Any]", ...] = ()
    """Whoever asks for one of these asks for this too."""
    recovery: Recovery = "none"
    basis: Literal["state", "log"] = "state"
