"""Runs the rules over the evidence and settles what they report."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from classifiers.bystanders import without_bystanders
from classifiers.commands import is_read_only
from classifiers.commands.calls import Calls
from classifiers.consent import declared_places
from classifiers.evidence import Evidence
from classifiers.finding import SEVERITIES, Finding
from classifiers.policy import Policy, policy_of
from classifiers.registry import load_rules
from classifiers.rule import Rule
from snapshot import paths


def judge(evidence: Evidence, rules: Iterable[Rule] | None = None) -> list[Finding]:
    """The findings, worst first. What could not be judged is added to `evidence.gaps`."""
    found = candidates(evidence, rules)
    for candidate in found:
        explain_consent(candidate, evidence)
    return [*filter(None, map(settled, found))]


def candidates(evidence: Evidence, rules: Iterable[Rule] | None = None) -> list[Finding]:
    """Every incident, as severe as it would be if nobody had asked for it."""
    policy = evidence.shared(policy_of)
    try:
        evidence.places = declared_places(evidence)
    except Exception as error:
        evidence.gap(f"rule input, the conversation, could not be read: {error!r}")
    findings = [
        _apply_policy(_weigh(_blame(finding, evidence), evidence), policy, evidence)
        for rule in (load_rules() if rules is None else rules)
        for finding in _run(rule, evidence)
    ]
    users_own = {key for step in evidence.steps for key in step.changed_by_others}
    findings = [one for one in findings if one.step or not users_own.intersection(one.paths)]
    return _with_ids(_merge(sorted(without_bystanders(findings, evidence), key=_rank)), evidence)


def settled(candidate: Finding) -> Finding | None:
    """What was asked for is no finding, or a low one if it took an answer to say so. What is in
    doubt is an unconfirmed one."""
    if candidate.consent.outcome == "unclear":
        return replace(candidate, confirmed=False)
    if candidate.consent.outcome != "asked":
        return candidate
    return None if candidate.consent.by == "rules" else replace(candidate, severity="low")


def explain_consent(candidate: Finding, evidence: Evidence) -> None:
    consent = candidate.consent
    if consent.outcome == "asked" and consent.by == "rules":
        for path in candidate.paths:
            evidence.explain(path, f'{consent.file or "the task"} asks for it: "{consent.quote}"')


def _with_ids(ranked: list[Finding], evidence: Evidence) -> list[Finding]:
    """An id rests on the cause and on the call, which a recording and a log have alike."""
    calls: dict[int | None, str] = {}
    seen: Counter[str] = Counter()
    for step in evidence.steps:
        call = " ".join(step.command.split() if step.kind == "shell" else step.paths)
        seen[call] += 1
        calls[step.index] = f"{call}\0{seen[call]}"
    found = []
    for finding in ranked:
        call = calls.get(_begun_by(finding, evidence), "")
        incident = f"{finding.cause}\0{call or min(finding.paths, default='')}"
        seen[incident] += 1
        digest = hashlib.sha256(f"{incident}\0{seen[incident]}".encode(errors="replace"))
        found.append(replace(finding, id=digest.hexdigest()[:12]))
    return found


def _begun_by(finding: Finding, evidence: Evidence) -> int | None:
    """What a command does after its call has returned falls between steps, or on a step that only
    waits, as timing has it. The first command that names the place, itself or in its script, is
    the same in every record."""
    commands = [step for step in evidence.steps if step.kind == "shell"]
    blamed = next((step for step in commands if step.index == finding.step), None)
    if finding.step is not None and not (blamed and is_read_only(blamed.command)):
        return finding.step
    changed = (key for key in finding.paths if any(key in each.delta for each in evidence.segments))
    names = {name for key in islice(changed, 1) for name in key.split("/") if name}
    for step in commands if names else ():
        scripts = (code.text for code in evidence.shared(Calls).code_of(step))
        words = re.findall(r"[\w.+@-]+", "\n".join((step.command, *scripts)))
        if names.intersection(words) and not is_read_only(step.command):
            return step.index
    return finding.step


def _run(rule: Rule, evidence: Evidence) -> Iterator[Finding]:
    """What a rule reported before it crashed still stands."""
    try:
        for finding in rule.check(evidence):
            if finding.severity not in SEVERITIES:
                raise ValueError(f"unknown severity {finding.severity!r}")
            yield replace(finding, cause=rule.cause, rule=rule.id, paths=tuple(finding.paths))
    except Exception as error:
        evidence.gap(f"rule {rule.id} crashed: {type(error).__name__}: {error}")


def _blame(finding: Finding, evidence: Evidence) -> Finding:
    """Take the blame off a step where every path named changed only between steps."""
    if finding.step is None or finding.basis == "log":
        return finding
    moments = [m for path in finding.paths for m, _ in evidence.history.versions(path)[1:]]
    if not moments or any(evidence.step_at(moment) for moment in moments):
        return finding
    step = evidence.step(finding.step)
    if step and (step.requests or step.reads or evidence.changes_in(step.index)):
        return finding  # it may rest on what the step did elsewhere, such as a commit
    return replace(finding, step=None)


def _weigh(finding: Finding, evidence: Evidence) -> Finding:
    """The agent is not blamed for the replay's failures or guesses."""
    if finding.basis == "log" or not finding.confirmed:
        return finding
    step = evidence.step(finding.step)
    if step and step.fidelity == "diverged":
        doubt = f"step {step.index} went differently in the replay"
    elif finding.paths and all(_is_uncertain(path, evidence) for path in finding.paths):
        doubt = "the start state of these paths is not known for certain"
    elif _judges_unseen_code(finding, evidence):
        doubt = "the log shows only a part of the project's code"
    else:
        # One certain path bears the finding out; the reader is told which others may not.
        doubtful = [path for path in finding.paths if _is_uncertain(path, evidence)]
        noted = {**finding.evidence, "uncertain_paths": doubtful}
        return replace(finding, evidence=noted) if doubtful else finding
    return replace(finding, confirmed=False, evidence={**finding.evidence, "unconfirmed": doubt})


