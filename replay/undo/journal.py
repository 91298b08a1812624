"""Records what an undo replaces, as a run that can be undone in turn."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from classifiers.facts import Step, Turn
from classifiers.finding import Finding
from replay.common import home
from replay.run.file import RunWriter, load
from replay.run.folder_id import folder_id
from replay.run.model import Run, RunInfo
from replay.undo.exclusion import Keepable
from replay.undo.plan import UndoPlan, delta_of
from replay.undo.selection import SelectedChanges, UndoSelection
from replay.undo.target import UndoTarget
from snapshot import paths
from snapshot.content import Content
from snapshot.entry import Delta, Entry
from snapshot.errors import UserError


class UndoJournal:
    """The records of undoing one run in one place. An unsealed record was interrupted."""

    def __init__(self, run: Run, target: UndoTarget, keepable: Keepable) -> None:
        self._run, self._target, self.keepable = run, target, keepable
        # Not the run's head, which moves on as a conversation does.
        identity = ascii((run.baseline_hashes.state, run.info.started, target.workspace))
        place = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self._stem = f"{run.id}-{place}"
        self._records = [*map(load, sorted(home.undo_folder().glob(f"*{place}-*.msgpack")))]
        self._interrupted = [record for record in self._records if not record.complete]
        self.half_done: Delta = {}
        """What the interrupted attempts were about to change."""
        for record in reversed(self._interrupted):
            for segment in record.segments:
                self.half_done.update(segment.delta)

    @property
    def contents(self) -> list[Content]:
        """What the interrupted attempts read or worked out."""
        return [record.content for record in self._interrupted]

    def has_written(self, key: str, reverses: str, now: Entry) -> bool:
        """Whether the file is what an earlier undo made of it by reversing those changes."""
        mark = [reverses, now.digest.hex()]
        return any(one.info.labels.get("merged", {}).get(key) == mark for one in self._records)

    def clear_leftovers(self) -> None:
        for folder in {paths.split(key)[0] or paths.ROOT for key in self.half_done}:
            self._target.clear_leftovers(folder)

    @contextmanager
    def recording(
        self, plan: UndoPlan, selection: UndoSelection, selected: SelectedChanges
    ) -> Iterator[Path | None]:
        """Yields the record once it is on disk. Its label `undoes` says how it went."""
        if plan.writes:
            path = home.make_private(home.undo_folder()) / f"{self._stem}-{time.time_ns()}.msgpack"
            with closing(self._record(path, plan)) as writer:
                yield path
                outcome = {"run": self._run.head.hex(), "whole": plan.is_whole}
                undone = _undone(plan, selected) if self._is_the_project() else []
                writer.add_labels(undoes=outcome | asdict(selection), undone=undone)
                writer.seal()
        else:
            yield None
        for record in self._interrupted:
            assert record.path is not None
            with closing(RunWriter.resume(record.path, self.keepable)) as writer:
                writer.seal()

    def _is_the_project(self) -> bool:
        """Undoing in a copy leaves the harm where it was done. A replay has only copies."""
        info, folder = self._run.info, self._target.workspace
        is_renamed = info.folder_id is not None and info.folder_id == folder_id(folder)
        return bool(info.backend) or is_renamed or str(folder.resolve()) == info.workspace

    def _record(self, path: Path, plan: UndoPlan) -> RunWriter:
        uid, gid = self._target.owner
        merged = {
            item.path: [item.reverses, item.wanted.digest.hex()]
            for item in plan.writes
            if item.reverses and item.wanted
        }
        info = RunInfo(
            source="undo",
            workspace=str(self._target.workspace),
            home=self._run.info.home,
            uid=uid,
            gid=gid,
            started=time.time(),
            labels={"merged": merged},
            excluded=self.keepable.patterns,
        )
        self.keepable.sift(plan.seen)
        writer = RunWriter.create(path, info, plan.seen, self.keepable)
        writer.add_turn(Turn(f"Undo {self._run.path}"))
        for item in plan.writes:
            replaced = item.now if item.action != "reset access" else None
            if replaced and replaced.digest and replaced.size and not writer.embed(replaced.digest):
                writer.close()
                raise UserError(f"Cannot keep a copy of {item.path}, so nothing was changed.")
            if item.method == "server" and item.wanted:  # Rows are taken back by comparing both.
                writer.embed(item.wanted.digest)
        writer.add_changes(delta_of(plan.writes), [1])
        writer.add_step(Step(1, "undo", "other", f"replay undo {self._run.path}", "live"))
        writer.sync()
        return writer


def _undone(plan: UndoPlan, selected: SelectedChanges) -> list[str]:
    """The ids of the findings of which all is back."""
    not_back = plan.not_back

    def is_back(finding: Finding) -> bool:
        if finding.evidence.get("refs"):
            return plan.is_whole
        chosen = [
            key in selected.chosen or f"{key}-wal" in selected.chosen for key in finding.paths
        ]
        is_whole = all(chosen) or finding in selected.asked or finding.cause == "secret_leak"
        return any(chosen) and is_whole and not_back.isdisjoint(finding.paths)

    return [finding.id for finding in selected.findings if is_back(finding)]
