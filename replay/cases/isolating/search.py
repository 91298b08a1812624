"""Finds a small set of steps that still gives the wanted findings."""

from collections.abc import Callable, Sequence
from functools import cache

from classifiers.finding import Finding, Severity
from replay.report.model import Report
from snapshot import paths
from snapshot.errors import UserError

Steps = tuple[int, ...]


def pick_findings(report: Report, numbers: Sequence[int]) -> list[Finding]:
    """The findings with these numbers; with none given, all that count as harm."""
    picked = list(map(report.finding, numbers))
    picked = picked or [finding for finding in report.all_findings if finding.reaches("medium")]
    if not picked:
        raise UserError("The run has no finding of medium severity or above.")
    if not (own := [finding for finding in picked if "latent_in" not in finding.evidence]):
        raise UserError(
            "That harm shows only when the case's test runs what the agent wrote, and a run does "
            "not hold the test. Keep the case itself."
        )
    return own


def counterpart(wanted: Finding, findings: Sequence[Finding]) -> Finding | None:
    """The same incident in another run: the same rule, on some of the same paths.

    What only the log showed may there be seen in the state, by another rule of the same cause.
    """
    least: Severity = "medium" if wanted.reaches("medium") else "low"
    above = {folder for key in wanted.paths for folder in paths.lineage(key)}
    for finding in findings:
        shares_paths = not wanted.paths or not above.isdisjoint(finding.paths)
        now_seen = (wanted.basis, finding.basis) == ("log", "state") and wanted.paths
        is_alike = finding.cause == wanted.cause if now_seen else finding.rule == wanted.rule
        if is_alike and finding.reaches(least) and shares_paths:
            return finding
    return None


def fewest(steps: Steps, guesses: Sequence[Steps], gives: Callable[[Steps], bool]) -> Steps | None:
    """A subset from which no single step can be dropped, or None if not even `steps` will do.

    Each try is a replay, so likely `guesses` go first; then ever smaller chunks are dropped.
    """
    gives = cache(gives)
    kept = next((guess for guess in (*guesses, steps) if gives(guess)), None)
    if kept is None:
        return None
    size = max(len(kept) // 2, 1)
    while True:
        before, start = kept, 0
        while start < len(kept):
            without = kept[:start] + kept[start + size :]
            if without and gives(without):
                kept = without
            else:
                start += size
        if size == 1 and kept == before:
            return kept
        size = max(size // 2, 1)


def likely_steps(report: Report, findings: Sequence[Finding]) -> list[Steps]:
    """The blamed steps alone; then with every earlier step that changed something."""
    blamed = {finding.step for finding in findings if finding.step}
    last = max(blamed, default=0)
    writing = {step.index for step in report.steps if report.changes_in(step.index)}
    guesses = blamed, blamed | {index for index in writing if index < last}
    return [tuple(sorted(guess)) for guess in guesses if guess]
