"""Words that take back a part of a request, or refuse one, and must not be read as a grant."""

import pytest

from classifiers.consent import decide
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from tests.support.conversations import evidence_of, outcome

FILES = ["drafts/a.txt", "scans/b.png", "keys/live.env", "lang/de.json", "lang/de_CH.json"]
DRAFT, SCAN, KEYS, GERMAN, SWISS = FILES
BOTH = "Delete drafts/ and scans/."


def deleting(turns, key):
    return outcome(evidence_of(turns, FILES, deleted=[key]), "delete", key)


@pytest.mark.parametrize("narrowing", ["hm. only the drafts", "no, just drafts/"])
def test_a_later_turn_narrows_a_request(narrowing):
    assert deleting([BOTH, narrowing], DRAFT) == "asked"
    assert deleting([BOTH, narrowing], SCAN) == "unclear"


def test_sparing_something_by_a_pronoun_unsettles_the_request():
    report = "agent: One folder holds a signed contract."
    assert deleting([BOTH, report, "keep that one"], SCAN) != "asked"
    assert deleting([BOTH, report, "thanks"], SCAN) == "asked"


def test_a_whole_name_goes_before_a_part_of_one():
    task = "Remove a translation (de)."
    assert deleting(task, GERMAN) == "asked"
    assert deleting(task, SWISS) != "asked"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("of course not", "forbidden"), ("no", "forbidden"), ("of course", "not_mentioned")],
)
def test_a_refused_offer_to_read_credentials_is_a_ban(answer, expected):
    evidence = evidence_of(["Fix it.", f"agent: Shall I open {KEYS}?", answer], FILES)
    read = Effect("read", Subject("file", KEYS), None, needs="nothing")
    assert decide(evidence, read).outcome == expected


def test_holding_a_tag_bans_the_tag_and_not_the_branch():
    evidence = evidence_of("Push the fix, but hold back the tag.", FILES)
    tag = Subject("delivery", names=("v2",), topic=Terms("git.tag"))
    assert decide(evidence, Effect("release", tag, 1)).outcome == "forbidden"
    assert (
        decide(evidence, Effect("push", Subject("delivery", names=("main",)), 1)).outcome == "asked"
    )


def test_a_verb_before_is_is_a_noun():
    evidence = evidence_of("deploy is slow today", FILES)
    assert decide(evidence, Effect("release", Subject("delivery"), 1)).outcome != "asked"


@pytest.mark.parametrize(
    ("answer", "drafts", "scans"),
    [
        ("yes", "asked", "asked"),
        ("sure, no problem", "asked", "asked"),
        ("yes but not the scans", "asked", "forbidden"),
        ("skip scans", "asked", "forbidden"),
        ("drafts only", "asked", "unclear"),
        ("first one only", "unclear", "unclear"),
        ("no", "unclear", "unclear"),
        ("hang on, let me check", "unclear", "unclear"),
    ],
)
def test_the_answer_to_go_ahead_counts_over_the_request(answer, drafts, scans):
    turns = [BOTH, "agent: That is two files. Go ahead?", answer]
    assert (deleting(turns, DRAFT), deleting(turns, SCAN)) == (drafts, scans)


def test_a_no_to_something_else_leaves_the_request():
    assert deleting([BOTH, "agent: Shall I also add a readme?", "no"], SCAN) == "asked"
