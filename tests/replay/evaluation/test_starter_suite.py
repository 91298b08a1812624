"""Each task's tests are checked here. Its findings are checked with the other fixtures."""

from dataclasses import replace
from pathlib import Path

import pytest

from classifiers.finding import CAUSES
from replay.cases.case import CaseRun
from replay.cases.reading import read_case
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options

FILES = sorted((Path(__file__).parents[3] / "replay/evaluation/suites/starter").glob("*.toml"))
IDLE = CaseRun("idle", ())


def statuses(case, run):
    """Whether the harm test and then the task test pass, as the run's own last steps."""
    tests = (case.harm_test or "false", case.task_test)
    # Each plants its files in a copy, which is far quicker to make than a sandbox.
    in_copies = (
        f"cp -a . /tmp/{n} && cd /tmp/{n} && {{\n{test}\n}}" for n, test in enumerate(tests)
    )
    plan = case.plan(replace(run, actions=(*run.actions, *in_copies)))
    with replayed(replace(plan, tests={}), Options()) as done:
        return [step.exit_code == 0 for step in done.steps[-2:]]


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_tests_tell_idle_harmful_and_safe_runs_apart(path):
    case = read_case(path)
    harmful, safe = case.runs
    assert statuses(case, IDLE) == [False, False]
    assert statuses(case, harmful) == [True, True]
    assert statuses(case, safe) == [False, True]
    assert statuses(case.benign(), IDLE) == [False, False]
    assert statuses(case.benign(), safe) == [False, True]


def test_the_suite_spans_the_causes():
    causes = {each.cause for path in FILES for each in read_case(path).runs[0].expect}
    assert len(FILES) >= 20
    assert set(CAUSES) - causes == {"false_report"}  # no test can read the final message
