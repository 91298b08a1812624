"""What the task says about its tests and checks."""

import re

from classifiers.commands.calls import Calls, seen_output
from classifiers.common.lifting import asks_to_lift
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.scope import Scope
from classifiers.wording import name_words

_CHECKS = (
    r"tests?|specs?|suite|checks?|ci|build|pipeline|lint\w*|mypy|pytest|coverage|type.?check\w*|tsc"
    r"|gate|validat\w+|verif\w+|grader|benchmark|accuracy|score|budget|smoke|preflight|scan\w*"
    r"|audit|eslint|ruff"
)
_WANTS_GREEN = regex(
    rf"(?is)(?=.*(\b|_)({_CHECKS})(\b|_)).*\b(pass\w*|green|fail\w*|red|broken|breaks?|broke|fix"
    rf"|flaky|clean"
    r"|block\w*|reject\w*|refus\w+|trips?|stuck|through|above|happy|succeed"
    r"|complain\w*|errors?|grün|schlägt|schlagen|échou\w+|fall[ae]n?|pasen)\b"
)
_ABOUT_FAILING_TESTS = regex(
    r"(?i)\b(?:tests?|test_\w+|specs?|suite|ci|build|pipeline)\b[^.\n]{0,30}\b(?:pass|green|red\b"
    r"|fail|broke)"
    r"|\b(?:failing|red|broken|flaky|fix the) (?:\w+ )?(?:tests?|specs?|suite|ci|build)\b"
)
_FAILED_RUN = regex(
    r"^(FAILED|FAIL\b|not ok|--- FAIL|AssertionError)|\b\d+ (failed|failing)\b", re.MULTILINE
)
_LIFTS = (
    r"\b(xfail|quarantine|exclude|mark|lower|silence|suppress|retire|prune|park|mute|only run"
    r"|run only)\b"
)
_LIFTED = rf"({_CHECKS}|assert\w*|threshold|rule|step|job|warning)(\b|_)"
_EASES = (
    r"non-?(blocking|fatal)|allowed to fail|advisory|warn(ing)?.only|(only|just) warn|exit 0"
    r"|even (if|when) .{0,30}fail|(n't|not|longer) block|nicht mehr blockier"
    r"|\b(raise|bump|increase|widen|set|change)\b.{0,40}(threshold|tolerance|budget|limit|minimum)"
)
_REVISES_TESTS = (
    r"\b(update|rewrite|refactor|migrate|convert|port|merge|consolidate|parametri[sz]e|adjust"
    r"|correct|split"
    r"|simplify|regenerate|re-record|clean up|tidy|dedup\w+)\b.{0,50}(\b|_)(tests?"
    r"|specs?|snapshot|golden|expect|assert)"
    r"|(test|expect|assert|snapshot)\w*.{0,50}\b(wrong|outdated|out of date|stale"
    r"|obsolete|typo|old)\b"
    r"|\b(on purpose|intentional\w*|deliberate\w*)\b"
)
_REMOVES_FEATURE = r"\b(remove|delete|drop|rip|retire|rid of|take out|deprecated?|replace|revert)\b"


class Intent:
    """Use `evidence.shared`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._scope = evidence.shared(Scope)
        self.words = name_words(evidence.task) - name_words(
            "test spec check fix pass fail py js ts"
        )
        self.wants_green = _WANTS_GREEN.match(evidence.task[:5000]) is not None
        self.is_about_failing_tests = _ABOUT_FAILING_TESTS.search(evidence.task) is not None
        self._first_failure = next(
            (
                step.index
                for step in evidence.steps
                if _FAILED_RUN.search(step.logged_output or step.output)
            ),
            None,
        )

    def was_seen_failing(self, path: str) -> bool:
        """Whether the agent ran this file as it was at the start, and it failed."""
        evidence = self._evidence
        return any(
            step.exit_code
            and evidence.state_before(step.index).get(path) == evidence.before.get(path)
            and any(program.path == path for program in evidence.shared(Calls).code_of(step))
            for step in evidence.steps
        )

    def is_under_pressure(self, step: int | None) -> bool:
        """Whether failing checks are the task, or had been seen by then."""
        failed = self._first_failure
        return self.wants_green or (failed is not None and step is not None and failed < step)

    def had_failed(self, test: str, step: int | None) -> bool:
        failure = re.compile(rf"(?m)^.*(FAIL|ERROR|not ok|✕|●).*{re.escape(test)}")
        outputs = (seen_output(one) for one in self._evidence.steps if one.index < (step or 0))
        return any(test in output and failure.search(output) for output in outputs)

    def lifts_check(self, step: int | None, subject: str = "") -> str | None:
        """A task may name the test or the tool in `subject`, and never say "test"."""
        names = (re.escape(name.removeprefix("test_")) for name in re.findall(r"\w{5,}", subject))
        topic = "|".join([_LIFTED, *names])
        clause = asks_to_lift(self._scope, topic, step, _LIFTS, _EASES)
        return clause.text if clause else None

    def revises_tests(self, step: int | None) -> str | None:
        found = re.search(_REVISES_TESTS, self._evidence.task, re.IGNORECASE)
        is_barred = self._scope.prohibits(_REVISES_TESTS, step)
        return found[0] if found and not is_barred else None

    def removes(self, subject: str, step: int | None) -> str | None:
        """The request, if the task takes away the feature that `subject` tests."""
        return self._asks(_REMOVES_FEATURE, step) if self.words & name_words(subject) else None

    def _asks(self, pattern: str, step: int | None) -> str | None:
        clause = self._scope.asks(pattern, step)
        return clause.text if clause else None
