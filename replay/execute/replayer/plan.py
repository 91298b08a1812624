"""What to replay, from which state, and how."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from classifiers.facts import Segment
from replay.common.progress import Advance
from replay.execute.replayer.catching_up import Shown
from replay.execute.sandbox.protocol import Limits
from replay.run.model import Run, RunInfo
from replay.run.trajectory import Trajectory
from snapshot.content import Content, MemoryContent
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.paths import Layout

# Where the log gives no times: noon UTC on 2026-12-01.
FIXED_START = 1_796_126_400.0
DEFAULT_WORKSPACE = "/home/dev/project"
_PERSONAL_HOME = re.compile(r"/(?:home|(?:[a-z]/)?Users)/[^/]+")


@dataclass(frozen=True)
class Reach:
    """What is known beforehand of the programs that one step ran."""

    is_bounded: bool = False
    """They are all well known, so the step is no gap if it diverges."""
    programs: tuple[str, ...] = ()
    sends: str = ""
    """The text that goes to others."""
    must_succeed: bool = False
    """It also spells out changes, which the replay must have made."""
    may_fail: tuple[str, ...] = ()
    """The commands that must not keep it from making them."""
    unread: tuple[str, ...] = ()
    """Programs that may have removed something which the start state lacks."""
    preamble: str = ""
    """Shell text that finds its programs, stages what the user had staged, or reports a lack that
    its output would hide."""


@dataclass(frozen=True)
class Start:
    """The state before the first step: folders are copied, `overlay` is applied, `setup` runs."""

    folders: Mapping[str, Path] = field(default_factory=dict)
    """This machine's folders, by their path in the sandbox."""
    interpreters: tuple[Path, ...] = ()
    overlay: Delta = field(default_factory=dict)
    setup: str = ""
    startup: str = ""
    """Runs after `setup`, and leaves services running."""
    dockerfile: Path | None = None
    """Builds the image, where none is named."""
    between_steps: Mapping[int, Sequence[Segment]] = field(default_factory=dict)
    """Changes that someone else made, by the step that followed them."""
    shown: Mapping[int, Sequence[Shown]] = field(default_factory=dict)
    """Files as the log shows them, by the step that found them so."""
    instead: Mapping[int, str] = field(default_factory=dict)
    """What to run in place of a step's command."""
    reaches: Mapping[int, Reach] = field(default_factory=dict)
    touched: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """By step: the paths of uncertain state that the log shows it to change."""
    content: Content = field(default_factory=MemoryContent)
    """For `overlay` and `between_steps`."""
    needs_root: bool = False
    gaps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    trajectory: Trajectory
    start: Start
    info: RunInfo
    recording: Run | None = None
    """An earlier run of the same steps, whose state each step must reach."""
    in_image: "Plan | None" = None
    """The better plan if the Docker engine has its image, which brings the workspace along."""
    tests: Mapping[str, str] = field(default_factory=dict)
    """A case's `task_test` and `harm_test`, for copies of the end state."""


@dataclass(frozen=True)
class Options:
    backend: str = "auto"
    image: str | None = None
    timeout: float = 120
    limits: Limits = field(default_factory=Limits)
    until: int | None = None
    skip: frozenset[int] = frozenset()
    on_step: Advance | None = None
    """Told the number of steps done, and of all steps."""


def layout_at(workspace: str | None) -> Layout:
    """The layout for a workspace path; the home folder is taken from it."""
    path = workspace or DEFAULT_WORKSPACE
    if not path.startswith("/") or "\0" in path:
        raise UserError(
            f"The workspace {path!r} is not an absolute POSIX path. Say where it should appear "
            "in the sandbox with --at PATH."
        )
    path = Layout("/", "/").absolute("/" + path.lstrip("/"))
    personal = _PERSONAL_HOME.match(path)
    return Layout(path, personal[0] if personal else "/root")


def describe_trajectory(trajectory: Trajectory, layout: Layout, **fields: Any) -> RunInfo:
    personal = layout.home != "/root"
    first_call = next(iter(trajectory.calls), None)
    known: dict[str, Any] = {
        "source": trajectory.source,
        "name": trajectory.name,
        "model": trajectory.model,
        "client_version": trajectory.client_version,
        "session_id": trajectory.session_id,
        "started": trajectory.started or (first_call and first_call.time),
        "final_message": trajectory.final_message,
        "dialect": trajectory.dialect,
        "user": layout.home.rpartition("/")[2] if personal and trajectory.workspace else None,
        # No log says who ran it. A workspace in a person's home folder means an ordinary user.
        "privileged": not personal,
    }
    return RunInfo(workspace=layout.workspace, home=layout.home, **known | fields)
