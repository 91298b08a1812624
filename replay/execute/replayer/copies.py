"""Runs a command on a throw-away copy of a run's state."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from classifiers.facts import Step
from replay.execute.replayer.plan import Options, Plan, Start
from replay.execute.replayer.session import open_session
from replay.execute.replayer.stored import plan_stored_run, seed
from replay.run.dialect import PLAIN
from replay.run.model import Run
from replay.run.trajectory import Call, Shell
from snapshot import paths
from snapshot.content import ChainedContent
from snapshot.diff import compose
from snapshot.entry import Delta, Entry, Transition, same_state
from snapshot.store import Store
from snapshot.tree import Tree


@dataclass(frozen=True)
class Tried:
    step: Step
    delta: Delta


def passes(run: Run, test: str, moment: int | None = None, options: Options | None = None) -> bool:
    """Whether `test` exits with 0 at a moment of the run: 0 is the baseline, None the end."""
    return StateCopy(run, options or Options(), moment).try_out(test).step.exit_code == 0


@dataclass(frozen=True)
class StateCopy:
    """Each command gets a new sandbox, so none sees what another did."""

    run: Run
    options: Options
    moment: int | None = None
    start: Start | None = None
    """How the run's own sandbox was prepared, if that is known. It brings services back."""
    store: Store | None = None
    """Keeps the content of what the commands change."""

    def try_out(self, command: str, swapped: dict[str, Entry] | None = None) -> Tried:
        """Run `command`, with the entries in `swapped` in place of the recorded ones."""
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="replay-")))
            store = self.store or stack.enter_context(Store(folder / "store"))
            opening = open_session(self._plan(), self.options, folder / "run.msgpack", store)
            session = stack.enter_context(opening)
            delta = self._missing_from(session.run.baseline, swapped or {})
            session.change_between_steps(delta, ChainedContent(self.run.content, store))
            index = max((step.index for step in self.run.steps), default=0) + 1
            # Later than any step of the run, or `make` would take its output for old.
            latest = max((step.time or 0 for step in self.run.steps), default=0)
            call = Call("bash", Shell(command), time=latest + 1 if latest else None)
            step = session.perform(index, call)
            return Tried(step, compose(s.delta for s in session.run.segments if s.steps))

    def _plan(self) -> Plan:
        plan = plan_stored_run(self.run)
        return replace(plan, start=self.start or plan.start, info=replace(plan.info, dialect=PLAIN))

    def _missing_from(self, present: Tree, swapped: dict[str, Entry]) -> Delta:
        """What turns a new sandbox, whose baseline is `present`, into the recorded state."""
        history = self.run.history()
        moment = history.end if self.moment is None else self.moment
        wanted = dict(history.tree(moment).items()) | swapped
        changed = compose(segment.delta for segment in self.run.segments[:moment])
        # Outside the workspace, a path that was not recorded may simply not have been watched.
        known = {key: entry for key, entry in present.items() if not paths.is_outside(key)}
        known |= {key: before for key, (before, _) in changed.items() if before}
        gone = {key: Transition(entry, None) for key, entry in known.items() if key not in wanted}
        return gone | {
            key: Transition(present.get(key), after)
            for key, (_, after) in seed(self.run, wanted.items()).items()
            if key in changed or not same_state(present.get(key), after)
        }
