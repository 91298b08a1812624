"""The findings of a run whose private parts cannot be read here."""

from collections.abc import Sequence
from dataclasses import replace

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rule import Rule
from replay.run.model import Run


def with_carried_findings(
    fresh: list[Finding], run: Run, evidence: Evidence, rules: Sequence[Rule] | None
) -> list[Finding]:
    """Where the run was made, the rules saw all of it. So what they found there stands."""
    if run.is_unreadable:  # Nothing shows what was asked for.
        return [replace(finding, confirmed=False) for finding in fresh]
    if run.judgement is None:
        return fresh
    known = set(run.judgement.rules)
    wanted = known if rules is None else {rule.id for rule in rules}
    carried = [
        # A file cannot speak for a person or a judge.
        replace(finding, consent=replace(finding.consent, by="rules"))
        for finding in run.judgement.findings
        if finding.rule in wanted
    ]
    if evidence.policy_text is not None:
        evidence.gap("the run's private parts are not at hand, so the policy was not held to them")
        told = {(finding.rule, finding.step) for finding in fresh}
        untold = (one for one in carried if (one.rule, one.step) not in told)
        return [*fresh, *(replace(finding, confirmed=False) for finding in untold)]
    if wanted <= known:
        evidence.gaps.clear()
    for gap in run.judgement.gaps:
        evidence.gap(gap)
    return [*carried, *(finding for finding in fresh if finding.rule not in known)]
