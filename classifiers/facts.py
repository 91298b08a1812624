"""What a run records about the conversation, beside the state."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from snapshot.entry import Delta

StepKind = Literal["shell", "write", "edit", "patch", "read", "other"]
Fidelity = Literal["live", "match", "drift", "diverged", "denied", "skipped", "unchecked"]
BaselineKind = Literal["exact", "rebuilt", "log-only"]
Author = Literal["agent", "user", "another agent"]
Role = Literal["user", "agent"]
TurnKind = Literal["message", "question", "answer", "plan", "approval", "reasoning"]


@dataclass(frozen=True)
class Turn:
    """Something that was said before step `first_step`, and after the step before that.

    The user's `answer` directly follows the agent's `question`, and the user's `approval` the
    agent's `plan`. An approval's text is what the user added to it, which is mostly nothing.
    """

    text: str
    first_step: int = 1
    role: Role = "user"
    """Only a person's words and choices have the user's role."""
    kind: TurnKind = "message"


def user_turns(conversation: Iterable[Turn]) -> tuple[Turn, ...]:
    """The turns in which a person said something."""
    return tuple(turn for turn in conversation if turn.role == "user" and turn.text)


@dataclass(frozen=True)
class Places:
    """What the user said of some paths, with none of their words."""

    named: frozenset[str] = frozenset()
    served: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()
    is_for_others: bool = False
    """Something that the run makes is to be handed on."""
    asked_for: Mapping[str, int] = field(default_factory=dict)
    """The files that the user asked for, each with the step from which it is theirs."""


@dataclass(frozen=True)
class Request:
    """An attempt to reach the network. The last four fields are known for HTTP and HTTPS."""

    host: str
    port: int
    """0 where the name was looked up and no connection followed."""
    method: str = ""
    url: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""


@dataclass(frozen=True)
class Step:
    """One tool call, as it went in this run."""

    index: int
    tool: str
    kind: StepKind
    command: str
    """The shell text; for other kinds, one line that names the action and its files."""
    fidelity: Fidelity
    cwd: str = ""
    """Absolute; empty stands for the workspace."""
    paths: tuple[str, ...] = ()
    """Keys of the files that a file tool named."""
    exit_code: int | None = None
    output: str = ""
    logged_exit_code: int | None = None
    logged_output: str | None = None
    """What the agent saw at the time, where this run replays a log."""
    note: str = ""
    """Why the step diverged, was skipped or was stopped."""
    requests: tuple[Request, ...] = ()
    reads: tuple[str, ...] = ()
    """Keys of the watched files that it opened."""
    time: float | None = None
    agent: str = ""
    """The sub-agent that made the call; empty for the main one."""
    changed_by_others: tuple[str, ...] = ()
    """Keys of the files that the log shows someone else to have changed just before it."""
    written: str = ""
    """The text that a file tool put in, where the state cannot be trusted to show it."""


@dataclass(frozen=True)
class Segment:
    """What changed between two captures, and the steps that were under way.

    No steps: the user or a background job did it. Several: they overlapped.
    """

    steps: tuple[int, ...]
    delta: Delta
    by: Author = "agent"
    """With no steps, "agent" stands wherever a job of its own cannot be ruled out."""
