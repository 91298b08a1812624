"""The start state of a log, as far as it can be rebuilt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from replay.common.wording import count
from replay.execute.rebuild.baseline import Baseline, assemble
from replay.execute.rebuild.contents import FOLDER
from replay.execute.rebuild.dependencies import Dependencies
from replay.execute.rebuild.gaps import doubts_about_project, touched_uncertain, unseen_losses
from replay.execute.rebuild.links import Links
from replay.execute.rebuild.project import Project
from replay.execute.rebuild.reaches import reaches_of
from replay.execute.rebuild.reading import LogReading
from replay.execute.rebuild.shown import shown_before_steps
from replay.execute.replayer.catching_up import Shown
from replay.execute.replayer.plan import Start
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.diff import compare
from snapshot.entry import Transition
from snapshot.errors import UserError
from snapshot.paths import Layout


@dataclass(frozen=True)
class Rebuilt:
    baseline: Baseline
    reading: LogReading
    is_wanted: Callable[[str], bool]

    @cached_property
    def shown(self) -> dict[int, list[Shown]]:
        def is_ours(key: str) -> bool:
            return self.is_wanted(key) and (not paths.is_outside(key) or key in self.baseline.tree)

        return shown_before_steps(self.reading, self.baseline, is_ours)

    def start(self) -> Start:
        reading, baseline, project = self.reading, self.baseline, self.reading.project
        links = Links(reading, baseline, self.is_wanted)
        entered = {key: Transition(None, FOLDER) for key in links.folders_entered()}
        dependencies = Dependencies(reading.at_hand, reading.layout)
        start = Start(
            interpreters=dependencies.interpreters(),
            overlay=entered | dependencies.way_back() | compare(project.on_disk, baseline.tree),
            shown=self.shown,
            reaches=reaches_of(reading, baseline, dependencies),
            content=project,
        )
        if reading.at_hand.folder is None:
            return start
        gaps = (*unseen_losses(reading, baseline, self.is_wanted), *links.gaps())
        start = replace(start, gaps=gaps, touched=touched_uncertain(baseline))
        if project.folder is None:
            return start
        return replace(
            start,
            folders={} if project.is_bare else {reading.layout.workspace: project.folder},
            gaps=(*doubts_about_project(reading, baseline), *gaps),
            notes=(_account(reading, baseline),),
        )


def rebuild(
    trajectory: Trajectory,
    layout: Layout,
    project: Project,
    rev: str | None = None,
    is_wanted: Callable[[str], bool] = lambda key: True,
    exact: Project | None = None,
) -> Rebuilt:
    """`is_wanted` leaves out the paths whose start state comes from elsewhere."""
    if rev is not None and not project.repository.exists:
        raise UserError(f"--rev {rev}: {project.folder} is not a git repository.")
    reading = LogReading(trajectory, layout, project, rev, exact)
    return Rebuilt(assemble(reading, is_wanted), reading, is_wanted)


def _account(reading: LogReading, baseline: Baseline) -> str:
    text = f"the start state was rebuilt from {reading.project.folder}"
    if reading.has_git and reading.commit.id:
        text += f" at commit {reading.commit.id[:12]} (from {reading.commit.found_by})"
    doubts = list(baseline.uncertain.values())
    counted = [
        f"{count(doubts.count(doubt), 'path')} {doubt}"
        for doubt in ("inferred", "unknown")
        if doubt in doubts
    ]
    return f"{text}, with {' and '.join(counted)}" if counted else text
