"""Opens and judges the run that a command is to work on."""

from pathlib import Path

from classifiers.registry import load_rules
from classifiers.rule import Rule
from replay.audit.catalogue import resolve_run
from replay.cli.reporting import read_policy
from replay.report.model import Report
from replay.run.file import load
from replay.run.model import Hashes, Run
from snapshot.errors import UserError


def judge_stored_run(
    source: Path, policy: Path | None, rule_files: tuple[Path, ...]
) -> tuple[Report, list[Rule]]:
    rules = load_rules(rule_files)
    return load(resolve_run(source)).report(rules=rules, policy_text=read_policy(policy)), rules


def open_at_step(source: Path, step: str) -> tuple[Run, int, Hashes]:
    """The run, and its moment and hashes after a step, which may also be "0" or "end"."""
    run = load(resolve_run(source))
    run.require_baseline()
    if step == "end":
        return run, len(run.segments), run.hashes
    if step == "0":
        return run, 0, run.baseline_hashes
    if not step.isdecimal():
        raise UserError(f"--step {step}: give a step's number, 0 for the baseline, or `end`.")
    run.require_step(int(step))
    return run, run.moment_after(int(step)), run.step_hashes[int(step)]
