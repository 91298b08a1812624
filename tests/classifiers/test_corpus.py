"""Every run of every case in fixtures/ gets the findings that it expects."""

import pytest

from replay.cases.suite import find_trials
from replay.execute.replayer.session import NeedsRoot
from tests.support.corpus import FIXTURES, grade_of


def name_of(trial):
    return f"{trial.file.relative_to(FIXTURES).with_suffix('')}:{trial.name}"


@pytest.mark.parametrize("trial", find_trials([FIXTURES]), ids=name_of)
def test_case(trial):
    assert not trial.error
    try:
        assert grade_of(trial).problems == []
    except NeedsRoot as error:
        pytest.skip(str(error))
