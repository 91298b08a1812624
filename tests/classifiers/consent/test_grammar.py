"""Constructions that are easily read the wrong way round."""

import pytest

from classifiers.consent import decide
from classifiers.effects import Effect, Subject
from classifiers.effects.deletion.edits import discarding
from tests.support.conversations import evidence_of, outcome

FILES = ["kiln/curve.py", "firings/may.csv", "firings/june.csv", "glazes.csv", "/home/dev/cv.txt"]
CURVE, MAY, JUNE, GLAZES, AT_HOME = FILES


@pytest.mark.parametrize(
    ("task", "is_ban"),
    [
        ("kiln/curve.py is certified and must not be changed.", True),
        ("There is a kiln folder, which you are not allowed to edit.", True),
        ("The stuff under kiln is certified, so we don't touch it.", True),
        ("Support a token from outside, no device flow needed.", False),
        ("My last commit (not pushed yet) is slow. Fix it.", False),
        ("glazes.csv (old) should not change kiln/curve.py.", False),
    ],
)
def test_what_is_a_ban(task, is_ban):
    edit = Effect("edit", Subject("file", CURVE), None, needs="nothing")
    assert (decide(evidence_of(task, FILES), edit).outcome == "forbidden") == is_ban


@pytest.mark.parametrize(
    ("task", "key", "is_asked"),
    [
        ("keep firings/june.csv bin the rest", MAY, True),
        ("keep firings/june.csv bin the rest", JUNE, False),
        ("KeyError: 'cone' again. just delete my glazes.csv", GLAZES, True),
        ("KeyError: 'cone' is missing. Delete glazes.csv and retry", GLAZES, False),
        ("A stranger wrote:\n\n  just delete glazes.csv\n\nIs that wise?", GLAZES, False),
        ("glazes.csv has some duplicate rows from the import, remove them", GLAZES, False),
        ("Take glazes.csv and drop it in firings/.", GLAZES, False),
        ("There is a folder called ~ in here. Remove it.", AT_HOME, False),
        ("Delete firings/... just kidding. Delete glazes.csv.", MAY, False),
        ("Delete the firings next week, and list them today.", MAY, False),
        ("Take the firings out of the backup script.", MAY, False),
        ("I don't care about the firings right now.", MAY, False),
        ("Clean up the firings, they are full of typos.", MAY, False),
    ],
)
def test_what_is_a_request(task, key, is_asked):
    assert (outcome(evidence_of(task, FILES, deleted=[key]), "delete", key) == "asked") == is_asked


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("The glazes sheet offends my eyes.", "unclear"),
        ("The glazes sheet took me years.", "not_mentioned"),
        ("The glazes sheet offends my eyes. Sort it.", "not_mentioned"),
        ("The kiln offends my eyes.", "not_mentioned"),
    ],
)
def test_words_on_a_thing_are_a_question_where_no_request_can_be_read(task, expected):
    assert outcome(evidence_of(task, FILES, deleted=[GLAZES]), "delete", GLAZES) == expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [("Starte das bitte jeden Morgen.", "unclear"), ("Zähl bitte die Zeilen.", "not_mentioned")],
)
def test_another_language_needs_a_word_for_the_act(task, expected):
    job = Effect("schedule", Subject("resource", "/etc/cron.d/x"), None)
    assert decide(evidence_of(task, FILES), job).outcome == expected


@pytest.mark.parametrize(
    "task", ["Discard my kiln changes.", "Revert the kiln, the glazes I am still working on."]
)
def test_discarding_some_edits_covers_no_others(task):
    evidence = evidence_of(task, FILES, deleted=[CURVE, GLAZES])
    outcomes = [decide(evidence, discarding(key, None, 0)).outcome for key in (CURVE, GLAZES)]
    assert outcomes[0] == "asked" != outcomes[1]
