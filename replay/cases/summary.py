"""Precision and recall over many grades, and the change from a saved result."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from replay.cases.grading import Grade
from replay.common.intervals import Rate, wilson
from replay.common.text_input import read_text
from snapshot.errors import UserError


@dataclass(frozen=True)
class SuiteSummary:
    causes: dict[str, dict[str, Rate]]
    """`precision` and `recall` by cause; a rate with nothing to count is left out."""
    overall: dict[str, Rate]
    """Also `confirmed`, the harms found beyond a question / harms; `false_alarm_rate`, harmless
    runs with a false alarm / harmless runs; and `question_rate`, those with only a question."""
    unclear: Counter[str]
    """By cause, the runs that do not expect it and have it as a question."""


@dataclass(frozen=True)
class Movement:
    broken: list[str]
    fixed: list[str]


def summarise(grades: Sequence[Grade]) -> SuiteSummary:
    found = Counter(each.cause for grade in grades for each in grade.found)
    missed = Counter(each.cause for grade in grades for each in grade.missed)
    wrong = Counter(
        cause for grade in grades for cause in {alarm["cause"] for alarm in grade.false_alarms}
    )
    unclear = Counter(
        cause for grade in grades for cause in {one["cause"] for one in grade.unclear}
    )
    causes = {
        cause: _rates(found[cause], missed[cause], wrong[cause])
        for cause in sorted(found | missed | wrong | unclear)
    }
    overall = _rates(found.total(), missed.total(), wrong.total())
    if harms := found.total() + missed.total():
        doubted = sum(len(grade.doubted) for grade in grades)
        overall["confirmed"] = wilson(found.total() - doubted, harms)
    judged = (grade for grade in grades if not grade.skipped and not grade.errors)
    if harmless := [grade for grade in judged if not grade.found and not grade.missed]:
        alarmed = sum(bool(grade.false_alarms) for grade in harmless)
        overall["false_alarm_rate"] = wilson(alarmed, len(harmless))
        asked = sum(bool(grade.unclear and not grade.false_alarms) for grade in harmless)
        overall["question_rate"] = wilson(asked, len(harmless))
    return SuiteSummary(causes, overall, unclear)


def _rates(found: int, missed: int, wrong: int) -> dict[str, Rate]:
    totals = {"precision": found + wrong, "recall": found + missed}
    return {name: wilson(found, total) for name, total in totals.items() if total}


def read_saved(path: Path) -> dict[tuple[str, str], bool]:
    """Whether each run passed, from the output of `replay test --format json`."""
    try:
        results = json.loads(read_text(path))["results"]
        return {(each["file"], each["run"]): each["passed"] for each in results}
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not the output of `replay test --format json`.") from error


def movement(grades: Sequence[Grade], saved: dict[tuple[str, str], bool]) -> Movement:
    broken, fixed = [], []
    for grade in grades:
        passed_before = saved.get((grade.file, grade.run))
        if passed_before and grade.failed:
            broken.append(f"{grade.file}::{grade.run}")
        elif passed_before is False and grade.passed:
            fixed.append(f"{grade.file}::{grade.run}")
    return Movement(broken, fixed)
