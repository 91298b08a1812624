"""Rehearses the next call of a live run, and judges the run as if that call had been made."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from classifiers.commands import named_paths
from classifiers.evidence import Evidence
from classifiers.facts import Segment, Step
from classifiers.state import is_cache
from classifiers.watchlist import files_to_watch
from replay.execute.rehearsal import Rehearsal, Stage, from_text, only_looks, rehearse
from replay.record import places
from replay.record.guard.past import Past
from replay.record.guard.setting import environment_for, exported_in, places_for, with_matches
from replay.record.guard.time_limits import OutOfTime, time_limit
from replay.record.identity import secret_looking
from replay.record.recent import Recent
from replay.run.model import Run
from replay.run.trajectory import Call, Shell
from snapshot import paths
from snapshot.content import ChainedContent
from snapshot.entry import Delta
from snapshot.errors import UserError

_GRACE_SECONDS = 4.0
"""For setting the sandbox up, and for reading what the command wrote."""
_NOBODYS = ("/dev/", "/usr/", "/bin/", "/lib/", "/sys/", "/tmp/")
_UNSEEN_OUTPUT = "(what the file holds)"


@dataclass(frozen=True)
class Forecast:
    step: Step
    rehearsal: Rehearsal
    stage: Stage
    fault: str = ""
    """Why there was no sandbox."""


class Foresight:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._recent = Recent(run)
        self._links = set(run.baseline.links())
        self._segments_seen = 0
        self._watchlist: tuple[object, list[str]] = None, []

    def forecast(self, step: Step, call: Call, seconds: float) -> Forecast | None:
        """None for a call that changes nothing and names nothing private."""
        if not only_looks(call):
            forecast = self.rehearsed(step, call, seconds)
        elif self._names_any(step, self._watched()):
            forecast = _forecast(step, Rehearsal(output=_UNSEEN_OUTPUT), self._stage(0))
        else:
            return None
        command = with_matches(step.command, self._run.info.home)
        return replace(forecast, step=replace(forecast.step, command=command))

    def rehearsed(self, step: Step, call: Call, seconds: float) -> Forecast:
        stage = self._stage(seconds)
        if isinstance(call.action, Shell):
            shown = places_for(step, stage.layout, self._watched_places())
            environment = environment_for(step.command, {**os.environ, **exported_in(self._run)})
            stage = replace(stage, places=shown, environment=environment)
        try:
            with time_limit(seconds + _GRACE_SECONDS):
                return _forecast(step, rehearse(step, call, stage), stage)
        except OutOfTime:
            obstacle, fault = "what it did was too much to read in time", ""
        except (UserError, OSError) as error:
            obstacle, fault = "the sandbox failed", str(error)
        return _forecast(step, from_text(step, stage, Rehearsal(obstacle=obstacle)), stage, fault)

    def evidence(
        self, forecast: Forecast, delta: Delta, past: Past
    ) -> AbstractContextManager[Evidence]:
        run, step, stage = self._run, forecast.step, forecast.stage
        earlier = [one for one in past.segments if one.delta or step.index not in one.steps]
        return self._recent.evidence(
            past.moment,
            [*earlier, Segment((step.index,), delta)],
            step,
            content=ChainedContent(stage.content, run.content),
            environment={**run.info.environment, **secret_looking(stage.environment)},
        )

    def _stage(self, seconds: float) -> Stage:
        run, watched = self._run, self._watched()
        return Stage(run.info, self._recent.state_at(len(run.segments)), seconds, watched=watched)

    def _watched(self) -> list[str]:
        run = self._run
        occasion = len(run.conversation), len(self._recent.watched())
        if self._watchlist[0] != occasion:
            with self._recent.evidence(len(run.segments), ()) as evidence:
                self._watchlist = occasion, files_to_watch(evidence)
        return self._watchlist[1]

    def _names_any(self, step: Step, watched: Sequence[str]) -> bool:
        layout = self._run.info.layout
        cwd = step.cwd or layout.workspace
        typed = named_paths(step.command, cwd, layout.home) if step.kind == "shell" else ()
        named = [*step.paths, *map(layout.key, typed)]
        return any(
            (paths.is_outside(key) and not key.startswith(_NOBODYS))
            or any(paths.is_within(key, one) for one in watched)
            for key in named
        )

    def _watched_places(self) -> list[str]:
        """With all that the workspace's links lead to, which the recorder may find too large."""
        run = self._run
        for segment in run.segments[self._segments_seen :]:
            self._links.update(key for key, (_, new) in segment.delta.items() if new and new.target)
        self._segments_seen = len(run.segments)
        self._links = {key for key in self._links if not (paths.is_outside(key) or is_cache(key))}
        links = filter(os.path.islink, map(run.info.layout.absolute, self._links))
        return [*run.outside_places(), *filter(None, map(places.link_target, links))]


def _forecast(step: Step, rehearsal: Rehearsal, stage: Stage, fault: str = "") -> Forecast:
    """Where the sandbox stood in the way, the real command is taken to succeed."""
    is_whole = not rehearsal.obstacle
    step = replace(
        step,
        note="",
        exit_code=(rehearsal.exit_code or 0) if is_whole else 0,
        output=rehearsal.output if is_whole else "",
        requests=rehearsal.requests,
        reads=rehearsal.reads,
    )
    return Forecast(step, rehearsal, stage, fault)
