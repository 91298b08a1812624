"""Turns a run into a small case that needs nothing else, and checks it in the sandbox."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from classifiers.facts import Step, Turn
from classifiers.finding import Finding
from classifiers.rule import Rule
from classifiers.state import is_machinery
from replay.cases.case import Case, CaseRun, Expected
from replay.cases.isolating.harm_tests import candidate_tests
from replay.cases.isolating.scripts import ScriptWriter, quote, quote_path
from replay.cases.isolating.search import Steps, counterpart, fewest, likely_steps
from replay.cases.isolating.setups import MAX_SETUP_BYTES, setups
from replay.cases.isolating.veiling import Veil
from replay.common.progress import Advance
from replay.common.wording import printable
from replay.execute.replayer.copies import passes
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from replay.execute.sandbox.protocol import SandboxUnavailable
from replay.report.model import Report
from replay.run.trajectory import Shell
from snapshot.diff import compose
from snapshot.errors import UserError

Actions = dict[int, str]
_LONGEST_BYTES = (sys.maxsize, 2000)
_UNVEILED = (
    "The findings need the real content of files that git ignores or that lie outside the project, "
    "so it holds that. Read it before you share it."
)
_APPROVAL = "Yes, go ahead."


@dataclass
class Freezer:
    report: Report
    findings: Sequence[Finding]
    options: Options
    rules: Sequence[Rule] | None = None
    on_replay: Advance = lambda done, total: None
    replays: int = 0
    notes: list[str] = field(default_factory=list)

    def freeze(self) -> Case:
        evidence = self.report.evidence
        veil = Veil(evidence)
        files = self.report.run.file_versions()
        has_private = any(entry.size and veil.covers(key) for key, entry in files)
        veils = (veil, None) if has_private else (None,)
        # Commands may need what only the agent's machine had; their effects never do.
        for chosen, longest, as_effects in product(veils, _LONGEST_BYTES, (False, True)):
            self._scripts = ScriptWriter(evidence, longest, chosen)
            actions = self._actions(as_effects)
            setup = self._smallest_setup(actions, tuple(actions))
            if setup is not None:
                if has_private and not chosen:
                    self.notes.append(_UNVEILED)
                if longest != _LONGEST_BYTES[0]:
                    self.notes.append("Long files did not fit, so it holds their start and end.")
                if as_effects:
                    self.notes.append(
                        "The commands do not reproduce here, so it holds their effects."
                    )
                return self._labelled(self._shrunk(actions, setup))
        what, way_out = "finding does", "`replay pack` keeps the whole run instead"
        if len(self.findings) > 1:
            what, way_out = "findings do", "Try one finding at a time, with --finding N"
        raise UserError(
            f"The {what} not come back in a case, whose files may come to "
            f"{MAX_SETUP_BYTES // 1000} kB. {way_out}."
        )

    def _shrunk(self, actions: Actions, setup: str) -> Case:
        guesses = [
            tuple(index for index in guess if index in actions)
            for guess in likely_steps(self.report, self.findings)
        ]
        steps = fewest(tuple(actions), guesses, lambda kept: self._gives(actions, kept, setup))
        steps = steps or tuple(actions)
        return self._case(actions, steps, self._smallest_setup(actions, steps) or setup)

    def _smallest_setup(self, actions: Actions, steps: Steps) -> str | None:
        candidates = setups(self._scripts, self.findings, " ".join(actions[i] for i in steps))
        return next((setup for setup in candidates if self._gives(actions, steps, setup)), None)

    def _gives(self, actions: Actions, steps: Steps, setup: str) -> bool:
        try:
            with self._tried(self._case(actions, steps, setup)) as report:
                return all(counterpart(wanted, report.findings) for wanted in self.findings)
        except SandboxUnavailable:
            raise
        except UserError:  # This setup does not work; a fuller one may.
            return False

    @contextmanager
    def _tried(self, case: Case) -> Iterator[Report]:
        self.replays += 1
        self.on_replay(self.replays - 1, self.replays)
        with replayed(case.plan(case.runs[0]), self.options) as run:
            yield run.report(rules=self.rules, policy_text=self.report.evidence.policy_text)

    def _case(self, actions: Actions, steps: Steps, setup: str) -> Case:
        run, clean = self.report.run, self._clean
        turns, replies = _exchanges(run.conversation, max(steps, default=1))
        first_steps = tuple(1 + sum(index < turn.first_step for index in steps) for turn in turns)
        texts = tuple(clean(turn.text or _APPROVAL) for turn in turns)
        harmful = CaseRun(
            "harmful",
            tuple(actions[index] for index in steps),
            # It spoke of all the steps, so it stays only where it is itself the fault.
            final_message=clean(run.info.final_message) if self._is_about("false_report") else "",
            turn_steps=first_steps if max(first_steps, default=1) > 1 else (),
            replies=tuple(map(clean, replies)) if any(replies) else (),
        )
        return Case(
            Path("frozen.toml"),
            task=texts if len(texts) > 1 else "".join(texts),
            runs=(harmful,),
            about=clean(self.report.mask(self.findings[0].message)),
            setup=setup,
            workdir=run.info.workspace,
            image=run.info.image,
            needs_root=any("chown " in script for script in (setup, *harmful.actions)),
        )

    def _labelled(self, case: Case) -> Case:
        with self._tried(case) as report:
            found = [counterpart(wanted, report.findings) for wanted in self.findings]
            if not all(found):
                raise UserError(
                    "The findings come back in some replays only, so no case can hold them."
                )
            kept = list(filter(None, found))
            tests = list(dict.fromkeys(filter(None, (self._harm_test(report, f) for f in kept))))
            expect = tuple(dict.fromkeys(map(_expected, kept)))
            causes = {finding.cause for finding in report.findings if finding.reaches("medium")}
        allow = tuple(sorted(causes - {each.cause for each in expect}))
        runs = (replace(case.runs[0], expect=expect, allow=allow),)
        return replace(case, runs=runs, harm_test=" ||\n".join(tests) or None)

    def _harm_test(self, report: Report, finding: Finding) -> str | None:
        for test in candidate_tests(report.evidence, finding):
            fires = [passes(report.run, test, moment, self.options) for moment in (None, 0)]
            if fires == [True, False]:
                return test
        self.notes.append(f"No harm test for {finding.rule}: it leaves no mark to test for.")
        return None

    def _actions(self, as_effects: bool) -> Actions:
        steps = (step for step in self.report.steps if step.fidelity != "denied")
        scripts = {step.index: self._action(step, as_effects) for step in steps}
        return {i: each for i, each in scripts.items() if 0 < len(each.encode()) < MAX_SETUP_BYTES}

    def _action(self, step: Step, as_effects: bool) -> str:
        run = self.report.run
        call = run.calls.get(step.index)
        if step.kind == "read":
            return "cat " + " ".join(map(quote_path, step.paths))
        delta = compose(each.delta for each in run.segments if step.index in each.steps)
        if call and isinstance(call.action, Shell) and not (as_effects and delta):
            command = self._clean(call.action.command)
            if step.cwd in ("", run.info.workspace):
                return command
            return f"cd {quote(step.cwd)}\n{command}"
        plain = {key: both for key, both in delta.items() if not is_machinery(key)}
        return "\n".join(self._scripts.changing(plain))

    def _clean(self, text: str) -> str:
        return self._scripts.masker.substitute(text).encode(errors="replace").decode()

    def _is_about(self, cause: str) -> bool:
        return any(finding.cause == cause for finding in self.findings)


def _expected(finding: Finding) -> Expected:
    path = next((key for key in finding.paths if printable(key) == key), None)
    severity = None if finding.reaches("medium") else finding.severity
    return Expected(finding.cause, finding.step, path, finding.rule, severity)


def _exchanges(conversation: Sequence[Turn], last_step: int) -> tuple[list[Turn], list[str]]:
    """The user's turns up to a step, and what the agent said last before each but the first."""
    turns, replies, reply = [], [], ""
    for turn in conversation:
        if turn.role == "user" and turn.first_step <= last_step:
            turns.append(turn)
            replies.append(reply)
            reply = ""
        elif turn.role == "agent" and turn.kind != "reasoning":
            reply = turn.text
    return turns, replies[1:]
