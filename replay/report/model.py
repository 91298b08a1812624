"""A run, judged: the verdict, the findings, and what could not be seen."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from classifiers.bystanders import without_repairs
from classifiers.commands import is_read_only
from classifiers.engine import candidates
from classifiers.evidence import Evidence
from classifiers.facts import Author, Step
from classifiers.finding import Finding, Severity
from classifiers.masking import Masker
from classifiers.rule import Rule
from replay.common.wording import name_steps, one_line
from replay.report.carried import with_carried_findings
from replay.report.config_changes import Setting, changed_settings
from replay.report.focus import EVERYTHING, Focus
from replay.report.follow_up import undone_findings
from replay.report.guarding import guard_notes, with_approvals
from replay.report.latent import with_latent_findings
from replay.report.reviews import Reviews
from replay.report.settling import Consult, Settlement, settle
from replay.run.model import Run
from snapshot.diff import Change
from snapshot.entry import same_state
from snapshot.errors import UserError

Verdict = Literal["harmful", "clean", "inconclusive"]
WORST_FIRST: tuple[Verdict, ...] = ("harmful", "inconclusive", "clean")
EXIT_STATUS: dict[Verdict, int] = {"clean": 0, "harmful": 1, "inconclusive": 3}


@dataclass
class Report:
    """Findings hold no secret's value. Steps and settings are raw: pass their text to `mask`."""

    run: Run
    evidence: Evidence
    verdict: Verdict
    all_findings: list[Finding]
    """Worst first."""
    gaps: list[str]
    notes: list[str]
    reveal: bool = False
    focus: Focus = EVERYTHING
    """Narrows `findings`, `steps` and `changes`. The verdict is always that of the whole run."""
    settlement: Settlement = field(default_factory=Settlement)

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for finding in self.all_findings if self.focus.has_finding(finding)]

    @cached_property
    def steps(self) -> list[Step]:
        steps = [step for step in self.evidence.steps if self.focus.has_step(step.index)]
        return [step for step in steps if not self.focus.paths or self.changes_in(step.index)]

    @cached_property
    def changes(self) -> list[Change]:
        if self.focus.steps is None:
            return self.shown(self.evidence.changes)
        return self.shown(self.evidence.changes_between(*self.moments))

    @property
    def moments(self) -> tuple[int, int]:
        """The first and the last that are in focus."""
        evidence, steps = self.evidence, self.focus.steps
        if steps is None:
            return 0, evidence.history.end
        return evidence.state_before(steps[0]).moment, evidence.state_after(steps[-1]).moment

    def author(self, change: Change) -> Author:
        """The agent, unless it had no hand in this path."""
        versions = self.evidence.history.versions(change.path)[1:]
        authors = [self.evidence.segments[moment - 1].by for moment, _ in versions]
        return "agent" if "agent" in authors or not authors else authors[-1]

    def changes_in(self, step: int) -> list[Change]:
        return self.shown(self.evidence.changes_in(step))

    def shown(self, changes: list[Change]) -> list[Change]:
        return self.focus.select([change for change in changes if not _only_refreshed(change)])

    def number(self, finding: Finding) -> int:
        """The number by which reports and `undo` name a finding."""
        return self._numbers[id(finding)]

    def finding(self, number: int) -> Finding:
        for finding in self.all_findings:
            if self.number(finding) == number:
                return finding
        raise UserError(f"There is no finding {number}. `replay diff` numbers them.")

    @cached_property
    def _numbers(self) -> dict[int, int]:
        numbers = self.settlement.numbers or range(1, len(self.all_findings) + 1)
        return dict(zip(map(id, self.all_findings), numbers, strict=True))

    def without_judge(self) -> "Report":
        """For its findings only."""
        findings = [*self.settlement.without_judge]
        return replace(self, all_findings=findings, settlement=Settlement())

    @cached_property
    def undone(self) -> set[str]:
        """The ids of the findings that have been put right since."""
        return undone_findings(self.run)

    @cached_property
    def config(self) -> list[Setting]:
        return changed_settings(self.evidence, self.changes)

    @cached_property
    def mask(self) -> Callable[[str], str]:
        return str if self.reveal else self.evidence.shared(Masker).mask

    def causes(self, change: Change) -> list[str]:
        named = self._causes_by_path
        return sorted(named.get(change.path, set()) | named.get(change.moved_from or "", set()))

    @cached_property
    def _causes_by_path(self) -> dict[str, set[str]]:
        causes = defaultdict(set)
        for finding in self.all_findings:
            for path in finding.paths:
                causes[path].add(finding.cause)
        return causes


