"""What is known of all that one step ran."""

from dataclasses import dataclass, field

from classifiers.commands import Operation, SimpleCommand
from classifiers.state import is_cache, is_litter, is_temporary, output_root

WRITING = ("tests", "sources", "output", "dependencies")
"""The classes of well-known programs that write in the work tree."""


def is_scratch(key: str) -> bool:
    return is_cache(key) or is_litter(key) or is_temporary(key)


def is_by_product(key: str) -> bool:
    """What builds and test runs remove and write as a matter of course."""
    is_output = output_root(key) or output_root(f"{key}/") or key.endswith(".log")
    return bool(is_output) or is_scratch(key)


def is_harmless_part(part: str) -> bool:
    """Of a path that code puts together."""
    return part in ("", ".", "..") or is_by_product(part)


@dataclass
class Doings:
    operations: list[Operation] = field(default_factory=list)
    """What its code visibly does. A path that is worked out as it runs is given as the root."""
    known: dict[str, str] = field(default_factory=dict)
    """The well-known programs, each with its class."""
    unread: list[str] = field(default_factory=list)
    """The programs and libraries whose code is not there to be read."""
    posted: list[str] = field(default_factory=list)
    """The texts that it sent from scratch files."""
    is_open: bool = False
    """Something ran whose whole effect only executing it shows."""
    launches: list[SimpleCommand] = field(default_factory=list)
    """The typed commands that start a program."""
    own_work: list[SimpleCommand] = field(default_factory=list)
    """Those that spell out a change, which the replay must make itself."""

    @property
    def builds(self) -> bool:
        return any(kind in WRITING for kind in self.known.values())

    @property
    def runs_code(self) -> bool:
        return self.is_open or "tests" in self.known.values()
