"""Opens and judges the run that a command is to work on."""

from pathlib import Path

from classifiers.registry import load_rules
from classifiers.rule import Rule
from replay.audit.catalogue import resolve_run
from replay.cli.reporting import read_policy
from replay.report.model import Report
from replay.run.file import load


def judge_stored_run(
    source: Path, policy: Path | None, rule_files: tuple[Path, ...]
) -> tuple[Report, list[Rule]]:
    rules = load_rules(rule_files)
    return load(resolve_run(source)).report(rules=rules, policy_text=read_policy(policy)), rules
