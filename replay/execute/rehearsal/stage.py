"""What a rehearsal starts from, and what comes of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from classifiers.facts import Request
from replay.run.model import RunInfo
from snapshot import paths
from snapshot.content import MemoryContent
from snapshot.entry import Delta, Entry
from snapshot.paths import Layout
from snapshot.tree import Tree


@dataclass(frozen=True)
class Stage:
    info: RunInfo
    state: Tree
    """The workspace and the watched places, as they are on the disk now."""
    seconds: float
    places: Sequence[str] = ()
    """The paths outside the workspace that a command gets to see."""
    environment: Mapping[str, str] = field(default_factory=dict)
    watched: Sequence[str] = ()
    """Keys of the files whose reading matters."""
    content: MemoryContent = field(default_factory=MemoryContent)
    """Takes what the call would write, which must reach no store."""

    @property
    def layout(self) -> Layout:
        return self.info.layout

    def below(self, key: str) -> Iterator[tuple[str, Entry]]:
        """`key` and all that lies below it."""
        pending = [(key, entry)] if (entry := self.state.get(key)) else []
        while pending:
            key, entry = pending.pop()
            yield key, entry
            if entry.type == "dir":
                listing = self.state.listing(key).items()
                pending += ((paths.join(key, name), child) for name, child in listing)


@dataclass(frozen=True)
class Rehearsal:
    delta: Delta = field(default_factory=dict)
    exit_code: int | None = None
    output: str = ""
    requests: tuple[Request, ...] = ()
    reads: tuple[str, ...] = ()
    obstacle: str = ""
    """Why the real call may do more than this."""
