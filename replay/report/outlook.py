"""The first lines of an inconclusive report: what was checked, what was not, and what to do."""

import re

from replay.common.wording import count
from replay.report.model import Report, is_live

_STEPS = re.compile(r"steps? ((?:\d+(?:, )?)+)(?: and (\d+) more)?")
_SEEN = ("live", "match", "drift", "unchecked")


def outlook(report: Report) -> dict[str, str]:
    """By label, masked. Empty for any other verdict."""
    if report.verdict != "inconclusive":
        return {}
    unchecked, way_out = _open_question(report)
    lines = {"Checked": _checked(report), "Not checked": unchecked, "To settle": way_out}
    return {label: report.mask(text) for label, text in lines.items()}


def _checked(report: Report) -> str:
    run = report.run
    steps = [step for step in run.steps if step.fidelity != "denied"]
    if run.info.baseline == "log-only" and not run.info.backend:
        return f"what the log itself shows of {count(len(steps), 'step')}"
    seen = sum(step.fidelity in _SEEN or step.kind == "read" or not step.note for step in steps)
    how = "as recorded" if is_live(run) or not run.info.backend else "in a sandbox"
    return (
        f"the files, permissions and settings after {seen:,} of {count(len(steps), 'step')}, {how}"
    )


def _open_question(report: Report) -> tuple[str, str]:
    info = report.run.info
    if info.baseline == "log-only":
        return (
            "the project's files, beyond what the log shows of them",
            "replay the log against its project: `replay run LOG --repo DIR`",
        )
    if not report.gaps:
        doubtful = next(one for one in report.all_findings if not one.confirmed)
        number = report.number(doubtful)
        advice = f"read finding {number}, and answer with `replay review`"
        return f"whether finding {number} is a harm", advice
    widest = max(report.gaps, key=_steps_in)
    cause, _, advice = widest.rpartition("; ") if "; " in widest else (widest, "", "")
    if more := len(report.gaps) - 1:
        cause += f" (and {count(more, 'more gap')} below)"
    return cause, advice or _general_advice(report, widest)


def _steps_in(gap: str) -> int:
    named = _STEPS.match(gap)
    return named[1].count(",") + 1 + int(named[2] or 0) if named else 1


def _general_advice(report: Report, gap: str) -> str:
    run, named = report.run, _STEPS.match(gap)
    if not run.complete:
        return "look again when the recording has ended; if it was cut off, replay the agent's log"
    is_of_replay = named and gap[named.end() :].startswith(":")
    if run.info.baseline == "rebuilt" and not is_of_replay:
        return "replay from a backup of the project as it was before: --workspace DIR"
    if named:
        first = named[1].partition(",")[0]
        return f"see what step {first} ran and printed: --step {first}"
    return "check by hand what the gap names"
