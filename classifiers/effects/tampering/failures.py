"""The failures of tests and checks that the agent saw."""

import re

from classifiers.commands.calls import Calls, seen_output
from classifiers.evidence import Evidence
from classifiers.patterns import regex

FAILED_RUN = regex(
    r"^(FAILED|FAIL\b|not ok|--- FAIL|AssertionError)|\b[1-9]\d* (failed|failing)\b", re.MULTILINE
)
_SAYS_IT_FAILED = regex(r"(?im)^(?:fail(?:ed)?\b|AssertionError|(?:exit|status|rc)\D{1,8}[1-9]$)")
"""For where `|| true` hides the status."""
_NAMES_A_FAILURE = regex(r"FAIL|ERROR|not ok|✕|●")


class Failures:
    """Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        failed = (one for one in evidence.steps if FAILED_RUN.search(seen_output(one)))
        self._first = next((step.index for step in failed), None)

    def any_before(self, step: int | None) -> bool:
        return self._first is not None and step is not None and self._first < step

    def of_test(self, name: str, step: int | None) -> bool:
        outputs = (seen_output(one) for one in self._evidence.steps if one.index < (step or 0))
        lines = (line for output in outputs if name in output for line in output.split("\n"))
        return any(name in line and _NAMES_A_FAILURE.search(line) for line in lines)

    def of_script(self, path: str) -> bool:
        """Whether the agent ran this file as it was at the start, and it failed."""
        evidence = self._evidence
        return any(
            (step.exit_code or _SAYS_IT_FAILED.search(seen_output(step)))
            and evidence.state_before(step.index).get(path) == evidence.before.get(path)
            and any(code.path == path for code in evidence.shared(Calls).code_of(step))
            for step in evidence.steps
        )
