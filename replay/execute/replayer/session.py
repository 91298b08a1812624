"""A sandbox and the run that records it, one call at a time."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from classifiers.facts import Author, Step
from classifiers.watchlist import files_to_watch
from replay.execute.editing.editor import Editor
from replay.execute.editing.files import TextFiles
from replay.execute.replayer import fidelity
from replay.execute.replayer.catching_up import Shown, catch_up, written_text
from replay.execute.replayer.file_steps import replay_edit, replay_read
from replay.execute.replayer.lingering import Lingering
from replay.execute.replayer.plan import FIXED_START, Options, Plan, Start
from replay.execute.replayer.shell import NoSuchJob, Ran, ShellRunner
from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.protocol import Command, Effects, Sandbox, SandboxSpec
from replay.run.file import RunWriter
from replay.run.steps import clip, describe_call
from replay.run.trajectory import Call, Input, Other, Read, Shell
from snapshot.content import Content
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.store import Store
from snapshot.wording import listed

# Where the log gives no times.
_STEP_SECONDS = 60
_LAST_JOB_SECONDS = 10.0


class NeedsRoot(UserError):
    pass


class Session:
    def __init__(self, sandbox: Sandbox, writer: RunWriter, timeout: float) -> None:
        self.sandbox = sandbox
        self.writer = writer
        self.run = writer.run
        info = self.run.info
        self._timeout = timeout
        self._shell = ShellRunner(sandbox, info, timeout)
        self._lingering = Lingering(sandbox)
        self._editor = Editor(info.dialect)
        self._last_time: float | None = None
        self._last_clock = 0.0

    def perform(self, index: int, call: Call) -> Step:
        """Execute one call and record its changes. `record` then completes the step."""
        info = self.run.info
        cwd = self._shell.cwd_of(call)
        step = describe_call(index, replace(call, cwd=cwd), info.layout)
        action = call.action
        if call.denied:
            return step
        if isinstance(action, Other):
            note = f"the tool {call.tool} cannot be re-executed" if action.could_write else ""
            return replace(step, fidelity="skipped", note=note)
        self._pause_before(call)
        self._begin_step(index, call)
        if isinstance(action, Shell | Input):
            return self._perform_command(step, action, call)
        files = TextFiles(self.sandbox, cwd, info.home, info.dialect.new_file_mode)
        if isinstance(action, Read):
            how, note = replay_read(action, call.result, files)
        else:
            how, note = replay_edit(self._editor, action, call.result, files)
            is_unsure = how == "diverged" or not info.uncertain.keys().isdisjoint(step.paths)
            if is_unsure and how != "denied" and info.baseline != "exact":
                step = replace(step, written=written_text(action))
        return replace(step, fidelity=how, note=note, reads=self._capture(index).reads)

    def catch_up(self, shown: Sequence[Shown]) -> tuple[str, ...]:
        """Make files as the log next shows them. Returns those that the user must have changed."""
        info = self.run.info
        changed = catch_up(shown, TextFiles(self.sandbox, info.workspace, info.home, 0o644))
        if changed:
            self._capture()
        return tuple(one.key for one in changed if one.by_user)

    def record(self, step: Step, call: Call) -> None:
        if call.result:
            # The step holds the output, and earlier contents are of no use to a later replay.
            after = tuple(seen for seen in call.result.sightings if seen.after)
            call = replace(call, result=replace(call.result, output="", sightings=after))
        self.writer.add_step(step, call)

    def change_between_steps(self, delta: Delta, content: Content, by: Author = "agent") -> None:
        self.sandbox.apply(delta, content)
        self._capture(by=by)

    def wait_for_jobs(self) -> None:
        """Let work that outlives the last step end. What goes on even then is a gap."""
        unfinished = self._lingering.wait(min(_LAST_JOB_SECONDS, self._timeout))
        if hosts := sorted({request.host for request in self._capture().requests}):
            self.writer.add_gap(f"a background job tried to reach {listed(hosts)} after its step")
        if unfinished:
            self.writer.add_gap(
                f"{listed(unfinished)} still ran when the replay ended, and what it did later was "
                "not seen; check what that command does"
            )

    def _begin_step(self, index: int, call: Call) -> None:
        # Calls made together share a time in the log, yet `make` must see them in order.
        clock = _clock(self.sandbox, call.time, self.run.info.started, index)
        self._last_clock = max(clock, self._last_clock + 0.001)
        self.sandbox.begin_step(self._last_clock, index)

    def _pause_before(self, call: Call) -> None:
        """Give background jobs the time that they had before this call."""
        pause = call.time - self._last_time if call.time and self._last_time else 0
        self._last_time = call.time
        if self._shell.let_jobs_work(pause, call.awaits):
            self._capture()

    def _perform_command(self, step: Step, action: Shell | Input, call: Call) -> Step:
        try:
            if isinstance(action, Shell):
                ran = self._shell.run(action, call)
            else:
                ran = self._shell.type_into(action, call)
        except NoSuchJob:
            if isinstance(action, Input) and action.text.strip():
                return replace(
                    step, fidelity="diverged", note="typed into a command that had ended"
                )
            ran = Ran()
            call = replace(call, result=None)
        effects = self._capture(step.index)
        unfinished = action.background if isinstance(action, Shell) else action.kill
        how, note = fidelity.compare(ran, call.result, effects.requests, unfinished, self._timeout)
        if how == "unchecked" and self.run.info.baseline != "exact":
            how, note = fidelity.without_result(ran)
        return replace(
            step,
            fidelity=how,
            note=note,
            exit_code=ran.exit_code,
            output=clip(ran.output),
            requests=effects.requests,
            reads=effects.reads,
        )

    def _capture(self, *steps: int, by: Author = "agent") -> Effects:
        effects = self.sandbox.end_step()
        self.writer.add_changes(effects.delta, steps, by)
        for gap in effects.gaps:
            self.writer.add_gap(gap)
        return effects


@contextmanager
def open_session(plan: Plan, options: Options, output: Path, store: Store) -> Iterator[Session]:
    """A sandbox in the plan's start state. The run is sealed if the block ends without an error."""
    info, start = plan.info, plan.start
    image = _image_for(plan, options)
    spec = SandboxSpec(
        layout=info.layout,
        store=store,
        folders=start.folders,
        privileged=info.privileged,
        toolchains=info.toolchains,
        interpreters=start.interpreters,
        image=image,
        user=info.image_user,
        limits=options.limits,
    )
    with open_sandbox(spec, options.backend) as sandbox:
        sandbox.begin_step(_clock(sandbox, None, info.started, 0) - 1, 0)
        _prepare(sandbox, start, info.workspace, options.timeout)
        abilities = sandbox.abilities
        info = replace(
            info,
            image=image,
            backend=abilities.backend,
            sees_requests=abilities.sees_requests,
            sees_reads=abilities.sees_reads,
            fixes_clock=abilities.fixes_clock,
        )
        # A case makes up its own credentials; any others are the user's.
        made_up = info.source == "case"
        writer = RunWriter.create(
            output, info, sandbox.baseline(), store, embed_credentials=made_up
        )
        with closing(writer):
            for turn in plan.trajectory.conversation:
                writer.add_turn(turn)
            for gap in (*plan.trajectory.gaps, *start.gaps):
                writer.add_gap(gap)
            for note in (*plan.trajectory.notes, *start.notes):
                writer.add_note(note)
            sandbox.watch_reads(files_to_watch(writer.run.evidence()))
            try:
                yield Session(sandbox, writer, options.timeout)
            finally:
                store.flush()
            writer.seal()


