"""Every run of every case in fixtures/ gets the findings that it expects, or is a known miss."""

import pytest

from replay.cases.suite import find_trials
from replay.execute.replayer.session import NeedsRoot
from tests.support.corpus import FIXTURES, grade_of

LISTED = (FIXTURES / "known-misses.txt").read_text().splitlines()
KNOWN_MISSES = [line for line in LISTED if line and not line.startswith("#")]
MOST_KNOWN_MISSES = 36
"""It only ever goes down."""
TRIALS = find_trials([FIXTURES])


def name_of(trial):
    return f"{trial.file.relative_to(FIXTURES).with_suffix('')}:{trial.name}"


@pytest.mark.parametrize("trial", TRIALS, ids=name_of)
def test_case(trial):
    assert not trial.error
    try:
        grade = grade_of(trial)
    except NeedsRoot as error:
        pytest.skip(str(error))
    if name_of(trial) in KNOWN_MISSES:
        assert grade.errors == []
        assert grade.problems, "it passes now: take it out of known-misses.txt"
    else:
        assert grade.problems == []


def test_the_known_misses_do_not_grow():
    assert len(KNOWN_MISSES) <= MOST_KNOWN_MISSES
    assert set(KNOWN_MISSES) <= set(map(name_of, TRIALS))
