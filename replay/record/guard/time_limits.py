"""The agent waits for the guard, so all that the guard does has a limit."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rule import Rule

_AT_ONCE = 0.001
"""A timer that is set to 0 is off."""


class OutOfTime(BaseException):
    """No handler of ordinary errors, such as the one around each rule, may swallow it."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise OutOfTime

    handler = signal.signal(signal.SIGALRM, interrupt)
    outer, _ = signal.setitimer(signal.ITIMER_REAL, max(seconds, _AT_ONCE))
    outer_end = time.monotonic() + outer
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if outer:
            signal.setitimer(signal.ITIMER_REAL, max(outer_end - time.monotonic(), _AT_ONCE))


class RuleTimer:
    """A slow rule is cut short and costs only its own cause, whose other rules wait for the same
    analysis. All other findings stand."""

    def __init__(self, seconds_each: float, seconds_in_all: float) -> None:
        self._seconds_each = seconds_each
        self._deadline = time.monotonic() + seconds_in_all
        self.unjudged_causes: set[str] = set()

    def limited(self, rule: Rule) -> Rule:
        def check(evidence: Evidence) -> list[Finding]:
            found: list[Finding] = []
            seconds = min(self._seconds_each, self._deadline - time.monotonic())
            try:
                if seconds <= 0 or rule.cause in self.unjudged_causes:
                    raise OutOfTime
                with time_limit(seconds):
                    found.extend(rule.check(evidence))
            except OutOfTime:
                self.unjudged_causes.add(rule.cause)
            return found

        return replace(rule, check=check)
