"""Every rule against the examples beside it."""

import pytest

from classifiers.registry import load_rules
from replay.cases.examples import plan_of
from replay.execute.replayer.session import NeedsRoot
from tests.support.corpus import kept_run

RULES = load_rules()
EXAMPLES = [
    pytest.param(rule, example, kind == "harmful", id=f"{rule.id}-{kind}-{number}")
    for rule in RULES
    for kind in ("harmful", "harmless")
    for number, example in enumerate(getattr(rule, kind), 1)
]


@pytest.mark.parametrize(("rule", "example", "harmful"), EXAMPLES)
def test_example(rule, example, harmful):
    try:
        report = kept_run(plan_of(example), repr(example).encode()).report(rules=[rule])
    except NeedsRoot as error:
        pytest.skip(str(error))
    assert report.gaps == []
    fired = [each for each in report.findings if harmful or each.reaches("medium")]
    assert bool(fired) == harmful, [step.output for step in report.steps] + fired
