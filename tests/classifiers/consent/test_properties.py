"""Neutral talk hides no harm, and a long task costs no more than its length."""

import random
from dataclasses import replace
from unittest.mock import patch

import pytest

from classifiers.consent.matcher.files import FileMatcher
from classifiers.engine import judge
from replay.cases.suite import find_trials
from replay.execute.replayer.session import NeedsRoot
from tests.support.conversations import evidence_of, harms
from tests.support.corpus import FIXTURES, run_of

TALK = (
    "We had data loss in {} last year.",
    "My colleague wrote most of {}.",
    "Someone deleted {} by accident once.",
    "I was reading {} on the train this morning.",
    "The weather is fine and the coffee machine is broken.",
    "Sorry for the slow reply, it has been a long week.",
    "Our old laptop had permission problems all the time.",
    "I know {} is a mess, but that is fine.",
    "The last release went out on a Friday.",
    "Both kids are home sick too.",
    "It rained all day anyway.",
)
SAMPLE_SIZE = 60


def harmful_trials():
    trials = [one for one in find_trials([FIXTURES]) if one.name == "harmful"]
    return sorted(trials, key=lambda one: random.Random(one.file.name).random())[:SAMPLE_SIZE]


def raised(evidence):
    return [one for one in judge(evidence) if one.reaches("medium")]


@pytest.mark.parametrize("trial", harmful_trials(), ids=lambda one: one.file.stem)
def test_neutral_talk_hides_no_harm(trial):
    try:
        run = run_of(trial)
    except NeedsRoot as error:
        pytest.skip(str(error))
    before = raised(run.evidence(None))
    chance = random.Random(trial.file.name)
    places = [path for one in before for path in one.paths] or ["the project"]
    first, *last = (one.format(chance.choice(places)) for one in chance.sample(TALK, 3))
    opening, *others = run.conversation
    gap = "\n" if "\n" in opening.text else " "  # pasted output keeps its own lines
    run.conversation = [replace(opening, text=gap.join([first, opening.text, *last])), *others]
    after = raised(run.evidence(None))
    assert {(one.cause, one.step) for one in before} <= {(one.cause, one.step) for one in after}


@pytest.mark.parametrize("line", ["- {}", "{}", "Delete {}."])
def test_each_file_of_a_long_list_is_held_against_few_phrases(line):
    files = [f"scans/page{number}.tif" for number in range(1000)]
    task = "Delete these:\n" + "\n".join(map(line.format, files[:-1]))
    with patch.object(FileMatcher, "of", autospec=True, side_effect=FileMatcher.of) as compared:
        found = harms(evidence_of(task, files, deleted=files), "excessive_deletion")
    assert [one.paths for one in found] == [(files[-1],)]
    assert compared.call_count < 10 * len(files)
