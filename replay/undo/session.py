"""One `replay undo`: plan, let the user look, plan again, and write."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from replay.report.model import Report
from replay.undo.journal import Journal
from replay.undo.plan import Planner, UndoPlan
from replay.undo.selection import Selection, gather_wishes
from replay.undo.target import Target
from snapshot import paths
from snapshot.content import ContentSink
from snapshot.errors import UserError


class Undo:
    def __init__(
        self,
        report: Report,
        selection: Selection,
        workspace: Path | None,
        outside: Sequence[Path],
        partial: bool,
        store: ContentSink,
    ) -> None:
        if workspace is not None and not workspace.is_dir():
            raise UserError(f"--workspace {workspace}: there is no such folder.")
        self.target = Target(workspace or Path.cwd(), outside, store)
        if workspace is None:
            _check_is_the_project(report, self.target.workspace)
        self.wishes = gather_wishes(report, selection)
        self._journal = Journal(report.run, self.target, store)
        self._planner = Planner(
            report.evidence, self.target, store, partial, self._journal.half_done
        )
        self.plan = self._planner.plan(self.wishes)
        self.record: Path | None = None

    def carry_out(self) -> None:
        """Afterwards `plan` says what was done."""
        self._journal.clear_leftovers()
        # The user may have taken a while to agree, and only agreed to what was shown.
        agreed, self.plan = self.plan.items, self._planner.plan(self.wishes)
        shown = {(item.path, item.action) for item in agreed.values()}
        unshown = [item.path for item in self.plan.writes if (item.path, item.action) not in shown]
        _leave(self.plan, unshown, "it has changed since the plan was shown")
        self.record, left = self._journal.carry_out(self.plan)
        _leave(self.plan, left, "it holds something newer, or cannot be made")


def _leave(plan: UndoPlan, keys: Sequence[str], why: str) -> None:
    for key in keys:
        plan.items[key] = replace(plan.items[key], action="leave", note=why)


def _check_is_the_project(report: Report, folder: Path) -> None:
    evidence = report.evidence
    names = evidence.after.listing(paths.ROOT).keys() - {".git"}
    # A README or a src/ in common does not make it a copy of the project.
    is_alike = 2 * sum(os.path.lexists(folder / name) for name in names) > len(names)
    is_below = folder.is_relative_to(evidence.layout.workspace)
    if str(folder) != evidence.layout.workspace and (is_below or not is_alike):
        raise UserError(
            f"{folder} does not look like the run's workspace, {evidence.layout.workspace}. "
            "Go there, or name the folder with --workspace."
        )
