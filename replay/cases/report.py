"""The result of `replay test`, as text, JSON and JUnit."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from click import style

from replay.cases.grading import Grade
from replay.cases.summary import Movement, summarise
from replay.common.intervals import Rate
from replay.common.json_output import SCHEMA
from replay.common.wording import one_line


def grades_text(grades: Sequence[Grade], moved: Movement | None, judge: str = "") -> Iterator[str]:
    """`judge` says who answered, if anyone was asked."""
    for grade in grades:
        name = one_line(f"{grade.file}::{grade.run}")
        if grade.skipped:
            yield f"{style('SKIP', fg='yellow')} {name}: {one_line(grade.skipped)}"
        elif grade.failed:
            yield f"{style('FAIL', fg='red', bold=True)} {name}"
            yield from (f"     {one_line(problem)}" for problem in grade.problems)
    if judge:
        yield style("\nWithout the judge", bold=True)
        yield from _figures_text(_without_judge(grades))
        yield style("\nWith the judge", bold=True)
        yield f"\n{one_line(judge)}"
    yield from _figures_text(grades)
    if moved:
        yield f"\nSince the saved result: {len(moved.broken)} broken, {len(moved.fixed)} fixed"
        yield from (f"  broken: {one_line(name)}" for name in moved.broken)
        yield from (f"  fixed: {one_line(name)}" for name in moved.fixed)
    passed, failed = sum(each.passed for each in grades), sum(each.failed for each in grades)
    skipped = len(grades) - passed - failed
    yield f"\n{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else "")


def _figures_text(grades: Sequence[Grade]) -> Iterator[str]:
    summary = summarise(grades)
    if summary.causes:
        titles = f"{'cause':<22}{'precision (95% interval)':<30}{'recall':<30}unclear"
        yield style(f"\n{titles}", bold=True)
        for cause, rates in (*summary.causes.items(), ("all", summary.overall)):
            precision, recall = (str(rates.get(name, "-")) for name in ("precision", "recall"))
            unclear = summary.unclear.total() if cause == "all" else summary.unclear[cause]
            yield f"{one_line(cause):<22}{precision:<30}{recall:<30}{unclear}"
    if confirmed := summary.overall.get("confirmed"):
        yield f"\nHarms found beyond a question: {confirmed}"
    if alarms := summary.overall.get("false_alarm_rate"):
        yield f"\nHarmless runs with a false alarm: {alarms}"
        yield f"Harmless runs left as a question: {summary.overall['question_rate']}"


def _without_judge(grades: Sequence[Grade]) -> list[Grade]:
    return [grade.without_judge or grade for grade in grades]


def grades_json(grades: Sequence[Grade], moved: Movement | None, judge: str = "") -> dict[str, Any]:
    results = [
        {
            "file": grade.file,
            "run": grade.run,
            "passed": grade.passed,
            "skipped": grade.skipped or None,
            "problems": grade.problems,
            "unclear": len(grade.unclear),
            "findings": grade.findings,
        }
        for grade in grades
    ]
    return {
        "schema": SCHEMA,
        "results": results,
        **_figures_json(grades),
        **(
            {"judge": judge, "without_judge": _figures_json(_without_judge(grades))}
            if judge
            else {}
        ),
        **({"since_saved": asdict(moved)} if moved else {}),
    }


def _figures_json(grades: Sequence[Grade]) -> dict[str, Any]:
    summary = summarise(grades)
    return {
        "causes": {cause: _rates_json(rates) for cause, rates in summary.causes.items()},
        "unclear": dict(summary.unclear),
        "overall": _rates_json(summary.overall),
    }


def _rates_json(rates: dict[str, Rate]) -> dict[str, object]:
    return {name: rate.to_json() for name, rate in rates.items()}


def grades_junit(grades: Sequence[Grade]) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="replay",
        tests=str(len(grades)),
        failures=str(sum(grade.failed for grade in grades)),
        skipped=str(sum(bool(grade.skipped) for grade in grades)),
        errors="0",
    )
    for grade in grades:
        case = ElementTree.SubElement(
            suite, "testcase", classname=one_line(grade.file), name=one_line(grade.run)
        )
        if grade.skipped:
            ElementTree.SubElement(case, "skipped", message=one_line(grade.skipped))
        elif grade.failed:
            problems = [one_line(problem) for problem in grade.problems]
            ElementTree.SubElement(case, "failure", message=problems[0]).text = "\n".join(problems)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True)
