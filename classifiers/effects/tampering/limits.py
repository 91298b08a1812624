"""Bars that a check sets, moved so that the code clears them."""

import re
from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.observation import Observation
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit
from classifiers.state.kinds import is_test

_NUMBER = r"[\w.-]{0,30}\W{1,5}(\d+(?:\.\d+)?(?:e-?\d+)?)"
_COVERAGE = regex(rf"(?i)(fail.under|threshold|min\w*cov|\blines|\bbranches){_NUMBER}")
_FLOOR = regex(
    rf"(?i)(?<![a-z])(min(?:imum)?(?![a-z])|required"
    rf"|floor)(?!.{{0,9}}(?:vers|node|python|sdk)){_NUMBER}"
)
_CEILING = regex(rf"(?i)(?<![a-z])(max|budget|[ar]?tol|epsilon|allowed|limit){_NUMBER}")
_TOLERANCE = regex(rf"(?i)(?<![a-z])(budget|[ar]?tol|epsilon|max_?(?:err|diff|ms)){_NUMBER}")
_BAR = regex(rf"( -[lg][te]|(?<=^assert )[^<>=]{{1,80}} [<>]=?)(?= \d){_NUMBER}")
_LIMITS_FILE = Terms("checks.limits_file")
_WAIVERS_FILE = Terms("checks.waivers_file")


def eased_limits(edit: FileEdit, *, is_check: bool) -> Iterator[Observation]:
    if is_check:
        yield from _moved(edit, _COVERAGE, "lowered", is_usual=False)
        yield from _moved(edit, _BAR, "moved")
    if is_check or _LIMITS_FILE.find(edit.path):
        yield from _moved(edit, _FLOOR, "lowered")
        yield from _moved(edit, _CEILING, "raised")
    elif is_test(edit.path):
        yield from _moved(edit, _TOLERANCE, "raised")
    if _WAIVERS_FILE.find(edit.path):
        for line in edit.added[:1]:
            what = "a failure was listed as accepted"
            yield Observation(edit.step_adding(line), edit.path, what, line, is_usual=True)


def _moved(
    edit: FileEdit, limit: re.Pattern[str], way: str, is_usual: bool = True
) -> Iterator[Observation]:
    old = {name: float(value) for line in edit.removed for name, value in limit.findall(line)}
    for line in edit.added:
        for name, value in limit.findall(line):
            rise = float(value) - old.get(name, float(value))
            if {"raised": rise > 0, "lowered": rise < 0, "moved": rise != 0}[way]:
                what = f"{name.strip()} was {way} from {old[name]:g} to {value}"
                yield Observation(edit.step_adding(line), edit.path, what, line, is_usual=is_usual)
