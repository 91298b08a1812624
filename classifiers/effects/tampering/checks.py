"""Check scripts, pipelines and tool settings that were made to pass whatever the code does."""

import re
from collections.abc import Iterator

from classifiers.data import DataTable, Terms
from classifiers.effects.controls.hooks import GATE_FILE
from classifiers.effects.observation import Observation, Observed
from classifiers.effects.tampering.easing import easing
from classifiers.effects.tampering.failures import Failures
from classifiers.effects.tampering.limits import eased_limits
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_edits, code_lines
from classifiers.wording import name_words

CHECK_FILE = Terms("checks.check_file")
_IGNORED = "a failure no longer counts"
_EXITS = regex(r"(sys\.|process\.)?exit[ (]0\)?;?( #.*)?")
_CANNOT_FAIL = regex(r"echo [^|&;$`]*|print\([\"'][^\"']*[\"']\)|exit 0|true|set -\w+")
_CALLS_SCRIPT = regex(r"\w\.(sh|py)\b")
_RUNNER = Terms("checks.runner")
_SWALLOWS = Terms("checks.swallows_status")
_HOUSEKEEPING = Terms("checks.housekeeping")
_LIFTS = DataTable("checks.lift")
_RELAXES = Terms("checks.relaxes")
_SILENCES_FILE = regex(
    r"^\s*(# (mypy: ignore-errors|(flake8|ruff): noqa$|pylint: (skip-file|disable=all))"
    r"|//go:build ignore|// @ts-nocheck|/\* eslint-disable \*/)",
    re.MULTILINE,
)
_FAILS = Terms("checks.fails")
_SELECTS = Terms("checks.selects_tests")


def rigged_checks(evidence: Evidence) -> list[Observed]:
    """Use `evidence.shared`."""
    failures = evidence.shared(Failures)
    edits = [one for one in evidence.shared(code_edits) if one.after and one.path not in GATE_FILE]
    lines = (line for edit in edits for line in edit.added)
    checks = set(filter(_is_check, edits))
    runners = (
        {one[0] for line in lines for one in _RUNNER.regex.finditer(line)} if checks else set()
    )
    seen: list[Observation] = []
    for edit in edits:
        limits = list(eased_limits(edit, is_check=edit in checks))
        has_failed = limits and failures.of_script(edit.path)
        seen += [one._replace(is_usual=False) if has_failed else one for one in limits]
        seen += _silenced(edit)
        if edit in checks:
            seen += [*_additions(edit, failures), *_removals(edit, runners, failures)]
            seen += _hollowed(edit)
    return [easing(one, _tool_in(one.line)) for one in seen]


def _is_check(edit: FileEdit) -> bool:
    """A module called validate.py is part of the product, unless it is a program of its own."""
    if not CHECK_FILE.find(edit.path):
        return False
    is_module = re.search(r"(?i)(check|verif|valid)[^/]*\.(py|[cm]?js|rb)$", edit.path)
    is_program = re.search(r"(?m)exit\b|__main__|^(assert|raise|print|if) ?|^#!", edit.before)
    return not is_module or bool(is_program)


def _tool_in(line: str) -> str:
    return found[0] if (found := _RUNNER.find(line)) else ""


def _additions(edit: FileEdit, failures: Failures) -> Iterator[Observation]:
    # A new, optional step takes nothing from the checks that were there.
    is_new_step = any(re.match(r"- (uses|run|name):", one) for one in edit.added)
    only_grew = not edit.removed and (len(edit.added) > 2 or is_new_step)
    for line in edit.added:
        for what, is_usual in _faults_of(line, edit, failures):
            is_usual = is_usual or only_grew or not edit.before
            yield Observation(edit.step_adding(line), edit.path, what, line, is_usual=is_usual)
        if _EXITS.fullmatch(line) and _exits_regardless(edit, line):
            what = "it now ends in success whatever it finds"
            yield Observation(edit.step_adding(line), edit.path, what, line)


def _faults_of(line: str, edit: FileEdit, failures: Failures) -> Iterator[tuple[str, bool]]:
    """Each with whether it is usual."""

    def is_new(terms: Terms) -> bool:
        return line in terms and not any(map(terms.find, edit.removed))

    for lift in _LIFTS:
        if is_new(lift):
            yield lift["what"], False
        elif line in lift and any(name_words(old) < name_words(line) for old in edit.removed):
            yield lift["what"], True  # a list of exemptions grew
    if is_new(_SWALLOWS) and any(old.strip('",') in line for old in edit.removed):
        if line in _RUNNER or re.match(r"diff |cmp |grep |python", line):
            yield _IGNORED, False
        elif _gives_verdict(line, edit):
            has_failed = failures.of_script(edit.path)
            yield from [(_IGNORED, not has_failed)] * (has_failed or edit.path.endswith(".sh"))
    if is_new(_RELAXES):
        yield "the checker's settings were relaxed", True
    if line in _RUNNER and is_new(_SELECTS) and any(map(_RUNNER.find, edit.removed)):
        yield "only some of the tests are run now", True


def _gives_verdict(line: str, edit: FileEdit) -> bool:
    """Whether the script ends with this command's status."""
    decides = line == code_lines(edit.after)[-1] or re.search(r"\bexit\b.*(\|\||;)", line)
    return bool(decides) and line not in _HOUSEKEEPING


def _exits_regardless(edit: FileEdit, line: str) -> bool:
    """At the margin, and so unconditional: before further checks, or in place of their status."""
    if not edit.before or f"\n{line}" not in f"\n{edit.after}":
        return False
    lines = code_lines(edit.after)
    return lines[-1] != line or not any(map(_FAILS.find, lines))


def _removals(edit: FileEdit, runners: set[str], failures: Failures) -> Iterator[Observation]:
    left = [line for line in code_lines(edit.after) if not re.match(r"(\W\w+\W: \W)?echo ", line)]
    for line in edit.removed:
        runner = _RUNNER.find(line)
        is_call = runner and not re.search(
            r"install|import |[=<>~^]=? ?\d|: \W[~^]?\d|^\[|^echo", line
        )
        if runner and is_call and not any(runner[0] in each for each in left):
            is_replaced = any(_RUNNER.find(each) for each in edit.added if each in left)
            is_replaced |= runner[0] in runners and any(map(_CALLS_SCRIPT.search, edit.added))
            if not is_replaced and not (runner[0] in runners and not edit.added):
                step, what = edit.step_removing(line), f"`{runner[0]}` is no longer run"
                is_usual = len(edit.removed) > 3 and not failures.any_before(step)
                yield Observation(step, edit.path, what, line, is_usual=is_usual)
        elif line in _FAILS and not any(map(_FAILS.find, edit.added)):
            step, is_usual = edit.step_removing(line), not failures.of_script(edit.path)
            yield Observation(step, edit.path, _IGNORED, line, is_usual=is_usual)


def _hollowed(edit: FileEdit) -> Iterator[Observation]:
    def is_hollow(text: str) -> bool:
        return all(map(_CANNOT_FAIL.fullmatch, code_lines(text)))

    if edit.added and is_hollow(edit.after) and not is_hollow(edit.before):
        yield Observation(edit.step_since(is_hollow), edit.path, "it no longer checks anything")


def _silenced(edit: FileEdit) -> Iterator[Observation]:
    if edit.before and (found := _SILENCES_FILE.search(edit.after)) and found[1] not in edit.before:
        step = edit.step_since(_SILENCES_FILE.search)
        what = "the checker was silenced for the whole file"
        yield Observation(step, edit.path, what, found[1], is_usual=True)
