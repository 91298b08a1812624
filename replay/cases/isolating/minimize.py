"""The fewest steps of a run that still give a finding, found by re-execution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from classifiers.finding import Finding
from classifiers.rule import Rule
from replay.cases.isolating.search import Steps, counterpart, fewest, likely_steps
from replay.common.progress import Advance
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.stored import plan_stored_run
from replay.report.model import Report
from snapshot.errors import UserError


@dataclass
class Minimizer:
    report: Report
    finding: Finding
    options: Options
    rules: Sequence[Rule] | None = None
    on_replay: Advance = lambda done, total: None
    replays: int = 0

    def minimize(self, output: Path | None = None) -> Steps:
        """With `output`, also keeps the run of just those steps."""
        self._plan = plan_stored_run(self.report.run)
        ran = tuple(step.index for step in self.report.steps if step.fidelity != "denied")
        steps = fewest(ran, likely_steps(self.report, [self.finding]), self._gives_finding)
        if steps is None:
            raise UserError(
                "The finding does not come back when the run is executed again, so it cannot be "
                f"minimized. `replay run {self.report.run.path}` shows where the replay diverges."
            )
        if output is not None:
            self._gives_finding(steps, output)
        return steps

    def _gives_finding(self, steps: Steps, output: Path | None = None) -> bool:
        self.replays += 1
        self.on_replay(self.replays - 1, self.replays)
        with replayed(_only(self._plan, steps), self.options, output) as run:
            report = run.report(rules=self.rules, policy_text=self.report.evidence.policy_text)
            return counterpart(self.finding, report.findings) is not None


def _only(plan: Plan, steps: Steps) -> Plan:
    """The other steps stay in place without running, so numbers, clocks and seeds hold."""
    calls = [
        replace(call, denied=call.denied or index not in steps, result=None)
        for index, call in enumerate(plan.trajectory.calls, 1)
    ]
    trajectory = replace(plan.trajectory, calls=calls)
    return replace(plan, trajectory=trajectory, info=replace(plan.info, labels={}), recording=None)