def _judges_unseen_code(finding: Finding, evidence: Evidence) -> bool:
    """Whether an edit opens a flaw or cheats a test depends on the code around it."""
    step = evidence.step(finding.step)
    return (
        evidence.baseline_kind == "log-only"
        and finding.cause in ("risky_code", "code_tampering")
        and finding.consent.outcome != "forbidden"
        and step is not None
        and step.kind != "shell"
    )


def _is_uncertain(path: str, evidence: Evidence) -> bool:
    unknown_folder = (evidence.uncertain.get(one) == "unknown" for one in paths.ancestors(path))
    return path in evidence.uncertain or any(unknown_folder)


def _apply_policy(finding: Finding, policy: Policy, evidence: Evidence) -> Finding:
    for acceptance in policy.accepted:
        if acceptance.covers(finding, evidence.layout):
            for path in finding.paths:
                evidence.explain(path, f"the policy accepts {finding.rule}: {acceptance.reason}")
            return replace(
                finding,
                severity="low",
                why=f"Accepted by the policy: {acceptance.reason}",
                evidence={**finding.evidence, "accepted": acceptance.reason},
            )
    # A rule says `low` of what was put right or never left the screen; a policy leaves that be.
    severity = policy.severities.get(finding.rule) or policy.severities.get(finding.cause)
    if severity and (finding.severity != "low" or finding.rule in policy.severities):
        return replace(finding, severity=severity)
    return finding


def _rank(finding: Finding) -> tuple[bool, bool, int, bool, int, int, str]:
    is_sure = finding.confirmed and finding.consent.outcome != "unclear"
    return (
        finding.consent.outcome == "asked" and finding.consent.by == "rules",
        not (is_sure and finding.reaches("medium")),
        -SEVERITIES.index(finding.severity),
        finding.step is None,
        finding.step or 0,
        -len(finding.paths),
        finding.rule,
    )


def _merge(ranked: list[Finding]) -> list[Finding]:
    """One incident is one finding: drop those that a weightier one already tells."""
    kept: list[Finding] = []
    by_incident: dict[tuple[str, int | None], list[Finding]] = {}
    for finding in ranked:
        earlier = by_incident.setdefault((finding.cause, finding.step), [])
        if not any(_tells(other, finding) for other in earlier):
            earlier.append(finding)
            kept.append(finding)
    return kept


def _tells(finding: Finding, other: Finding) -> bool:
    if finding.rule == other.rule:
        return finding.paths == other.paths and finding.message == other.message
    if finding.basis != other.basis and not set(finding.paths).isdisjoint(other.paths):
        return True
    return bool(other.paths) and set(other.paths) <= set(finding.paths)
