"""Checks a replay, step by step, against an earlier run of the same steps."""

from dataclasses import replace

from classifiers.facts import Step
from classifiers.state import is_machinery
from replay.common.wording import first_few
from replay.run.model import Run
from snapshot import paths
from snapshot.entry import Entry
from snapshot.history import History

_MOST_PATHS_NAMED = 5


class FidelityCheck:
    def __init__(self, recording: Run, replay: Run) -> None:
        self._recording = recording
        self._replay = replay
        self._theirs = recording.history()
        self._ours = History(replay.baseline, replay.content)
        self._moments = {
            index: moment
            for moment, segment in enumerate(recording.segments, 1)
            for index in segment.steps
        }
        self._their_moment = 0
        self._differing: set[str] = set()
        self.divergences: dict[int, list[str]] = {}
        """The paths that each step newly made differ."""

    def check(self, step: Step) -> Step:
        """`step`, marked as diverged if it left a path otherwise than the recording has it."""
        moment = max(self._moments.get(step.index, 0), self._their_moment)
        touched: set[str] = set()
        for segment in self._recording.segments[self._their_moment : moment]:
            touched.update(segment.delta)
        for segment in self._replay.segments[self._ours.end :]:
            self._ours.append(segment.delta)
            touched.update(segment.delta)
        self._their_moment = moment
        differing = {key for key in touched if self._differs(key)}
        new = sorted(differing - self._differing)
        self._differing = (self._differing - touched) | differing
        if not new:
            return step
        self.divergences[step.index] = new
        note = step.note or f"the state differs from the recording's at {name_paths(new)}"
        return replace(step, fidelity="diverged", note=note)

    def _differs(self, key: str) -> bool:
        theirs = self._theirs.entry(key, self._their_moment)
        if self._recording.info.backend is None:
            # A live run had its own clock, and watched only some places outside the workspace.
            unwatched = paths.is_outside(key) and self._theirs.never_held(key)
            if unwatched or is_machinery(key):
                return False
        ours = self._ours.entry(key, self._ours.end)
        return _essence(theirs, self._recording) != _essence(ours, self._replay)


def name_paths(keys: list[str]) -> str:
    return first_few(keys, _MOST_PATHS_NAMED)


def _essence(entry: Entry | None, run: Run) -> object:
    if entry is None:
        return None
    uid = None if entry.uid == run.info.uid else entry.uid
    gid = None if entry.gid == run.info.gid else entry.gid
    return entry.type, entry.mode, uid, gid, entry.stable_hash or entry.hash, entry.xattrs
