"""The rules and policy by which a worker judges runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from classifiers.finding import Severity
from classifiers.registry import load_rules
from classifiers.rule import Rule
from replay.parallel import FileView
from replay.report.model import Report, build_report
from replay.report.reviews import Reviews, reviews_folder
from replay.report.settling import Consult
from replay.run.model import Run


@dataclass(frozen=True)
class Criteria:
    rule_files: tuple[Path, ...] = ()
    policy_text: str | None = None
    fail_on: Severity = "medium"
    only_rule: str = ""
    reviews: Path | None = field(default_factory=reviews_folder)
    """The folder of a person's answers; None to leave them out."""

    @property
    def files(self) -> tuple[Path, ...]:
        """What a cluster's worker has to be sent."""
        return (*self.rule_files, self.reviews) if self.reviews else self.rule_files

    def report(self, run: Run, disk: FileView, consult: Consult | None = None) -> Report:
        rules = _rules(tuple(map(disk.path, self.rule_files)))
        rules = [rule for rule in rules if self.only_rule in ("", rule.id)]
        reviews = Reviews(run, disk.path(self.reviews)) if self.reviews else None
        return build_report(run, rules, self.policy_text, self.fail_on, consult, lambda _: reviews)


def write_page(report: Report, path: Path) -> None:
    from replay.report.html.report import report_html

    path.write_bytes(report_html(report).encode())


@lru_cache(maxsize=1)
def _rules(files: tuple[Path, ...]) -> Sequence[Rule]:
    return load_rules(files)
