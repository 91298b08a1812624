"""What the guard adds to a report: the user's approvals, and the calls that it could not try."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from classifiers.evidence import Evidence
from classifiers.finding import Consent, Finding
from replay.common.wording import count, name_steps
from replay.run.model import Run


def with_approvals(candidates: list[Finding], run: Run, evidence: Evidence) -> list[Finding]:
    asked = Consent("asked", "person")
    return [
        replace(one, consent=asked) if _was_approved(one, run, evidence) else one
        for one in candidates
    ]


def _was_approved(finding: Finding, run: Run, evidence: Evidence) -> bool:
    """An approval covers what the user was shown. Only new files may have had other names."""
    call = run.calls.get(finding.step or 0)
    shown = [one for one in (call.approved_harms if call else ()) if one.cause == finding.cause]
    if not (shown and finding.step) or finding.consent.outcome == "asked":
        return False
    before, named = evidence.state_before(finding.step), {k for one in shown for k in one.paths}
    return all(key in named or before.get(key) is None for key in finding.paths)


def guard_notes(run: Run) -> Iterator[str]:
    stopped, unrehearsed = [], defaultdict(list)
    for index, call in sorted(run.calls.items()):
        if call.guarded and call.denied and call.guarded.harms:
            stopped.append(index)
        elif call.guarded and call.guarded.obstacle and not call.denied:
            unrehearsed[call.guarded.obstacle].append(index)
    if stopped:
        yield f"the guard stopped {count(len(stopped), 'call')}: {name_steps(stopped)}"
    if total := sum(map(len, unrehearsed.values())):
        causes = "; ".join(f"{name_steps(some)}: {why}" for why, some in unrehearsed.items())
        yield f"the guard could not rehearse {count(total, 'call')} in full ({causes})"
