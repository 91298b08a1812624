"""Decides whose doing each change of one capture is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from classifiers.facts import Author, Step
from replay.record.jobs import Processes
from replay.record.neighbours import NeighboursStep
from replay.record.reach import Involvement, NamedPaths
from replay.run.trajectory import Call
from snapshot.entry import Delta, Transition
from snapshot.paths import Layout


@dataclass
class OpenStep:
    step: Step
    call: Call
    reach: NamedPaths
    literal: bool = False
    """Its text is just what runs. A `Recorder` step's text is only the caller's word for it."""
    earlier_processes: frozenset[int] | None = None
    """None for a step that an earlier recorder saw begin."""
    processes: Processes = frozenset()
    overtaken: bool = False
    """The agent went on without its end, so it was refused or still runs."""
    runs_on: bool = False
    """It is overtaken, and known to have run."""
    suspects: list[set[tuple[int, ...]]] = field(default_factory=list)
    """For each capture so far, the groups of steps that could have made a change with it."""
    changed_what_it_names: bool = False
    met_another: bool = False
    unexplained: list[tuple[int, float]] = field(default_factory=list)
    """The moment and time of each change that, if not this step's, can only be the user's."""
    is_latest: bool = True
    asked: bool = False
    """The client has put it to the user."""

    @property
    def changed(self) -> bool:
        return any(self.suspects)


class Blame(NamedTuple):
    steps: tuple[int, ...] = ()
    by: Author = "agent"


class Scene(NamedTuple):
    """Everyone who was at work since the last capture."""

    layout: Layout
    steps: Sequence[OpenStep]
    jobs: Sequence[NamedPaths]
    neighbours: Sequence[NeighboursStep]
    agent_stopped: bool
    since: float
    """When the earliest of the steps and jobs began."""

    def divide(self, delta: Delta) -> dict[Blame, Delta]:
        """Also notes in each step what speaks against it."""
        for opened in self.steps:
            opened.suspects.append(set())
        parts: dict[Blame, Delta] = defaultdict(dict)
        for key, transition in delta.items():
            parts[self._blame(self.layout.absolute(key), transition)][key] = transition
        return parts

    def _blame(self, path: str, transition: Transition) -> Blame:
        """The strongest claim wins: who names a path comes before who could change any."""
        has_other_names = any(entry and entry.link_group for entry in transition)
        claims = [(one, self._claim(one, path, has_other_names)) for one in self.steps]
        by_job = max((reach.claim(path) for reach in self.jobs), default=Involvement.NONE)
        by_other = max((self._others_claim(one, path) for one in self.neighbours), default=0)
        best = max(by_job, by_other, *(claim for _, claim in claims))
        if not best or all(claim < best for _, claim in claims):
            if by_other > by_job:
                return Blame(by="another agent")
            return Blame(by="user" if self.agent_stopped and not self.jobs else "agent")
        able = [one for one, claim in claims if claim]
        for one, claim in claims:
            if claim:
                one.suspects[-1].add(tuple(each.step.index for each in able))
                one.changed_what_it_names |= claim == Involvement.NAMED
                one.met_another |= by_other == best
        blamed = [one for one, claim in claims if claim == best]
        if not all(one.runs_on for one in blamed):
            blamed += [one for one in able if not one.runs_on]
        if not all(one.overtaken for one in blamed):  # Calls that overlap share their changes.
            blamed += [one for one in self.steps if one.reach.writes and not one.runs_on]
        return Blame(tuple(sorted({one.step.index for one in blamed})))

    def _claim(self, opened: OpenStep, path: str, has_other_names: bool) -> Involvement:
        claim = opened.reach.claim(path)
        if opened.literal:
            return (
                max(claim, Involvement.POSSIBLE)
                if has_other_names and opened.reach.writes
                else claim
            )
        is_tool = opened.step.kind != "shell" and not opened.reach.writes
        return claim if self.neighbours or is_tool else max(claim, Involvement.POSSIBLE)

    def _others_claim(self, other: NeighboursStep, path: str) -> Involvement:
        claim = other.reach.claim(path)
        # A recording that began meanwhile may be of a program that a step or a job of ours ran.
        return min(claim, Involvement.POSSIBLE) if other.recorded_since > self.since else claim
