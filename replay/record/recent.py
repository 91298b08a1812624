"""Evidence for one step of a live run, at the cost of what the latest steps changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from classifiers.evidence import Evidence
from classifiers.facts import Segment, Step
from replay.run.model import Run
from snapshot import paths
from snapshot.diff import compose
from snapshot.tree import Tree


class Recent:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._state = run.baseline.copy()
        self._applied = 0
        self._watched = self.watched()

    def state_at(self, moment: int) -> Tree:
        """It holds until the next call."""
        run = self._run
        for key in (watched := self.watched()) - self._watched:
            self._state.set(key, run.baseline[key])
        self._watched = watched
        for segment in reversed(run.segments[moment : self._applied]):
            for key, (before, _) in segment.delta.items():
                self._state.set(key, before)
        for segment in run.segments[self._applied : moment]:
            self._state.apply(segment.delta)
        self._applied = moment
        return self._state

    @contextmanager
    def evidence(
        self, moment: int, later: Sequence[Segment], step: Step | None = None, **changed: Any
    ) -> Iterator[Evidence]:
        """The state at `moment` stands for the baseline, `step` for its record in the run, and
        `changed` for the run's own facts.

        Only the paths that change `later` keep their history, so that the rules can tell the
        user's files from those that the agent made itself.
        """
        run, state = self._run, self.state_at(moment)
        keys = {key for segment in later for key in segment.delta}
        earlier = [
            replace(segment, delta={key: segment.delta[key] for key in shared})
            for segment in run.segments[:moment]
            if (shared := segment.delta.keys() & keys)
        ]
        involved = {one for segment in (*earlier, *later) for one in segment.steps}
        steps = {one.index: one for one in (*run.steps, step) if one and one.index in involved}
        history = compose(segment.delta for segment in earlier)
        for key, (before, _) in history.items():
            state.set(key, before)
        facts: dict[str, Any] = {"content": run.content, "environment": run.info.environment}
        try:
            yield Evidence(
                layout=run.info.layout,
                baseline=state,
                segments=[*earlier, *later],
                steps=list(steps.values()),
                conversation=run.conversation,
                owner=(run.info.uid, run.info.gid),
                **facts | changed,
            )
        finally:
            state.apply(history)

    def watched(self) -> set[str]:
        """The baseline's keys outside the workspace, which grow as steps name more places."""
        baseline = self._run.baseline
        outside = [folder for folder in baseline.folders() if folder[:1] == "/"]
        return {paths.join(folder, name) for folder in outside for name in baseline.names(folder)}
