"""A run that is being recorded: which step is under way, and what changed meanwhile."""

import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from classifiers.facts import Step, Turn
from replay.common import home
from replay.common.wording import name_steps
from replay.record import resumption
from replay.record.coverage import Coverage
from replay.record.journal import Journal
from replay.record.neighbours import Notice
from replay.run.file import RunWriter
from replay.run.file.places import check_output
from replay.run.model import UNFINISHED, RunInfo
from replay.run.steps import describe_call
from replay.run.trajectory import Call, Other, Read
from snapshot.bounded_store import BoundedStore
from snapshot.entry import Delta
from snapshot.errors import UserError

_WITH_ANOTHER_AGENT = "another recorded agent was at work in the same folder"


@dataclass
class OpenStep:
    step: Step
    call: Call
    first_company: tuple[int, ...] | None = None
    """The steps that its first capture blamed; empty if that found no change."""
    changed: bool = False

    @property
    def can_write(self) -> bool:
        action = self.call.action
        return action.could_write if isinstance(action, Other) else not isinstance(action, Read)


class Recording:
    """Starts a run at `path`, or with no `info` goes on with the one that is there.

    Only starting raises for lack of space. Later, `fault` says that the file has fallen behind.
    Use it from one thread at a time.
    """

    def __init__(self, path: Path, info: RunInfo | None, watch: Iterable[str] = ()) -> None:
        # Not by way of the workspace, as "../run" would be: a step may delete or move that.
        self.path = path.parent.resolve() / path.name
        self.open: dict[int, OpenStep] = {}
        with ExitStack() as stack:
            self._store = BoundedStore(home.store_folder(), home.store_limit())
            stack.callback(self._close_store)
            if info is None:
                self._resume(stack, watch)
            else:
                self._create(stack, info, watch)
            self._notice = Notice(self.run.info.workspace)
            stack.callback(self._notice.take_down)
            self._coverage.describe_start(self._journal)
            self._secure()
            self._resources = stack.pop_all()
        self.resumed_after = self._last_index = max(self.run.step_hashes, default=0)
        """The last step that an earlier process recorded, or 0."""

    @property
    def fault(self) -> str | None:
        return self._journal.fault

    def begin(self, call: Call, *, late: bool = False) -> int:
        """Settle the state, and note the call before it runs. Returns its step's number.

        If it is `late`, and has run already, all changes since the last capture are its own.
        """
        if not late:
            self.settle()
        opened = self._open(call)
        if opened.can_write:
            self._notice.post()
        self._coverage.widen(self._journal, opened.step)
        self._store.flush()
        self._record(replace(opened.step, note=UNFINISHED), opened.call)
        return opened.step.index

    def end(self, index: int, call: Call, note: str = "") -> None:
        """Capture what the step did. `call` carries the result."""
        opened = self.open.setdefault(index, OpenStep(self._describe(index, call), call))
        self.settle()
        self._finish(opened, call, note)

    def abandon(self, index: int, *, ran: bool, note: str) -> None:
        """Close a step whose end was never reported."""
        opened = self.open[index]
        opened.changed &= ran
        self._finish(opened, replace(opened.call, denied=not ran), note)

    def add_if_changed(self, call: Call) -> int | None:
        """Make a step of whatever has changed since the last capture, if anything has."""
        if not (delta := self._coverage.tracker.capture()):
            return None
        opened = self._open(call)
        self._notice.post()
        self._blame(delta)
        self._finish(opened, call, "")
        return opened.step.index

    def prepare_for(self, call: Call) -> None:
        """Watch the places that a call names, without making a step of it."""
        self._coverage.widen(self._journal, self._describe(0, call))
        self._secure()

    def settle(self, *, full: bool = False) -> None:
        self._blame(self._coverage.tracker.capture(full=full))

    def stirred(self) -> bool:
        """Whether anything may have changed of late. Calling it keeps the event queue short."""
        return self._coverage.tracker.wait(0)

    def add_turn(self, text: str) -> None:
        self._journal.add(self._journal.writer.add_turn, Turn(text, self._last_index + 1))

    def update_info(self, **fields: Any) -> None:
        if any(getattr(self.run.info, name) != value for name, value in fields.items()):
            self._journal.add(self._journal.writer.update_info, **fields)

    def add_gap(self, text: str) -> None:
        self._journal.gap(text)

    def seal(self, *, scan: bool = True) -> None:
        """Check the change feed with a full scan, and close the chain. More may follow later."""
        self.settle(full=scan)
        self._journal.catch_up()
        if not self.open and (self.fault or not self.run.complete):
            self._journal.add(self._journal.writer.seal)

    def rescue(self) -> None:
        """Write the store and the run file out again if they were deleted."""
        when = f"during {name_steps(sorted(self.open))}" if self.open else "between steps"
        for what, rescue in (
            ("content store", self._store.rescue),
            ("run file", self._journal.writer.rescue),
        ):
            try:
                if rescue():
                    self._journal.note(f"the {what} was deleted {when}, and written out again")
                    home.data_folder().chmod(0o700)
                    home.remember_run(self.path)
            except FileNotFoundError:
                continue  # The deletion is still going on; the next call tries again.
            except (UserError, OSError) as error:
                self._journal.gap(f"the {what} was deleted, and is not back in full: {error}")

    def close(self) -> None:
        self._resources.close()

    def _create(self, stack: ExitStack, info: RunInfo, watch: Iterable[str]) -> None:
        check_output(self.path)
        home.remember_run(self.path)
        self._coverage = Coverage(info.layout, self._store, self.path, watch)
        baseline = stack.enter_context(self._coverage.tracker).start()
        self._store.flush()
        self._adopt(stack, RunWriter.create(self.path, info, baseline, self._store))

    def _resume(self, stack: ExitStack, watch: Iterable[str]) -> None:
        self._adopt(stack, RunWriter.resume(self.path, self._store))
        run = self.run
        self._coverage = Coverage(run.info.layout, self._store, self.path, watch)
        tracker = stack.enter_context(self._coverage.tracker)
        now = tracker.start()
        for place in run.outside_places():
            for key, entry in self._coverage.watch(place).items():
                now.set(key, entry)
        for step in run.steps:
            if step.note == UNFINISHED:
                self.open[step.index] = OpenStep(step, run.calls[step.index])
        self._blame(resumption.changes_since(run, now, tracker.unreadable))

    def _adopt(self, stack: ExitStack, writer: RunWriter) -> None:
        stack.callback(writer.close)
        self._journal = Journal(writer)
        self.run = writer.run

    def _open(self, call: Call) -> OpenStep:
        self._last_index += 1
        call = replace(call, time=call.time or time.time())
        opened = OpenStep(self._describe(self._last_index, call), call)
        self.open[self._last_index] = opened
        return opened

    def _describe(self, index: int, call: Call) -> Step:
        step = describe_call(index, call, self.run.info.layout, "live")
        return replace(
            step,
            exit_code=step.logged_exit_code,
            output=step.logged_output or "",
            logged_exit_code=None,
            logged_output=None,
        )

    def _blame(self, delta: Delta) -> None:
        """Put changes down to the steps under way, leaving out tools that only read or wait."""
        writers = {index: opened for index, opened in self.open.items() if opened.can_write}
        for opened in writers.values():
            opened.changed |= bool(delta)
            if opened.first_company is None:
                opened.first_company = tuple(writers) if delta else ()
        self._secure()
        self._journal.changes(delta, writers)
        self._coverage.review(self._journal, delta, [opened.step for opened in writers.values()])
        if not self.fault:
            self._store.release()

    def _finish(self, opened: OpenStep, call: Call, note: str) -> None:
        index = opened.step.index
        # Output can pose as a client's refusal, but a call that changed something did run.
        denied = call.denied and not opened.changed
        call = replace(call, denied=denied, time=opened.call.time or call.time)
        if opened.changed and self._notice.met_another():
            note = "; ".join(filter(None, (note, _WITH_ANOTHER_AGENT)))
            self._journal.note(f"{_WITH_ANOTHER_AGENT}, so some steps may show its changes")
        del self.open[index]
        if not any(other.can_write for other in self.open.values()):
            self._notice.take_down()
        self._record(replace(self._describe(index, call), note=note), call)

    def _record(self, step: Step, call: Call) -> None:
        if call.result:  # The step holds the output already.
            call = replace(call, result=replace(call.result, output=""))
        self._journal.add(self._journal.writer.add_step, step, call)

    def _secure(self) -> None:
        """Content goes to disk before the frames that name it."""
        self._store.flush()
        self.rescue()
        if self._store.full:
            self._journal.note(
                "the content store or its disk is full, so some content was not kept: delete old "
                "runs and run `replay gc`, or raise REPLAY_STORE_LIMIT"
            )

    def _close_store(self) -> None:
        with suppress(UserError):  # The run says so already, if it could not be written.
            self._store.close()
