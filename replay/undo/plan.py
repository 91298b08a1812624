"""The wanted state of each path, or the reason why it cannot be had."""

from dataclasses import dataclass, field, replace
from typing import Literal

from snapshot.entry import Delta, Entry, Transition
from snapshot.tree import Tree

Action = Literal["restore", "remove", "reset access", "leave"]
Quality = Literal["exact", "merged", "partial", "unrecoverable"]
Method = Literal["replace", "in place", "sqlite", "server"]
CHANGED_SINCE = "it has changed since"


class Obstacle(Exception):
    """The message says why a path cannot go back."""

    def __init__(self, note: str = "", quality: Quality | None = None, source: str = "") -> None:
        super().__init__(note)
        self.quality, self.source = quality, source

    def item(self, key: str) -> "UndoItem":
        return UndoItem(key, "leave", quality=self.quality, source=self.source, note=str(self))


@dataclass(frozen=True)
class UndoItem:
    path: str
    action: Action
    now: Entry | None = None
    wanted: Entry | None = None
    quality: Quality | None = None
    source: str = ""
    note: str = ""
    """Why it is left or falls short, or what a file of git's stands for."""
    falls_short: bool = False
    """It is written, but not all that was asked for comes back."""
    method: Method = "replace"
    twin: str | None = None
    """The file that it was a hard link to, and is to be again."""
    reverses: str = ""
    """Names the changes that a merge takes out, so that they are not taken out twice."""

    @property
    def is_whole(self) -> bool:
        return self.action != "leave" and not self.falls_short


def delta_of(items: list[UndoItem]) -> Delta:
    return {item.path: Transition(item.now, item.wanted) for item in items}


@dataclass
class UndoPlan:
    items: dict[str, UndoItem] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    """What the selection takes in, and no path stands for."""
    seen: Tree = field(default_factory=Tree)
    """What was looked at. It becomes the baseline of the record."""

    @property
    def writes(self) -> list[UndoItem]:
        return [item for _, item in sorted(self.items.items()) if item.action != "leave"]

    @property
    def left(self) -> list[UndoItem]:
        return [item for _, item in sorted(self.items.items()) if item.action == "leave"]

    @property
    def not_back(self) -> set[str]:
        return {key for key, item in self.items.items() if not item.is_whole}

    @property
    def is_whole(self) -> bool:
        return not self.unknown and not self.not_back

    def leave(self, key: str, why: str) -> None:
        self.items[key] = replace(self.items[key], action="leave", note=why)
