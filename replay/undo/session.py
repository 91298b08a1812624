"""One `replay undo`: work out the wanted state, let the user look, write it, and check."""

from collections.abc import Sequence
from pathlib import Path

from replay.report.model import Report
from replay.undo.applying import apply
from replay.undo.exclusion import Keepable
from replay.undo.journal import UndoJournal
from replay.undo.plan import UndoItem, UndoPlan
from replay.undo.planner import Planner
from replay.undo.project import find_workspace, own_git_folders
from replay.undo.selection import UndoSelection, selected_changes
from replay.undo.servers.planning import plan_databases
from replay.undo.sources import RecoverySources
from replay.undo.target import UndoTarget
from replay.undo.unrecorded import UNEXPLAINED, aftermath, blind_spots
from snapshot.content import ContentSink
from snapshot.databases.url import DatabaseUrl


class Undo:
    def __init__(
        self,
        report: Report,
        selection: UndoSelection,
        workspace: Path | None,
        outside: Sequence[Path],
        partial: bool,
        store: ContentSink,
        databases: Sequence[DatabaseUrl] = (),
    ) -> None:
        run, self.databases = report.run, databases
        folder = find_workspace(run, report.evidence, workspace)
        self.outside = [*outside]
        if str(folder.resolve()) == run.info.workspace:
            self.outside += own_git_folders(run, report.evidence)
        self.target = UndoTarget(folder, self.outside, store)
        evidence, self._unexplained = aftermath(report, selection, self.target)
        self._blind_spots = blind_spots(report, selection)
        self._selection = selection
        self.selected = selected_changes(report, evidence, selection)
        self._sources = RecoverySources(evidence, store, self.target.owner, partial)
        keepable = Keepable(run, self.target.workspace, self._sources)
        self._journal = UndoJournal(run, self.target, keepable)
        self.plan = self._plan()
        self.record: Path | None = None

    def carry_out(self) -> None:
        """Afterwards `plan` says what is on disk."""
        self._journal.clear_leftovers()
        # The user may have taken a while to agree, and only agreed to what was shown.
        shown = {(item.path, item.action) for item in self.plan.writes}
        self.plan = self._plan()
        for item in self.plan.writes:
            if (item.path, item.action) not in shown:
                self.plan.leave(item.path, "it has changed since the plan was shown")
        with self._journal.recording(self.plan, self._selection, self.selected) as self.record:
            for database in self._database_plans:
                database.carry_out(self.plan)
            apply(self.plan, self.target, self._sources)

    def _plan(self) -> UndoPlan:
        plan = Planner(self._sources, self.target, self._journal).plan(self.selected)
        self._database_plans = plan_databases(plan, self.selected, self._sources, self.databases)
        plan.unknown += self._blind_spots
        for key in self._unexplained:
            if key not in self.selected.named:
                plan.items[key] = UndoItem(key, "leave", note=UNEXPLAINED)
        for key, step in self.selected.spared.items():
            if key not in self.selected.named:
                note = f"step {step} may have been refused; if this is not yours, add --step {step}"
                if key in plan.items:  # What other steps did to it still goes back.
                    plan.unknown.append(f"{key}: {note}")
                else:
                    plan.items[key] = UndoItem(key, "leave", note=note)
        return plan
