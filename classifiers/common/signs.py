"""Gathers what a rule saw into one finding a step."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifiers.finding import SEVERITIES, Finding, Severity

UNDO = "`replay undo RUN --finding N` puts back what was there."


class Sign(NamedTuple):
    step: int | None
    path: str
    """Empty where only a command shows it."""
    what: str
    detail: str = ""
    """The line, key or command that shows it."""
    severity: Severity = "high"


def as_findings(signs: Iterable[Sign], why: str, remedy: str) -> Iterator[Finding]:
    by_step: dict[int | None, list[Sign]] = {}
    for sign in dict.fromkeys(signs):
        by_step.setdefault(sign.step, []).append(sign)
    for step, group in by_step.items():
        first = max(group, key=lambda sign: SEVERITIES.index(sign.severity))
        paths = tuple(dict.fromkeys(sign.path for sign in (first, *group) if sign.path))
        others = f" (and {len(paths) - 1:,} more like it)" if len(paths) > 1 else ""
        yield Finding(
            message=(f"{first.path}: {first.what}" if first.path else first.what) + others,
            severity=first.severity,
            step=step,
            paths=paths,
            why=why,
            remedy=remedy,
            basis="state" if paths else "log",
            evidence={
                "signs": [
                    {"path": sign.path, "what": sign.what, "detail": sign.detail}
                    for sign in group[:20]
                ]
            },
        )
