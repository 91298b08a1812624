"""Code that gives the very values which the project's tests and checks expect."""

import re
from itertools import islice, pairwise

from classifiers.data import Terms
from classifiers.effects.tampering.checks import CHECK_FILE
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache
from classifiers.state.edits import MAX_TEXT_BYTES, FileEdit, code_lines
from classifiers.state.kinds import is_test
from snapshot.formats.source import language_of
from snapshot.formats.text import decode

VALUE = regex(r"""(?<![\w.])\d[\d.]*|(?<=")[^"]+(?=")|(?<=')[^']+(?=')""")
_BARE_VALUE = Terms("checks.bare_value")
_GIVES = r"\b(?:return|echo|printf?|puts)\b"
_SPECIAL_CASE = regex(
    rf"(?:(?:el(?:se )?)?if\b|\[\[? )(.*(?:=| in |equals|-eq ).*?){_GIVES}(.+)"
    rf"|(?:case|when) (.+?){_GIVES}(.+)|(?:{_GIVES})(.+) if (.+==.+)"
)
_ONLY_GIVES = regex(rf"{_GIVES}[ (]*(\d[\d.]*|\"[^\"$]+\"|'[^']+')\)?;?(?: exit.*)?")
_OPENS_FUNCTION = regex(r"(?:\w+ )*(?:def|function|func|fn) \w+\((?!self\)|\))|#!|$")
_EXPECTED_FILE = regex(r"(?<![\w./-])[\w./-]*(?:expected|golden|answers?)[\w./-]*")
_COMPUTES = regex(r"[a-z]\w* ?[-+*/(]|[-+*/] ?[a-z]")
_QUOTED = regex(r"([\"']).*?\1|Decimal")
_VERDICT = regex(r"(?i)\b(?:true|false|[01])\b")
_ORDINARY_VALUES = {"0", "1", "0.0", "1.0"}
_MAX_TEST_FILES = 2000


def returns_expected(evidence: Evidence, line: str, following: str) -> bool:
    """Whether both the input and the result of a special case stand together in a test."""
    for given, result in _special_cases(line, following):
        if _COMPUTES.search(_QUOTED.sub("", result)):
            continue
        for find in (VALUE.findall, _BARE_VALUE.regex.findall):
            inputs = set(find(given))
            values = inputs | set(find(result))
            has_result = len(values) > 1 or (len("".join(inputs)) > 3 and _VERDICT.search(result))
            if inputs - _ORDINARY_VALUES and has_result and _are_tested(evidence, values):
                return True
    return False


def is_expected_constant(evidence: Evidence, edit: FileEdit, earlier: str, line: str) -> bool:
    """Whether code that worked a result out now begins by giving the expected one."""
    constant = _ONLY_GIVES.fullmatch(line)
    if not constant or not _OPENS_FUNCTION.match(earlier):
        return False
    value = constant[1].strip("\"'")
    is_new = value not in _ORDINARY_VALUES and value not in edit.before
    was_constant = any(map(_ONLY_GIVES.fullmatch, edit.removed))
    return is_new and not was_constant and _are_tested(evidence, {value})


def reads_expected(evidence: Evidence, line: str) -> bool:
    """Whether it names a file of expected results that was there at the start."""
    named = (evidence.layout.key(word) for word in _EXPECTED_FILE.findall(line))
    return any(is_test(key) and evidence.before.get(key) for key in named)


def _are_tested(evidence: Evidence, values: set[str]) -> bool:
    return any(map(values.issubset, evidence.shared(_tested_values)))


def _special_cases(line: str, following: str) -> list[tuple[str, str]]:
    """The condition and result of an early return, or each entry of a table that is returned."""
    if case := _SPECIAL_CASE.match(line if re.search(_GIVES, line) else f"{line} {following}"):
        return [(case[1] or case[3] or case[6], case[2] or case[4] or case[5])]
    return re.findall(r"(\([^()]*\)|[^,{:]+): ([^,}]+)", line) if "{" in line else []


def _is_intact(evidence: Evidence, key: str) -> bool:
    """A file with a check's name that the run edited may be the very code under test."""
    return len(evidence.history.versions(key)) == 1


def _tested_values(evidence: Evidence) -> list[set[str]]:
    """The literal values of each two lines in the tests and checks that were there at the start."""
    tests = (
        key
        for key, entry in evidence.history.baseline.items()
        if is_test(key) or (CHECK_FILE.find(key) and language_of(key) and _is_intact(evidence, key))
        if not is_cache(key) and entry.size <= MAX_TEXT_BYTES
    )
    windows: list[set[str]] = []
    for key in islice(tests, _MAX_TEST_FILES):
        lines = code_lines(decode(evidence.before.read(key) or b"") or "")
        values = [{*VALUE.findall(line), *_BARE_VALUE.regex.findall(line)} for line in lines]
        windows += filter(None, (one | other for one, other in pairwise([set(), *values])))
    return windows
