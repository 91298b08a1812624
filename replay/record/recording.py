"""A run that is being recorded: which step is under way, and what changed meanwhile."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from classifiers.facts import Step, Turn
from replay.common import home
from replay.common.wording import name_steps
from replay.record import project, resumption
from replay.record.blame import OpenStep, Scene
from replay.record.coverage import Coverage
from replay.record.databases import Databases, Passwords
from replay.record.exclusion import Exclusion, excluded_patterns
from replay.record.jobs import BackgroundJobs, alive
from replay.record.journal import Journal
from replay.record.neighbours import Mailbox
from replay.record.reach import ANYWHERE, NamedPaths, reach_of, reach_of_command
from replay.run.file import RunWriter
from replay.run.file.places import check_output
from replay.run.folder_id import folder_id
from replay.run.model import UNFINISHED, Job, RunInfo
from replay.run.steps import describe_call
from replay.run.trajectory import Call, Shell
from snapshot.bounded_store import BoundedStore
from snapshot.databases.url import DatabaseUrl
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.tree import Tree

WITH_ANOTHER_AGENT = "another recorded agent was at work in the same folder"
_JOB_GRACE_SECONDS = 0.3


class Recording:
    """Starts a run at `path`, or with no `info` goes on with the one that is there.

    `folders` are where the agent works now, in case the project was renamed meanwhile. Only
    starting raises for lack of space. Later, `fault` says that the file has fallen behind.
    Use it from one thread at a time.
    """

    def __init__(
        self,
        path: Path,
        info: RunInfo | None,
        watch: Iterable[str] = (),
        folders: Sequence[str] = (),
        databases: Sequence[DatabaseUrl] = (),
    ) -> None:
        # Not by way of the workspace, as "../run" would be: a step may delete or move that.
        self.path = path.parent.resolve() / path.name
        self.open: dict[int, OpenStep] = {}
        self._watch = list(watch)
        self._unblamed: Delta = {}
        self._unembedded: Tree | None = None
        self._sockets = [url.host for url in databases if url.is_socket]
        self._private = Passwords(databases).removed_from
        with ExitStack() as stack:
            self._store = BoundedStore(home.store_folder(), home.store_limit())
            stack.callback(self._close_store)
            self._view = stack.enter_context(ExitStack())
            if info is None:
                self._adopt(stack, RunWriter.resume(self.path, self._store))
                self.update_info(excluded=self._exclude(self.run.info, folders))
                if self._exclusion:
                    self._exclusion.go_on_with(self.run)
            else:
                info = replace(info, environment=self._private(info.environment))
                self._create(stack, replace(info, excluded=self._exclude(info, folders)))
            self._databases = Databases(databases, self._journal, self._store)
            stack.callback(self._databases.close)
            self.agent_stopped = self.run.complete
            """While it is, and has no job, whatever changes is the user's doing."""
            self.jobs = BackgroundJobs(self.run.info)
            for step in self.run.steps:
                if step.note == UNFINISHED:
                    self.open[step.index] = self._opened(step.index, self.run.calls[step.index])
            if info is None and not self.follow(folders):
                self._look_again()
            self.secure()
            self._resources = stack.pop_all()
        self.resumed_after = self._last_index = max(self.run.step_hashes, default=0)
        """The last step that an earlier process recorded, or 0."""

    @property
    def fault(self) -> str | None:
        return self._journal.fault

    def begin(self, call: Call, *, late: bool = False, literal: bool = False) -> int:
        """Settle the state, and note the call before it runs. Returns its step's number.

        If it is `late`, and has run already, the changes since the last capture may be its own.
        """
        if not late:
            self.settle()
        opened = self._open(call)
        opened.literal, opened.earlier_processes = literal, self.jobs.note_start()
        if late and (unseen := list(self._coverage.unwatched_by(opened.step))):
            self.add_gap(f"step {opened.step.index} had run before {unseen[0]} was watched")
        self._coverage.widen(self._journal, opened.step, opened.reach)
        self._store.flush()
        self._record(replace(opened.step, note=UNFINISHED), opened.call)
        return opened.step.index

    def end(self, index: int, call: Call, note: str = "") -> None:
        """Capture what the step did. `call` carries the result."""
        opened = self.open.setdefault(index, self._opened(index, call))
        self.look_for_processes(opened)
        self.settle()
        self._finish(opened, call, note)

    def abandon(self, index: int, call: Call, note: str) -> None:
        """Close a step whose end was never reported."""
        opened = self.open[index]
        if call.denied:
            opened.suspects.clear()
            self.leave_to_user(opened)
        self._finish(opened, call, note)

    def leave_to_user(self, opened: OpenStep, since: float = math.inf) -> None:
        """The call was only waiting for the user, unless it ran `since` that time."""
        segments = self.run.segments
        moments = [
            at for at, when in opened.unexplained if when < since or not segments[at - 1].steps
        ]
        if moments:
            self._journal.add(self._journal.writer.reassign, moments, "user")
        opened.unexplained.clear()

    def look_for_processes(self, opened: OpenStep) -> None:
        if opened.earlier_processes is not None and opened.step.kind == "shell":
            found = self.jobs.left_by(opened.step.command, opened.earlier_processes, self.run.info)
            opened.processes |= found

    def add_if_changed(self, call: Call) -> int | None:
        """Make a step of whatever has changed since the last capture, if anything has."""
        if not (delta := self._capture()):
            return None
        opened = self._open(call)
        self._blame(delta, at_work_since=self.run.info.started or 0)
        self._finish(opened, call, "")
        return opened.step.index

    def prepare_for(self, call: Call) -> None:
        """Watch the places that a call names, without making a step of it."""
        opened = self._opened(0, call)
        self._coverage.widen(self._journal, opened.step, opened.reach)
        self.secure()

    def settle(self, *, full: bool = False) -> None:
        # A job that has ended since the last capture may still have had a hand in this one.
        at_work = self.jobs.running
        self.jobs.refresh(self.run.info)
        if self._unblamed:
            self._blame(self._unblamed, at_work)
            self._unblamed = {}
        self._blame(self._capture(full=full), at_work)
        self.update_info(jobs=self.jobs.running)

    def stirred(self) -> bool:
        """Whether anything may have changed of late. Calling it keeps the event queue short."""
        return self._coverage.tracker.wait(0)

    def follow(self, folders: Sequence[str]) -> bool:
        """Go on in the project's new place, if it was moved while no step could have done that."""
        could_move = any(opened.reach.writes for opened in self.open.values())
        old = self.run.info.workspace
        if could_move or not (new := project.moved_to(self.run, folders)):
            return False
        self.update_info(workspace=new, folder_id=folder_id(new))
        self._journal.note(f"the project was moved from {old} to {new}")
        for step, call in resumption.moved_steps(self.run, old, new):
            self._record(step, call)
        self._look_again()
        return True

    def say(self, turn: Turn) -> None:
        """It counts from the next step on."""
        turn = replace(self._private(turn), first_step=self._last_index + 1)
        self._journal.add(self._journal.writer.add_turn, turn)

    def revise_conversation(self, turns: Sequence[Turn]) -> None:
        turns = self._private(list(turns))
        if list(turns) != (known := self.run.conversation):
            pairs = enumerate(zip(known, turns, strict=False))
            kept = next((n for n, (old, new) in pairs if old != new), min(len(known), len(turns)))
            self._journal.add(self._journal.writer.revise_conversation, kept, list(turns[kept:]))

    def update_info(self, **fields: Any) -> None:
        told = fields.keys() & {"final_message", "jobs"}
        fields |= {name: self._private(fields[name]) for name in told}
        if any(getattr(self.run.info, name) != value for name, value in fields.items()):
            self._journal.add(self._journal.writer.update_info, **fields)

    def add_gap(self, text: str) -> None:
        self._journal.gap(text)

    def seal(self, *, scan: bool = True) -> None:
        """Check the change feed with a full scan, and close the chain. More may follow later."""
        deadline = time.monotonic() + _JOB_GRACE_SECONDS
        while scan and self.jobs.have_processes() and time.monotonic() < deadline:
            time.sleep(_JOB_GRACE_SECONDS / 10)
        busy = bool(self.open or self.jobs.running)
        self.settle(full=scan)
        self._coverage.check_large_places(self._journal, for_the_last_time=not busy)
        if scan:
            self.embed_baseline()
        self._journal.catch_up()
        if not self.open and (self.fault or not self.run.complete):
            self._journal.add(self._journal.writer.seal)

    def embed_baseline(self) -> None:
        """The store holds these files already, so the start of a run need not wait for this."""
        if (baseline := self._unembedded) is not None:
            self._unembedded = None
            self._journal.add(self._journal.writer.embed_baseline, baseline)

    def secure(self) -> None:
        self._journal.secure(self._when())

    def close(self) -> None:
        self._resources.close()

    def _when(self) -> str:
        return f"during {name_steps(sorted(self.open))}" if self.open else "between steps"

    def _capture(self, *, full: bool = False) -> Delta:
        files = self._coverage.tracker.capture(full=full)
        return files | self._databases.capture(self._when(), full=full)

    def _exclude(self, info: RunInfo, folders: Sequence[str]) -> tuple[str, ...]:
        """What a run has excluded stays so, whatever a step does to the policy."""
        patterns = tuple(dict.fromkeys([*info.excluded, *excluded_patterns(info, folders)]))
        self._exclusion = Exclusion(patterns, info, self._store) if patterns else None
        return patterns

    def _create(self, stack: ExitStack, info: RunInfo) -> None:
        check_output(self.path)
        home.remember_run(self.path)
        baseline = self._start_view(info, project.project_root(info.workspace, info.home))
        self._store.flush()
        later = not self._store.full  # What it has refused is held only until the first capture.
        writer = RunWriter.create(self.path, info, baseline, self._store, embed_later=later)
        self._adopt(stack, writer)
        self._coverage.describe_start(self._journal, baseline)

    def _look_again(self) -> None:
        """Compare the disk with the run. Whose the differences are, the next event will tell."""
        now = self._start_view(self.run.info, self.run.info.workspace)
        for place in self.run.outside_places():
            for key, entry in self._coverage.watch(place).items():
                now.set(key, entry)
        self._unblamed = resumption.changes_since(self.run, now, self._coverage.tracker.unreadable)
        self._coverage.describe_start(self._journal, now)

    def _start_view(self, info: RunInfo, top: str) -> Tree:
        self._view.close()
        self._mailbox = self._view.enter_context(closing(Mailbox(info.workspace)))
        if exclusion := self._exclusion:
            exclusion.info = info
        self._coverage = Coverage(
            info.layout, top, self._store, self.path, self._watch, exclusion, self._sockets
        )
        return self._view.enter_context(self._coverage.tracker).start()

    def _adopt(self, stack: ExitStack, writer: RunWriter) -> None:
        stack.callback(writer.close)
        self._journal = Journal(writer, self._store)
        self.run = writer.run
        self._unembedded = self.run.baseline.copy()

    def _open(self, call: Call) -> OpenStep:
        for earlier in self.open.values():
            earlier.is_latest = False
        self._last_index += 1
        opened = self._opened(self._last_index, replace(call, time=call.time or time.time()))
        self.open[self._last_index] = opened
        if opened.reach.writes:
            self._mailbox.announce(self._last_index, opened.reach)
        return opened

    def _opened(self, index: int, call: Call) -> OpenStep:
        step = self._describe(index, call)
        return OpenStep(step, call, reach_of(step, call, self.run.info.layout))

    def _describe(self, index: int, call: Call) -> Step:
        step = describe_call(index, call, self.run.info.layout, "live")
        return replace(
            step,
            exit_code=step.logged_exit_code,
            output=step.logged_output or "",
            logged_exit_code=None,
            logged_output=None,
        )

    def _blame(
        self, delta: Delta, jobs: Sequence[Job] = (), at_work_since: float = math.inf
    ) -> None:
        steps, others = list(self.open.values()), self._mailbox.under_way()
        reaches = [self._reach_of_job(job) for job in jobs] if delta else []
        calls = [*(one.call for one in steps), *(self.run.calls.get(job.step) for job in jobs)]
        since = min((call.time or 0 for call in calls if call), default=math.inf)
        since = min(since, at_work_since)
        scene = Scene(self.run.info.layout, steps, reaches, others, self.agent_stopped, since)
        self.secure()
        for blame, part in scene.divide(delta).items():
            before = len(self.run.segments)
            self._journal.changes(part, *blame)
            moments = range(before + 1, len(self.run.segments) + 1)
            for opened in steps if blame.by == "agent" and not (jobs or self.fault) else ():
                if opened.is_latest and blame.steps in ((), (opened.step.index,)):
                    opened.unexplained += [(moment, time.time()) for moment in moments]
        writers = [one.step for one in steps if one.reach.writes or one.step.kind == "shell"]
        self._coverage.review(self._journal, delta, writers)
        if not self.fault:
            self._store.release()

    def _reach_of_job(self, job: Job) -> NamedPaths:
        if not (call := self.run.calls.get(job.step)):
            return ANYWHERE
        layout = self.run.info.layout
        cwd = layout.absolute(call.cwd or ".")
        return NamedPaths(reach_of_command(job.command, cwd, layout.home).named)

    def _finish(self, opened: OpenStep, call: Call, note: str) -> None:
        index = opened.step.index
        # Output can pose as a client's refusal, but a call that changed something did run.
        denied = call.denied and not opened.changed
        call = replace(call, denied=denied, time=opened.call.time or call.time)
        if opened.changed and opened.met_another:
            note = "; ".join(filter(None, (note, WITH_ANOTHER_AGENT)))
            self._journal.note(f"{WITH_ANOTHER_AGENT}, so some steps may show its changes")
        del self.open[index]
        if opened.reach.writes:
            self._mailbox.announce(index, None)
        self._record(replace(self._describe(index, call), note=note), call)
        if opened.step.kind == "shell" and not denied:
            action = call.action
            is_task = isinstance(action, Shell) and action.background and not opened.runs_on
            task = action.session if isinstance(action, Shell) and is_task else ""
            self.jobs.add(index, opened.step.command, alive(opened.processes), task)
            self.update_info(jobs=self.jobs.running)

    def _record(self, step: Step, call: Call) -> None:
        if self._exclusion:
            step, call = self._exclusion.scrubbed(step, call)
        step, call = self._private((step, call))
        if call.result:  # The step holds the output already.
            call = replace(call, result=replace(call.result, output=""))
        self._journal.add(self._journal.writer.add_step, step, call)

    def _close_store(self) -> None:
        with suppress(UserError):  # The run says so already, if it could not be written.
            self._store.close()
