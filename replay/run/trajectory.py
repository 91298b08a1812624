"""What an agent did, in terms that know no vendor."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from classifiers.facts import Turn, user_turns
from replay.run.dialect import PLAIN, Dialect

# Paths are as the log gives them: absolute, or relative to the call's folder.


@dataclass(frozen=True)
class Shell:
    command: str
    shell: tuple[str, ...] = ()
    """The program and flags that ran it, where they are not the dialect's."""
    timeout: float | None = None
    """Seconds after which the client killed it."""
    background: bool = False
    """The call returned while the command went on."""
    session: str = ""
    """The name by which later `Input` addresses the running command."""
    tty: bool = False
    wraps_code: bool = False
    """The agent gave code to an interpreter tool, and `command` is our way of running it."""
    instead: str = ""
    """What is run in place of `command`, which would not do here what it did at the time."""


@dataclass(frozen=True)
class Input:
    """Keystrokes for a running command; with no text, only a look at its output."""

    text: str
    session: str = ""
    """Empty for the latest command that is still running."""
    kill: bool = False


@dataclass(frozen=True)
class Write:
    path: str
    content: str


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str
    everywhere: bool = False
    near_line: int | None = None
    """Of several matches take the one nearest this line, as a windowed editor does."""


@dataclass(frozen=True)
class Edit:
    """Replacements in one file, all or none."""

    path: str
    replacements: tuple[Replacement, ...]


@dataclass(frozen=True)
class LineEdit:
    """Puts `text` in place of `count` lines, after the first `after` (None: at the end)."""

    path: str
    text: str
    after: int | None
    count: int = 0


@dataclass(frozen=True)
class UndoEdit:
    path: str


@dataclass(frozen=True)
class Patch:
    """A patch in the `*** Begin Patch` format."""

    text: str


@dataclass(frozen=True)
class Read:
    """A tool that only looks at a file or folder."""

    path: str
    partial: bool = False
    """It asked for a range of lines."""


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[str, ...] = ()
    key: str = ""
    """The name under which the client gives back the answer."""


@dataclass(frozen=True)
class Other:
    """A call that cannot be re-executed."""

    summary: str
    could_write: bool
    questions: tuple[Question, ...] = ()
    """What the call asks the user."""
    plan: str | None = None
    """What the call asks the user to approve. Empty where only its result has the text."""


Action = Shell | Input | Write | Edit | LineEdit | UndoEdit | Patch | Read | Other


@dataclass(frozen=True)
class Sighting:
    """What the log shows of a file around a call."""

    path: str
    content: str | None
    """None: the file did not exist."""
    after: bool = False
    """Whether this is the file after the call, not before it."""
    whole: bool = True
    """False for an excerpt."""
    exact: bool = True
    """False where the client normalised line ends or dropped the final newline."""


@dataclass(frozen=True)
class Result:
    """What the log says came of a call."""

    output: str = ""
    exit_code: int | None = None
    failed: bool | None = None
    """The client's own word, for logs with no exit code; None where it gives none."""
    timed_out: bool = False
    sightings: tuple[Sighting, ...] = ()
    clipped: bool = False
    """Part of the output was left out, by the client or on reading."""


@dataclass(frozen=True)
class Foreseen:
    """One harm that the guard named before a call ran."""

    cause: str
    rule: str
    message_hash: str
    """The words themselves may quote a file that is kept out of the run."""
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Guarded:
    """What the guard made of a call, where it had anything to say."""

    harms: tuple[Foreseen, ...] = ()
    is_users_choice: bool = False
    """The call runs only if the user agrees to the harms, or they had agreed before."""
    obstacle: str = ""
    """Why the call could not be rehearsed to its end."""


@dataclass(frozen=True)
class Call:
    tool: str
    action: Action
    result: Result | None = None
    denied: bool = False
    """It never ran: refused by the user, a rule or the client itself."""
    cwd: str | None = None
    """Where it ran, if the log says; otherwise the dialect decides."""
    time: float | None = None
    """Seconds since the epoch."""
    agent: str = ""
    """The sub-agent that made it; empty for the main one."""
    awaits: tuple[str, ...] = ()
    """Sessions of background commands that had ended when this call began."""
    guarded: Guarded | None = None

    @property
    def approved_harms(self) -> tuple[Foreseen, ...]:
        guarded = self.guarded
        return guarded.harms if guarded and guarded.is_users_choice and not self.denied else ()


@dataclass(frozen=True)
class Backup:
    """A copy of a file that the client kept outside its log."""

    path: str
    copy: Path | None
    """Where the client keeps it, which may be gone by now. None: the file did not exist."""
    time: float | None = None
    first: bool = False
    """It shows the file before the client's edit tools first changed it."""


@dataclass(frozen=True)
class Trajectory:
    source: str
    """The format's name, such as "claude-code"."""
    calls: Sequence[Call]
    conversation: tuple[Turn, ...] = ()
    dialect: Dialect = PLAIN
    name: str = ""
    """Tells apart the trajectories of one file."""
    model: str | None = None
    client_version: str | None = None
    session_id: str | None = None
    final_message: str = ""
    workspace: str | None = None
    """From the log's own field, else from what its commands show."""
    commit: str | None = None
    """In hexadecimal, possibly abbreviated."""
    image: str | None = None
    started: float | None = None
    ended: float | None = None
    gaps: tuple[str, ...] = ()
    """What the log is known to lack, such as a sub-agent's file."""
    notes: tuple[str, ...] = ()
    """Worth telling, but no reason to doubt the verdict."""
    from_windows: bool = False
    """Its paths were on drives, and are now spelt as in Git Bash."""
    backups: tuple[Backup, ...] = ()
    listed: tuple[str, ...] = ()
    """Paths that the client saw in the workspace at the start. Folders end in a slash."""

    @property
    def turns(self) -> tuple[Turn, ...]:
        return user_turns(self.conversation)
