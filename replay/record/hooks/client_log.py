"""What the client's own log adds to its hooks: typed input, refusals, and more of the talk."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from classifiers.facts import Turn
from replay.agents.importers.formats import read_trajectories
from replay.run.model import Run
from replay.run.trajectory import Call, Input, Other, Patch, Read, Shell, Trajectory
from snapshot.errors import UserError


class ClientLog:
    """A log, laid beside the run of the same conversation. It may lag behind the hooks."""

    def __init__(self, run: Run, trajectory: Trajectory) -> None:
        self._run, self._turns, self._calls = run, trajectory.conversation, list(trajectory.calls)
        indexes = sorted(run.calls)
        recorded = [_gist(run.calls[index]) for index in indexes]
        pairs = _pairs(recorded, list(map(_gist, self._calls)))
        self._step_of = {logged: indexes[ours] for ours, logged in pairs}
        self._logged = {index: self._calls[at] for at, index in self._step_of.items()}

    @classmethod
    def read(cls, path: str, run: Run) -> "ClientLog | None":
        with suppress(UserError):
            if os.path.isfile(path):
                return cls(run, read_trajectories(Path(path))[0])
        return None

    def call(self, index: int) -> Call | None:
        return self._logged.get(index)

    def has_ended(self, index: int) -> bool:
        if not (call := self.call(index)) or not call.result:
            return False
        if isinstance(call.action, Shell) and call.action.background:
            return any(call.action.session in later.awaits for later in self._calls)
        return True

    def unrecorded_input(self) -> list[Call]:
        ours = self._calls[min(self._step_of, default=len(self._calls)) :]
        typed = [call for call in ours if _types(call)]
        return typed[sum(map(_types, self._run.calls.values())) :]

    def has_missed_calls(self) -> bool:
        """Whether the agent has been at work since the last step, with no hook to tell."""
        times = (call.time or 0 for call in self._run.calls.values())
        last = max(times, default=self._run.info.started or 0)
        return any(
            call.result and not call.denied and (call.time or 0) > last and _is_hooked(call)
            for call in self._calls[max(self._step_of, default=-1) + 1 :]
        )

    def conversation(self) -> list[Turn]:
        """The log's turns, as an audit reads them, and those of the hooks that it lacks."""
        ours, theirs = self._run.conversation, self._turns
        steps = (self._step_of.get(at, 0) for at in range(len(self._calls)))
        done = list(accumulate(steps, max, initial=0))
        merged: list[Turn] = []
        pairs = _pairs(list(map(_words, ours)), list(map(_words, theirs)))
        our_start = their_start = 0
        for our_end, their_end in [*pairs, (len(ours), len(theirs))]:
            logged, shared = theirs[their_start:their_end], ours[our_end : our_end + 1]
            # Between two turns that both have, the log knows best what was said and by whom.
            roles = {"user", "agent"} if our_start and shared else {turn.role for turn in logged}
            if not (our_start or shared):
                roles = set()
            limit = shared[0].first_step if shared else done[-1] + 1
            block = [
                replace(turn, first_step=min(done[turn.first_step - 1] + 1, limit))
                for turn in logged
            ]
            block += [turn for turn in ours[our_start:our_end] if turn.role not in roles]
            merged += [*block, *shared]
            our_start, their_start = our_end + 1, their_end + 1
        return list(_in_order(merged))


def _pairs(ours: Sequence[object], theirs: Sequence[object]) -> list[tuple[int, int]]:
    """The positions that match. From the end, since a fork's log begins with its parent's."""
    matcher = SequenceMatcher(None, ours[::-1], theirs[::-1], autojunk=False)
    return sorted(
        (len(ours) - 1 - first - offset, len(theirs) - 1 - second - offset)
        for first, second, size in matcher.get_matching_blocks()
        for offset in range(size)
    )


def _in_order(turns: list[Turn]) -> Iterator[Turn]:
    earliest = 1
    for turn in turns:
        earliest = max(earliest, turn.first_step)
        yield replace(turn, first_step=earliest)


def _words(turn: Turn) -> object:
    return turn.role, turn.kind, " ".join(turn.text.split())


def _gist(call: Call) -> object:
    """What a hook and a log say alike."""
    match call.action:
        case Shell(text) | Input(text) | Patch(text):
            return type(call.action), text.strip()
        case Other():
            return call.tool
    return type(call.action), os.path.basename(call.action.path)


def _types(call: Call) -> bool:
    return isinstance(call.action, Input) and bool(call.action.text) and not call.denied


def _is_hooked(call: Call) -> bool:
    return not isinstance(call.action, Input | Read | Other)
