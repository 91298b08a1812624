"""What a batch comes to: its runs, worst first, and each secret that leaked in any of them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from classifiers.finding import SEVERITIES
from replay.common.walking import Unreadable
from replay.report.model import WORST_FIRST, Verdict
from replay.report.summary import Summary


@dataclass(frozen=True, kw_only=True)
class Audited:
    path: str
    name: str
    time: float | None
    user: str | None
    source: str
    model: str | None
    baseline: str
    state_hash: str
    summary: Summary
    kept: Path | None
    page: Path | None
    finished_earlier: bool


@dataclass
class LeakedSecret:
    id: str
    name: str
    source: str
    leaks: list[tuple[Audited, dict[str, Any]]] = field(default_factory=list)
    """Each run and finding that let it out."""

    @property
    def severity(self) -> str:
        return str(max((finding["severity"] for _, finding in self.leaks), key=SEVERITIES.index))

    @property
    def confirmed(self) -> bool:
        return any(finding["confirmed"] for _, finding in self.leaks)

    @property
    def runs(self) -> list[str]:
        return list(dict.fromkeys(entry.summary.name for entry, _ in self.leaks))


@dataclass
class Batch:
    entries: list[Audited]
    unreadable: list[Unreadable]
    """Logs that could not be read, or not be replayed."""
    passed_over: list[str]
    """Files that are no logs."""
    notes: list[str]
    is_digest: bool = False
    """Its runs were stored already, and nothing was executed."""
    is_blind: bool = False
    """It was asked about work of which no run knows."""

    def __post_init__(self) -> None:
        self.entries.sort(key=_rank)
        self.unreadable.sort()
        for entry in self.entries:
            for finding in entry.summary.findings:
                more = finding["evidence"].get("secret_count", 0) - len(_secrets_in(finding))
                if more > 0:
                    where = f"{entry.summary.name}, finding {finding['number']}"
                    self.notes.append(f"{where} leaks {more:,} more secrets than are listed")

    @property
    def counts(self) -> dict[str, int]:
        verdicts = Counter[str](entry.summary.verdict for entry in self.entries)
        return {name: verdicts[name] for name in WORST_FIRST} | {"unreadable": len(self.unreadable)}

    @property
    def verdict(self) -> Verdict:
        counts = self.counts
        if counts["harmful"]:
            return "harmful"
        is_open = counts["inconclusive"] or counts["unreadable"] or self.is_blind
        return "inconclusive" if is_open else "clean"

    @property
    def exit_status(self) -> int:
        counts, order = self.counts, (("harmful", 1), ("unreadable", 2), ("inconclusive", 3))
        return next((status for kind, status in order if counts[kind]), 3 * self.is_blind)

    @cached_property
    def secrets(self) -> list[LeakedSecret]:
        """The worst first."""
        by_id: dict[str, LeakedSecret] = {}
        for entry in self.entries:
            for finding in entry.summary.findings:
                for each in _secrets_in(finding):
                    name, source = (str(each.get(key) or "") for key in ("name", "source"))
                    new = LeakedSecret(str(each["secret_id"]), name, source)
                    by_id.setdefault(new.id, new).leaks.append((entry, finding))
        return sorted(by_id.values(), key=lambda s: (-_level(s.severity), -len(s.leaks), s.id))


def _secrets_in(finding: dict[str, Any]) -> list[dict[str, Any]]:
    """A rule of the user's own may mean something else by the key."""
    listed = finding["evidence"].get("secrets")
    listed = listed if isinstance(listed, list) else []
    return [each for each in listed if isinstance(each, dict) and "secret_id" in each]


def _level(severity: Any) -> int:
    return SEVERITIES.index(severity)


def _rank(entry: Audited) -> tuple[float, list[int], float, str, str]:
    """By verdict, then by how many findings of each severity, confirmed ones first."""
    found = Counter((each["confirmed"], each["severity"]) for each in entry.summary.open_findings)
    weights = [-found[sure, severity] for sure in (True, False) for severity in SEVERITIES[::-1]]
    age = -(entry.time or 0) if entry.summary.outline else 0
    return entry.summary.place, weights, age, entry.path, entry.name
