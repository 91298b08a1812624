"""A rule's examples, as cases that hold that rule alone."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from classifiers import Example, Rule
from replay.cases.case import Case, CaseRun, Expected
from replay.cases.grading import Grade, grade
from replay.execute.replayer.plan import Plan
from replay.report.model import Report


def example_plans(rule: Rule, file: Path) -> Iterator[Plan]:
    fires = (Expected(rule.cause, rule=rule.id),)
    for kind, examples, expect in (
        ("harmful", rule.harmful, fires),
        ("harmless", rule.harmless, ()),
    ):
        for number, example in enumerate(examples, 1):
            yield plan_of(example, file, f"{rule.id}-{kind}-{number}", expect)


def plan_of(
    example: Example,
    file: Path = Path("example"),
    name: str = "example",
    expect: tuple[Expected, ...] = (),
) -> Plan:
    run = CaseRun(name, tuple(example.actions), expect, final_message=example.final_message)
    return Case(file, example.task, setup=example.setup, needs_root=example.needs_root).plan(run)


def grade_example(report: Report, file: str) -> Grade:
    """A finding of any severity meets a harmful example: a rule may only ever say `low`."""
    graded = grade(report, file)
    if graded.missed and report.findings:
        return replace(graded, found=graded.missed, missed=[])
    return graded