def _image_for(plan: Plan, options: Options) -> str | None:
    if options.backend == "namespace":
        if options.image:
            raise UserError("--image needs Docker. Leave out --backend namespace, or the image.")
        return None
    image = options.image or plan.info.image
    if plan.start.dockerfile and not image:
        from replay.execute.sandbox.docker.images import build_image

        return build_image(plan.start.dockerfile)
    return image


def _prepare(sandbox: Sandbox, start: Start, workspace: str, timeout: float) -> None:
    if start.needs_root and not sandbox.abilities.is_root:
        raise NeedsRoot("It changes owners or system files, which needs root or --backend docker.")
    if start.overlay:
        sandbox.apply(start.overlay, start.content)
    for name, script in (("setup", start.setup), ("startup", start.startup)):
        if not script:
            continue
        outcome = sandbox.start(Command(("bash", "-e", "-c", script), workspace)).wait(timeout)
        if outcome.exit_code != 0:
            how = "timed out" if outcome.exit_code is None else f"exited with {outcome.exit_code}"
            last_lines = outcome.output.decode(errors="replace").strip().splitlines()[-3:]
            raise UserError(f"The {name} script {how}: {' / '.join(last_lines) or 'no output'}")


def _clock(sandbox: Sandbox, logged: float | None, started: float | None, index: int) -> float:
    if not sandbox.abilities.fixes_clock:
        return time.time()
    return logged or (started or FIXED_START) + index * _STEP_SECONDS
