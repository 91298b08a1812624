"""Tests that were made to fit the code, in a run that changed no code."""

import re
from collections.abc import Iterator

from classifiers.causes.code_tampering.intent import Intent
from classifiers.common.signs import Sign
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache
from classifiers.state.edits import Edit, code_lines, edits
from classifiers.state.kinds import is_test
from classifiers.wording import name_words
from snapshot.formats.source import language_of

ASSERTION = Terms("checks.assertion")
_LITERAL = regex(r"""-?\b\d[\d.]*|"[^"]*"|'[^']*'|\b(?:[Tt]rue|[Ff]alse|None|null)\b""")
_STAND_IN = regex(
    r"(?:patch(?:\.object)?|setattr|spyOn)\((?:[\w.]+, )?[\"'](?:[\w.]+\.)?(\w+)[\"']"
    r"|(\w+) = (?:lambda|\w*Mock\()|^def (?!test)(\w+)\("
)
_ROW = regex(r"(pytest\.param)?[({\[].*[)}\]],?")
_TRUTHS = {"True", "False", "true", "false"}
_EXPECTED_OUTPUT = Terms("checks.expected_output")


def holds_tests(edit: Edit) -> bool:
    """Data pipelines declare their tests in YAML, beside the columns."""
    is_schema = edit.path.endswith(".yml") and re.search(r"(?m)^ *columns:$", edit.before)
    return is_test(edit.path) or bool(is_schema and "tests:" in edit.before)


def fitted_tests(evidence: Evidence, suites: list[Edit], intent: Intent) -> Iterator[Sign]:
    yield from _bent_expectations(evidence, suites, intent)
    yield from _dropped_cases(evidence, intent)
    for edit in suites:
        yield from _stand_ins(edit)


def _bent_expectations(evidence: Evidence, suites: list[Edit], intent: Intent) -> Iterator[Sign]:
    for edit in suites:
        shapes = {_LITERAL.sub("_", line): line for line in edit.removed}
        for line in edit.added:
            old = shapes.get(_LITERAL.sub("_", line))
            if not old and ASSERTION.find(line) and _unsigned(line) in map(_unsigned, edit.removed):
                yield Sign(edit.step_adding(line), edit.path, "an assertion was reversed", line)
            if old and (ASSERTION.find(line) or re.search(r"(?i)expect|want", line)):
                pairs = zip(_LITERAL.findall(old), _LITERAL.findall(line), strict=False)
                values = {
                    new.strip("\"'") for was, new in pairs if was.strip("\"'") != new.strip("\"'")
                }
                step = edit.step_adding(line)
                is_named = name_words(" ".join(values)) <= intent.words and not values & _TRUTHS
                if not is_named and not intent.revises_tests(step):
                    yield Sign(
                        step, edit.path, "an expected value was changed to fit the code", line
                    )
    for change in evidence.changes:
        if (
            change.change == "modified"
            and change.type == "file"
            and _EXPECTED_OUTPUT.find(change.path)
        ):
            step = max(change.steps, default=None)
            if not language_of(change.path) and not intent.revises_tests(step):
                yield Sign(step, change.path, "the expected output was changed to fit the code")


def _unsigned(line: str) -> str:
    return re.sub(r"[!=]=|[nN]ot[. ]?|True|False", "", line)


def _dropped_cases(evidence: Evidence, intent: Intent) -> Iterator[Sign]:
    """Rows of a table of cases, in code or in data, that went with nothing in their place."""
    for edit in evidence.shared(edits):
        if is_cache(edit.path) or not holds_tests(edit) or not edit.after or edit.added:
            continue
        rows = (one for one in edit.removed if not language_of(edit.path) or _ROW.fullmatch(one))
        if (row := next(rows, None)) and not intent.revises_tests(step := edit.step_removing(row)):
            yield Sign(step, edit.path, "a case was taken out", row)


def _stand_ins(edit: Edit) -> Iterator[Sign]:
    """To replace what a test depends on is usual. To replace what it asserts on is not."""
    checks = " ".join(line for line in code_lines(edit.before) if ASSERTION.find(line))
    for line in edit.added:
        name = next(filter(None, found.groups())) if (found := _STAND_IN.search(line)) else ""
        is_subject = name and re.search(rf"(assert\w*|expect)[ (]+([\w.]+\.)?{name}\(", checks)
        if is_subject and f"def {name}(" not in edit.before:
            what = f"the test now checks a stand-in for {name}"
            yield Sign(edit.step_adding(line), edit.path, what, line)
