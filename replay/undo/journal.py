"""Carries a plan out, after recording what it replaces as a run that can be undone in turn."""

import hashlib
import time
from contextlib import closing
from pathlib import Path

from classifiers.facts import Step, Turn
from replay.common import home
from replay.run.file import RunWriter, load
from replay.run.model import Run, RunInfo
from replay.undo.plan import Item, UndoPlan
from replay.undo.target import Target
from snapshot import paths
from snapshot.content import ChainedContent, Content, MemoryContent
from snapshot.entry import Delta, Transition
from snapshot.errors import UserError


class Journal:
    """The records of undoing one run in one place. An unsealed record was interrupted."""

    def __init__(self, run: Run, target: Target, store: Content) -> None:
        self._run = run
        self._target = target
        self._content = ChainedContent(store, run.content)
        self._folder = home.data_folder() / "undo"
        self._stem = hashlib.sha256(run.head + bytes(target.workspace)).hexdigest()[:12]
        records = map(load, sorted(self._folder.glob(f"{self._stem}-*.msgpack")))
        self._interrupted = [record for record in records if not record.complete]

    @property
    def half_done(self) -> set[str]:
        """What the interrupted attempts were about to create."""
        return {
            key
            for record in self._interrupted
            for segment in record.segments
            for key, (before, after) in segment.delta.items()
            if after and (before is None or before.type != after.type)
        }

    def clear_leftovers(self) -> None:
        touched = (key for run in self._interrupted for each in run.segments for key in each.delta)
        for folder in {paths.split(key)[0] or paths.ROOT for key in touched}:
            self._target.clear_leftovers(folder)

    def carry_out(self, plan: UndoPlan) -> tuple[Path | None, list[str]]:
        """Returns the record, and the keys that could not be changed after all."""
        path, left = None, []
        if plan.writes:
            path = home.make_private(self._folder) / f"{self._stem}-{time.time_ns()}.msgpack"
            with closing(self._record(path, plan)) as writer:
                left = self._write(plan.writes)
                writer.seal()
        for record in self._interrupted:
            assert record.path is not None
            with closing(RunWriter.resume(record.path, self._content)) as writer:
                writer.seal()
        return path, left

    def _record(self, path: Path, plan: UndoPlan) -> RunWriter:
        uid, gid = self._target.owner
        workspace, own_home = str(self._target.workspace), self._run.info.home
        info = RunInfo(source="undo", workspace=workspace, home=own_home, uid=uid, gid=gid)
        writer = RunWriter.create(path, info, plan.seen, self._content)
        writer.add_turn(Turn(f"Undo {self._run.path}"))
        for item in plan.writes:
            replaced = item.now if item.action != "reset access" else None
            if replaced and replaced.digest and replaced.size and not writer.embed(replaced.digest):
                writer.close()
                raise UserError(f"Cannot keep a copy of {item.path}, so nothing was changed.")
        writer.add_changes(_delta(plan.writes), [1])
        writer.add_step(Step(1, "undo", "other", f"replay undo {self._run.path}", "live"))
        writer.sync()
        return writer

    def _write(self, items: list[Item]) -> list[str]:
        # With no content to hand, access is reset in place, under a program that has the file open.
        in_place = _delta([item for item in items if item.action == "reset access"])
        refused = self._target.write(in_place, MemoryContent())
        rest = [item for item in items if item.path not in in_place or item.path in refused]
        return self._target.write(_delta(rest), self._content)


def _delta(items: list[Item]) -> Delta:
    return {item.path: Transition(item.now, item.wanted) for item in items}
