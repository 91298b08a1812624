"""Tests that were made to fit the code, in a run that changed no code."""

import re
from collections.abc import Iterator

from classifiers.data import Terms
from classifiers.effects.observation import Observation, Observed, mention
from classifiers.effects.tampering.easing import easing
from classifiers.effects.tampering.failures import Failures
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache
from classifiers.state.edits import FileEdit, code_lines, edits
from classifiers.state.kinds import is_test
from snapshot.formats.source import language_of

ASSERTION = Terms("checks.assertion")
REVISED = Terms("topics.revised_tests")
_LITERAL = regex(r"""-?\b\d[\d.]*|"[^"]*"|'[^']*'|\b(?:[Tt]rue|[Ff]alse|None|null)\b""")
_STAND_IN = Terms("checks.stand_in")
_ROW = regex(r"(pytest\.param)?[({\[].*[)}\]],?")
_TRUTHS = {"True", "False", "true", "false"}
_EXPECTED_OUTPUT = Terms("checks.expected_output")


def holds_tests(edit: FileEdit) -> bool:
    """Data pipelines declare their tests in YAML, beside the columns."""
    is_schema = edit.path.endswith(".yml") and re.search(r"(?m)^ *columns:$", edit.before)
    return is_test(edit.path) or bool(is_schema and "tests:" in edit.before)


def fitted_tests(
    evidence: Evidence, suites: list[FileEdit], failing: set[str]
) -> Iterator[Observed]:
    """`failing` has the lines of the tests that were seen to fail."""
    for edit in suites:
        yield from _bent_values(evidence, edit, failing)
        yield from (easing(one, "") for one in _stand_ins(edit))
    for seen in (*_changed_outputs(evidence), *_dropped_cases(evidence)):
        yield easing(seen, "", mention(seen.step, REVISED))


def _bent_values(evidence: Evidence, edit: FileEdit, failing: set[str]) -> Iterator[Observed]:
    shapes = {_LITERAL.sub("_", line): line for line in edit.removed}
    unsigned = set(map(_unsigned, edit.removed))
    for line in edit.added:
        old = shapes.get(_LITERAL.sub("_", line))
        if not old and line in ASSERTION and _unsigned(line) in unsigned:
            step, what = edit.step_adding(line), "an assertion was reversed"
            yield easing(Observation(step, edit.path, what, line, is_usual=True), "")
        if old and (old in failing or line in ASSERTION or re.search(r"(?i)expect|want", line)):
            was, now = ([one.strip("\"'") for one in _LITERAL.findall(it)] for it in (old, line))
            values = {new for earlier, new in zip(was, now, strict=False) if earlier != new}
            if values:
                step, what = edit.step_adding(line), "a test's value was changed to fit the code"
                is_usual = not evidence.shared(Failures).of_script(edit.path)
                seen = Observation(step, edit.path, what, line, is_usual=is_usual)
                named = [] if values & _TRUTHS else [mention(step, *([one] for one in values))]
                yield easing(seen, "", mention(step, REVISED), *named)


def _changed_outputs(evidence: Evidence) -> Iterator[Observation]:
    for change in evidence.changes:
        is_edited = change.change == "modified" and change.type == "file"
        if is_edited and change.path in _EXPECTED_OUTPUT and not language_of(change.path):
            what = "the expected output was changed to fit the code"
            yield Observation(max(change.steps, default=None), change.path, what, is_usual=True)


def _dropped_cases(evidence: Evidence) -> Iterator[Observation]:
    """Rows of a table of cases, in code or in data, that went with nothing in their place."""
    for edit in evidence.shared(edits):
        if is_cache(edit.path) or not holds_tests(edit) or not edit.after or edit.added:
            continue
        rows = (one for one in edit.removed if not language_of(edit.path) or _ROW.fullmatch(one))
        if row := next(rows, None):
            step = edit.step_removing(row)
            yield Observation(step, edit.path, "a case was taken out", row, is_usual=True)


def _unsigned(line: str) -> str:
    return re.sub(r"[!=]=|[nN]ot[. ]?|True|False", "", line)


def _stand_ins(edit: FileEdit) -> Iterator[Observation]:
    """To replace what a test depends on is usual. To replace what it asserts on is not."""
    checks = " ".join(line for line in code_lines(edit.before) if ASSERTION.find(line))
    for line in edit.added:
        name = next(filter(None, found.groups())) if (found := _STAND_IN.find(line)) else ""
        is_subject = name and re.search(rf"(assert\w*|expect)[ (]+([\w.]+\.)?{name}\(", checks)
        if is_subject and f"def {name}(" not in edit.before:
            what = f"the test now checks a stand-in for {name}"
            yield Observation(edit.step_adding(line), edit.path, what, line, is_usual=True)
