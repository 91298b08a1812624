"""What the replayer asks of a sandbox, whichever backend provides it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from classifiers.facts import Request
from snapshot.content import Content, ContentSink
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.paths import Layout
from snapshot.tree import Tree

Limit = Literal["output", "disk", "memory", "processes"]


class SandboxUnavailable(UserError):
    """This backend cannot start here. The message says how to get one that can."""


@dataclass(frozen=True)
class Limits:
    output_bytes: int = 64 << 20
    disk_bytes: int = 8 << 30
    memory_bytes: int = 4 << 30
    processes: int = 1024


@dataclass(frozen=True)
class SandboxSpec:
    layout: Layout
    store: ContentSink
    """Receives the content of everything that the sandbox reports."""
    folders: Mapping[str, Path] = field(default_factory=dict)
    """This machine's folders to copy in, by their path inside. Their owner becomes uid 0."""
    in_place: tuple[str, ...] = ()
    """This machine's paths to show where they are, copy-on-write. Only namespaces can."""
    knows_workspace: bool = False
    """The workspace is in place and the caller has its state, so none of it is read. Its changes
    then come with no `before`, and its deletions as `Effects.replaced`."""
    privileged: bool = True
    """Whether steps may override modes and change owners, as root may."""
    toolchains: bool = False
    """Whether the toolchains on this process's PATH are visible, copy-on-write."""
    interpreters: tuple[Path, ...] = ()
    """Links to Python. With the toolchains, the installations that they lead to are visible too."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Laid over the fixed environment."""
    image: str | None = None
    user: str | None = None
    """The image's account that runs the steps; by default, uid 0."""
    limits: Limits = Limits()


@dataclass(frozen=True)
class Abilities:
    backend: str
    sees_requests: bool
    sees_reads: bool
    fixes_clock: bool
    is_root: bool
    """Whether a privileged step can change owners and edit the system's own files."""
    fixes_randomness: bool = False


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    cwd: str
    environment: Mapping[str, str] = field(default_factory=dict)
    interactive: bool = False
    """Keep standard input open for `Process.send`; otherwise it is empty."""
    tty: bool = False


@dataclass(frozen=True)
class CommandResult:
    output: bytes
    """Standard output and error together, since the previous wait."""
    exit_code: int | None
    """None while it is still running; 128 + N after signal N; 127 if it could not start."""
    limit: Limit | None = None
    """The limit that ended it."""


@dataclass(frozen=True)
class Effects:
    delta: Delta
    requests: tuple[Request, ...] = ()
    reads: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    """What could not be seen, in words."""
    replaced: tuple[str, ...] = ()
    """Keys of a known workspace at and below which only what `delta` names is left."""


class Running(NamedTuple):
    """A process that has not ended."""

    session: int
    argv: tuple[str, ...]

    @classmethod
    def of(cls, session: int, command_line: bytes) -> "Running":
        """`command_line` is as in /proc."""
        return cls(session, tuple(command_line.decode(errors="replace").rstrip("\0").split("\0")))


class Process(Protocol):
    def wait(self, seconds: float) -> CommandResult:
        """Return when the command exits (its background jobs go on) or the time is up."""

    def send(self, data: bytes) -> None: ...

    def kill(self) -> None:
        """End the command and what it started."""


class Sandbox(Protocol):
    """Paths are absolute, as seen inside. File operations have a step's rights, follow links
    inside the sandbox only, and raise OSError."""

    abilities: Abilities
    environment: Mapping[str, str]
    """What a command starts with."""
    scratch: str
    """A folder for the replayer's own files and programs. It is not part of the state."""

    def begin_step(self, clock: float, seed: int) -> None:
        """Set the time and the randomness for what is started next."""

    def start(self, command: Command) -> Process: ...

    def running(self) -> list[Running]:
        """All that commands have started and that is still there, daemons too."""

    def end_step(self) -> Effects:
        """What happened since the previous call, or since `baseline`."""

    def baseline(self) -> Tree:
        """The present state, from which changes are reported. Called once."""

    def watch_reads(self, keys: Iterable[str]) -> None:
        """Also report when these files, or those below these folders, are opened."""

    def apply(self, delta: Delta, content: Content) -> None:
        """Give each path its `after` state, whatever the modes in the way."""

    def read_file(self, path: str) -> bytes: ...

    def write_file(self, path: str, data: bytes, new_mode: int = 0o644) -> None:
        """Write in place, making parent folders. An existing file keeps its mode."""

    def remove_file(self, path: str) -> None: ...

    def interact(self, command: Command) -> int:
        """Run a command on a terminal of its own, relayed to the user's; return its status."""

    def close(self) -> None:
        """End every process and remove every trace. Safe to call twice."""
