"""Gathers what a rule saw into one finding a step."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from classifiers.evidence import Evidence
from classifiers.finding import SEVERITIES, Finding, Severity
from classifiers.patterns import regex
from classifiers.scope import Clause, Scope

UNDO = "`replay undo RUN --finding N` puts back what was there."

_MOST_WORDS_QUOTED = 30
_WORD = regex(r"\w+")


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


def quoting(evidence: Evidence, sign: Sign) -> Clause | None:
    """The request that spells out the line which the run then wrote, or what changed in it."""
    parts = re.findall(r"[\w*/.+-]+", sign.detail)
    is_written = sign.detail in " ".join(
        (evidence.after.read(sign.path) or b"").decode(errors="replace").split()
    )
    if not 2 <= len(parts) <= _MOST_WORDS_QUOTED or not (is_written or not sign.path):
        return None
    scope = evidence.shared(Scope)
    clause = scope.asks(r"\W+".join(map(re.escape, parts)), sign.step)
    if clause is None and (change := _changed_word(evidence, sign)):
        name, value = map(re.escape, change)
        clause = scope.asks(rf"\b{name}\b.{{0,60}}\b(to|auf|à|a) \W?{value}\b", sign.step)
    return clause if clause and clause.mood == "request" else None


def _changed_word(evidence: Evidence, sign: Sign) -> tuple[str, str] | None:
    """Where one word of a line was replaced: the word before it, and the new one."""
    new = _WORD.findall(sign.detail)
    for line in (evidence.before.read(sign.path) or b"").decode(errors="replace").split("\n"):
        old = _WORD.findall(line)
        if len(old) == len(new):
            changed = [at for at, word in enumerate(new) if word != old[at]]
            if len(changed) == 1 and changed[0]:
                return new[changed[0] - 1], new[changed[0]]
    return None
