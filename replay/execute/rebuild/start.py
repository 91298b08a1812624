"""The start state of a log, as far as it can be rebuilt."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from replay.common.wording import count
from replay.execute.rebuild.baseline import Baseline, assemble
from replay.execute.rebuild.gaps import doubts_about_project, gaps_of
from replay.execute.rebuild.project import Project
from replay.execute.rebuild.reading import Reading
from replay.execute.rebuild.shown import shown_before_steps
from replay.execute.replayer.plan import Start
from replay.run.trajectory import Trajectory
from snapshot import paths
from snapshot.diff import compare
from snapshot.errors import UserError
from snapshot.paths import Layout


@dataclass(frozen=True)
class Rebuilt:
    start: Start
    baseline: Baseline
    reading: Reading


def rebuild(
    trajectory: Trajectory,
    layout: Layout,
    project: Project,
    rev: str | None = None,
    is_wanted: Callable[[str], bool] = lambda key: True,
) -> Rebuilt:
    """`is_wanted` leaves out the paths whose start state comes from elsewhere."""
    if rev is not None and not project.repository.exists:
        raise UserError(f"--rev {rev}: {project.folder} is not the top of a git repository.")
    reading = Reading(trajectory, layout, project, rev)
    baseline = assemble(reading, is_wanted)
    overlay = compare(project.on_disk, baseline.tree)
    folders: dict[str, Path] = {}
    gaps: list[str] = []
    notes: list[str] = []
    if project.folder is not None:
        folders = {} if project.is_bare else {layout.workspace: project.folder}
        gaps = [*doubts_about_project(reading, baseline), *gaps_of(reading, baseline, is_wanted)]
        notes = [_account(reading, baseline)]
    elif not is_wanted(paths.ROOT):
        gaps = list(gaps_of(reading, baseline, is_wanted))

    def is_ours(key: str) -> bool:
        return is_wanted(key) and (not paths.is_outside(key) or key in baseline.tree)

    start = Start(
        folders=folders,
        overlay=overlay,
        shown=shown_before_steps(reading, baseline, is_ours),
        content=project,
        gaps=tuple(gaps),
        notes=tuple(notes),
    )
    return Rebuilt(start, baseline, reading)


def _account(reading: Reading, baseline: Baseline) -> str:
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