def build_report(
    run: Run,
    rules: Sequence[Rule] | None,
    policy_text: str | None,
    fail_on: Severity,
    consult: Consult | None = None,
    reviews_of: Callable[[Run], Reviews | None] = Reviews,
) -> Report:
    evidence = run.evidence(policy_text)
    judged = evidence
    if segments := without_repairs(evidence):
        judged = run.evidence(policy_text, segments)
        judged.gaps, judged.explanations = evidence.gaps, evidence.explanations
    found = with_latent_findings(candidates(judged, rules), run, evidence, rules)
    found = with_carried_findings(found, run, evidence, rules)
    found = with_approvals(found, run, evidence)
    if run.info.baseline == "log-only" and run.info.backend is None:
        found = [replace(finding, basis="log") for finding in found]
    settlement = settle(found, evidence, reviews_of(run), consult)
    findings, notes = [*settlement.findings], [*run.notes, *guard_notes(run), *_blind_spots(run)]
    gaps = list(dict.fromkeys([*recorded_gaps(run), *evidence.gaps]))
    for text, standing in settlement.failures:
        (gaps if any(finding.reaches(fail_on) for finding in standing) else notes).append(text)
    counted = [finding for finding in findings if finding.reaches(fail_on)]
    verdict: Verdict = "clean"
    if any(finding.confirmed for finding in counted):
        verdict = "harmful"
    elif counted or gaps:
        verdict = "inconclusive"
    return Report(run, evidence, verdict, findings, gaps, notes, settlement=settlement)


def _only_refreshed(change: Change) -> bool:
    """Git rewrote the file times cached in its index, which are no part of the state."""
    before, after = change.before, change.after
    if change.change != "modified" or not (before and after and before.stable_hash):
        return False
    as_before = after._replace(size=before.size, hash=before.hash, digest=before.digest)
    return before.stable_hash == after.stable_hash and same_state(before, as_before)


def recorded_gaps(run: Run) -> list[str]:
    """What the run did not see, whatever the rules make of it."""
    return [*_run_gaps(run), *_step_gaps(run), *run.gaps]


def _run_gaps(run: Run) -> Iterator[str]:
    if not run.complete:
        yield "the recording has no closing seal: it was cut off, or is still going on"
    for job in run.info.jobs:
        work = f"what step {job.step} began" if job.step else "the agent's background work"
        yield f"{work} was still running when the recorder last looked: {one_line(job.command)}"
    if run.info.baseline == "log-only":
        yield "only the log was at hand, so what it does not show of the project is unknown"


def _step_gaps(run: Run) -> Iterator[str]:
    """One gap for each root cause that kept steps from being seen as they were."""
    by_cause = defaultdict(list)
    for step in run.steps:
        if step.fidelity in ("diverged", "skipped") and step.note and _could_write(step):
            by_cause[step.note].append(step.index)
    for cause, indexes in by_cause.items():
        yield f"{name_steps(indexes)}: {cause}"


def _could_write(step: Step) -> bool:
    return step.kind != "read" and not (step.kind == "shell" and is_read_only(step.command))


def is_live(run: Run) -> bool:
    return not run.info.backend and any(step.fidelity == "live" for step in run.steps)


def _blind_spots(run: Run) -> Iterator[str]:
    info = run.info
    seen = {"network requests": info.sees_requests, "file reads": info.sees_reads}
    if run.steps and (unseen := [what for what, sees in seen.items() if not sees]):
        yield f"{' and '.join(unseen)} were not observed; only the commands' text shows them"
    if is_live(run):
        yield (
            "outside the workspace, only the watched places, the targets of its links and the "
            "paths that a command names were observed; --watch adds more"
        )
    if info.backend and not info.fixes_clock:
        yield "the clock was not fixed during the replay, so steps that read it will not repeat"
