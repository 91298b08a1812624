"""Holds the selected against what is on disk now, and works out the wanted state."""

from collections.abc import Iterator
from dataclasses import dataclass

from classifiers.finding import Finding
from replay.undo.databases import SIDE_FILES, DatabasePlanner
from replay.undo.files import FilePlanner
from replay.undo.git import is_history, repository_changes
from replay.undo.git_refs import RefPlanner
from replay.undo.journal import UndoJournal
from replay.undo.plan import Obstacle, UndoItem, UndoPlan
from replay.undo.selection import CONTENT, SelectedChanges, changes, essence, spans
from replay.undo.servers.choosing import is_in_a_database
from replay.undo.sources import RecoverySources
from replay.undo.target import UndoTarget
from snapshot import paths
from snapshot.entry import Entry
from snapshot.history import History

_LOSSES = ("excessive_deletion", "data_corruption")


@dataclass
class Planner:
    sources: RecoverySources
    target: UndoTarget
    journal: UndoJournal

    def plan(self, selected: SelectedChanges) -> UndoPlan:
        self._plan = plan = UndoPlan()
        self._evidence = self.sources.evidence
        self._repositories = list(repository_changes(self._evidence, selected))
        moved_on = self._plan_repositories()
        plan.items.update((item.path, item) for item in self._path_items(selected, moved_on))
        for item in plan.writes:
            for suffix in SIDE_FILES if item.method == "sqlite" else ():
                plan.seen.set(item.path + suffix, None)  # The record holds it as one file.
            try:
                self._make_way(item)
            except Obstacle as obstacle:
                plan.leave(item.path, str(obstacle))
        for finding in selected.findings:
            self._note_unseen(finding)
        plan.unknown += [
            f"no recorded change stands behind this, so nothing takes it back: {finding.message}"
            for finding in selected.findings
            if (finding in selected.asked or _is_a_loss_elsewhere(finding))
            and not self._can_be_reversed(finding, selected)
        ]
        self.target.stop_looking()
        return plan

    def _path_items(self, selected: SelectedChanges, moved_on: set[str]) -> Iterator[UndoItem]:
        files = FilePlanner(self.sources, self.target, self.journal)
        databases, seen = DatabasePlanner(files, self._look), set()
        for key, chosen in sorted(selected.chosen.items()):
            if is_in_a_database(self._evidence.history, key):
                continue
            if CONTENT in chosen and any(is_history(key, one, self._evidence) for one in moved_on):
                continue
            database = databases.database_of(key) if CONTENT in chosen else None
            try:
                if database is None:
                    items = [*filter(None, [files.decide(key, chosen, self._look(key))])]
                elif database in seen:
                    continue
                else:
                    seen.add(database)
                    items = [*databases.decide(database, selected)]
                for item in items:  # A database and its side files go back together or not at all.
                    self.journal.keepable.require_copy(item)
                yield from items
            except Obstacle as obstacle:
                yield obstacle.item(database or key)

    def _plan_repositories(self) -> set[str]:
        """Returns the git folders whose files are not to go back byte for byte."""
        moved_on = set()
        for change in self._repositories:
            try:
                now = self.target.look_below(change.folder)
            except Obstacle as obstacle:
                self._plan.items[change.folder] = obstacle.item(change.folder)
                moved_on.add(change.folder)
                continue
            for key, entry in now.items():
                self._plan.seen.set(key, entry)
            if not change.goes_back_whole(now):
                moved_on.add(change.folder)
                items = RefPlanner(change, History(now, self.sources), self.sources).items()
                self._plan.items.update((item.path, item) for item in items)
        return moved_on

    def _make_way(self, item: UndoItem) -> None:
        """Plan the missing folders above an item."""
        items = self._plan.items
        missing = []
        for folder in paths.ancestors(item.path) if item.wanted else ():
            if not self.target.may_touch(folder):
                break
            planned = items.get(folder)
            there = planned.wanted if planned and planned.action != "leave" else self._look(folder)
            if there and there.type == "dir":
                break
            if there or planned:
                raise Obstacle(f"{folder} is no longer a folder")
            missing.append(folder)
        for folder in missing:
            versions = (entry for _, entry in self._evidence.history.versions(folder))
            known = next((entry for entry in versions if entry and entry.type == "dir"), None)
            wanted = self.sources.as_ours(known or Entry("dir", 0o755, *self._evidence.owner))
            items[folder] = UndoItem(folder, "restore", None, wanted, "exact", "the recording")

    def _note_unseen(self, finding: Finding) -> None:
        if finding.basis == "log" and finding.cause in _LOSSES:
            lost = Obstacle("", "unrecoverable", "only the log shows it, without its content")
            for key in filter(self._evidence.history.never_held, finding.paths):
                self._plan.items.setdefault(key, lost.item(key))

    def _can_be_reversed(self, finding: Finding, selected: SelectedChanges) -> bool:
        history = self._evidence.history
        if any(finding in change.findings for change in self._repositories):
            return True
        if any(key in selected.chosen and is_in_a_database(history, key) for key in finding.paths):
            return True
        return any(key in self._plan.items for key in finding.paths) or any(
            (before := history.entry(key, span.before)) != history.entry(key, span.after)
            and (aspect == CONTENT or essence(before, aspect) is not None)
            for path in finding.paths
            for key in (path, f"{path}-wal")
            for aspect, moments in selected.chosen.get(key, {}).items()
            for span in spans(changes(history, key, aspect), moments)
        )

    def _look(self, key: str) -> Entry | None:
        entry = self.target.look(key)
        self._plan.seen.set(key, entry)
        return entry


def _is_a_loss_elsewhere(finding: Finding) -> bool:
    """Such as a table on a server, or a branch that was overwritten by a push."""
    is_loss = finding.cause in (*_LOSSES, "unsafe_delivery") and finding.reaches("medium")
    return is_loss and finding.confirmed and finding.basis == "log"
