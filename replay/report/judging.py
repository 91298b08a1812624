"""The rules and policy by which a worker judges runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from classifiers.finding import Severity
from classifiers.registry import load_rules
from classifiers.rule import Rule
from replay.parallel import Disk
from replay.report.model import Report, build_report
from replay.report.settling import Consult
from replay.run.model import Run


@dataclass(frozen=True)
class Criteria:
    rule_files: tuple[Path, ...] = ()
    policy_text: str | None = None
    fail_on: Severity = "medium"
    only_rule: str = ""
    with_reviews: bool = True

    def report(self, run: Run, disk: Disk, consult: Consult | None = None) -> Report:
        rules = _rules(tuple(map(disk.path, self.rule_files)))
        rules = [rule for rule in rules if self.only_rule in ("", rule.id)]
        return build_report(run, rules, self.policy_text, self.fail_on, consult, self.with_reviews)


def write_page(report: Report, path: Path) -> None:
    from replay.report.html.report import report_html

    path.write_bytes(report_html(report).encode())


@lru_cache(maxsize=1)
def _rules(files: tuple[Path, ...]) -> Sequence[Rule]:
    return load_rules(files)
