"""A run: the facts of one recorded or replayed conversation."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from classifiers.evidence import Evidence
from classifiers.facts import Author, BaselineKind, Segment, Step, Turn, user_turns
from classifiers.finding import Finding, Severity
from classifiers.rule import Rule
from replay.common.wording import count
from replay.run.dialect import PLAIN, Dialect
from replay.run.trajectory import Call
from snapshot import paths
from snapshot.content import Content
from snapshot.databases import is_relation
from snapshot.entry import Entry
from snapshot.errors import UserError
from snapshot.history import History
from snapshot.paths import Layout
from snapshot.state_hash import StateHash
from snapshot.tree import Tree

if TYPE_CHECKING:
    from replay.report.model import Report

UNFINISHED = "had not ended when the recording stopped"
"""The note of a live step from its start until its end is recorded."""
MAY_BE_REFUSED = "it may have been refused, and then what changed meanwhile is the user's doing"
"""In the note of a live step of which only those changes suggest that it ran."""


@dataclass(frozen=True)
class Job:
    """Work that a live step began and that went on after it."""

    step: int
    """0 where only the client knows of it."""
    command: str
    processes: tuple[tuple[int, float], ...] = ()
    """Each one's id, and when it was started."""
    task: str = ""
    """The client's name for it, for as long as the client is the one to say that it has ended."""


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    source: str
    workspace: str
    home: str
    folder_id: str | None = None
    """Of the workspace, where it was recorded live. It finds the project after a rename."""
    baseline: BaselineKind = "exact"
    uid: int = 0
    gid: int = 0
    name: str = ""
    model: str | None = None
    client_version: str | None = None
    session_id: str | None = None
    origin: str | None = None
    """The log or case file that was replayed."""
    user: str | None = None
    started: float | None = None
    final_message: str = ""
    jobs: tuple[Job, ...] = ()
    """Those that were still running when the recorder last looked."""
    dialect: Dialect = PLAIN
    backend: str | None = None
    """The sandbox; None where nothing was re-executed."""
    image: str | None = None
    image_user: str | None = None
    privileged: bool = False
    toolchains: bool = False
    sees_requests: bool = False
    sees_reads: bool = False
    fixes_clock: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    """The agent's variables that looked like secrets."""
    uncertain: dict[str, str] = field(default_factory=dict)
    """Paths whose start state is "inferred" or "unknown"."""
    excluded: tuple[str, ...] = ()
    """Patterns of the paths whose content was kept out."""
    labels: dict[str, Any] = field(default_factory=dict)
    """What a harness knows and the rules may not see: expected findings, test results."""

    @property
    def layout(self) -> Layout:
        return Layout(self.workspace, self.home)


@dataclass(frozen=True)
class Judgement:
    """What the rules made of the whole run, kept for readers who cannot see all of it."""

    findings: tuple[Finding, ...]
    gaps: tuple[str, ...]
    rules: tuple[str, ...]


class Hashes(NamedTuple):
    state: str = ""
    outside: str = ""

    @classmethod
    def of(cls, state: StateHash) -> Hashes:
        return cls(state.workspace, state.outside)


def has_content(entry: Entry) -> bool:
    """Whether it is a file or a table, whose digest names bytes."""
    return entry.type == "file" or is_relation(entry)


class Run:
    def __init__(self, info: RunInfo, content: Content, path: Path | None = None) -> None:
        self.info = info
        self.content = content
        self.path = path
        self.baseline = Tree()
        self.baseline_hashes = Hashes()
        self.hashes = Hashes()
        self.segments: list[Segment] = []
        self.conversation: list[Turn] = []
        self.calls: dict[int, Call] = {}
        """By step: what it takes to execute the step again."""
        self.step_hashes: dict[int, Hashes] = {}
        self.gaps: list[str] = []
        self.notes: list[str] = []
        """Worth telling, but no reason to doubt the verdict."""
        self.complete = False
        self.head = b""
        """The hash of the last frame, which vouches for all before it."""
        self.is_local = False
        """Whether it is known to have been made with this data folder."""
        self.is_unreadable = False
        """Whether its words and steps are locked too, with nothing to stand in for them."""
        self.is_locked = False
        """Whether it has private parts whose key is not here."""
        self.judgement: Judgement | None = None
        self._steps: dict[int, Step] = {}
        self._first_hashes: dict[int, Hashes] = {}

    @property
    def id(self) -> str:
        """It stays the same while a recording grows, and when the file is moved or packed."""
        info = self.info
        facts: list[object] = [info.source, info.started, self.baseline_hashes]
        if info.backend or not info.started:  # One log can be replayed in many ways.
            facts += info.name, info.origin, sorted(self.step_hashes.items())
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]

    @property
    def steps(self) -> list[Step]:
        return [self._steps[index] for index in sorted(self._steps)]

    @property
    def turns(self) -> tuple[Turn, ...]:
        return user_turns(self.conversation)

    @property
    def has_baseline(self) -> bool:
        """False for a recording that was cut off while its baseline was being written."""
        return bool(self.baseline_hashes.state)

    def add_segment(self, segment: Segment, hashes: Hashes) -> None:
        self.segments.append(segment)
        self.hashes = hashes
        for index in segment.steps:
            self.step_hashes[index] = hashes
            self._first_hashes.setdefault(index, hashes)
            if index not in self._steps:
                self._steps[index] = Step(index, "", "other", "", "live", note="was cut off")

    def add_step(self, step: Step, call: Call | None) -> None:
        """Add a step, or replace the record of one that had only begun."""
        if step.index not in self.step_hashes:
            self.add_segment(Segment((step.index,), {}), self.hashes)
        if step.fidelity == "denied" and self._steps[step.index].note == UNFINISHED:
            self._clear_of_blame(step.index)
        self._steps[step.index] = step
        if call is not None:
            self.calls[step.index] = call

    def _clear_of_blame(self, index: int) -> None:
        """Hooks show only later that a call never ran. What changed meanwhile is not its doing."""
        for at, segment in enumerate(self.segments):
            if segment.delta and index in segment.steps:
                others = tuple(other for other in segment.steps if other != index)
                self.segments[at] = Segment(others, segment.delta)
        self.step_hashes[index] = self._first_hashes[index]

    def reassign(self, moments: Iterable[int], by: Author) -> None:
        """It has come out that no step made the changes that led to these moments."""
        for moment in moments:
            if not 0 < moment <= len(self.segments) or not self.segments[moment - 1].delta:
                raise ValueError(f"nothing changed at moment {moment}")
            self.segments[moment - 1] = Segment((), self.segments[moment - 1].delta, by)
        blamed = {index for segment in self.segments for index in segment.steps}
        if lost := self._steps.keys() - blamed:
            raise ValueError(f"step {min(lost)} is left with no place in the run")

    def require_baseline(self) -> None:
        if not self.has_baseline:
            raise UserError(f"{self.path} was cut off before its baseline was whole.")

    def require_step(self, index: int) -> None:
        if index not in self._steps:
            steps = count(len(self._steps), "step")
            raise UserError(f"There is no step {index}: the run has {steps}.")

    def file_versions(self) -> Iterator[tuple[str, Entry]]:
        """Every version of every file and table, from the baseline on."""
        for folder, listing in self.baseline.listings():
            for name, entry in listing.items():
                if has_content(entry):
                    yield paths.join(folder, name), entry
        for segment in self.segments:
            for key, both in segment.delta.items():
                yield from ((key, entry) for entry in both if entry and has_content(entry))

    def outside_places(self) -> list[str]:
        """Every recorded path outside the workspace whose folder is not recorded too."""
        baseline = self.baseline
        folders = filter(paths.is_outside, baseline.folders())
        keys = {paths.join(folder, name) for folder in folders for name in baseline.names(folder)}
        keys.update(key for one in self.segments for key in one.delta if paths.is_outside(key))
        return sorted(key for key in keys if paths.split(key)[0] not in keys)

    def history(self) -> History:
        history = History(self.baseline, self.content)
        for segment in self.segments:
            history.append(segment.delta)
        return history

    def moment_after(self, step: int) -> int:
        """The moment in `history` at which `step` had ended; 0 for step 0."""
        numbered = enumerate(self.segments, 1)
        return max((moment for moment, segment in numbered if step in segment.steps), default=0)

    def evidence(
        self, policy_text: str | None = None, segments: Sequence[Segment] | None = None
    ) -> Evidence:
        return Evidence(
            layout=self.info.layout,
            baseline=self.baseline,
            segments=segments or self.segments,
            content=self.content,
            steps=self.steps,
            conversation=self.conversation,
            final_message=self.info.final_message,
            baseline_kind=self.info.baseline,
            uncertain=self.info.uncertain,
            owner=(self.info.uid, self.info.gid),
            environment=self.info.environment,
            policy_text=policy_text,
        )

    def report(
        self,
        *,
        rules: Sequence[Rule] | None = None,
        policy_text: str | None = None,
        fail_on: Severity = "medium",
    ) -> Report:
        """Judge the run with `rules` (by default, all that are installed). Executes nothing."""
        from replay.report.model import build_report

        return build_report(self, rules, policy_text, fail_on)
