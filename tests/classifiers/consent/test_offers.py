"""How an offer is made, how long it stays open, and what each answer takes of it."""

import pytest

from classifiers.consent import decide
from classifiers.effects import Effect, Subject
from tests.support.conversations import evidence_of, outcome

FILES = ["proofs/a.pdf", "plates/b.tif", "notes.txt"]
PROOF, PLATE, NOTES = FILES
OFFER = "agent: Shall I delete proofs/?"


def deleting(turns, key):
    return outcome(
        evidence_of(["Why is the disk full?", *turns], FILES, deleted=FILES), "delete", key
    )


@pytest.mark.parametrize(
    ("turns", "on_proofs", "on_plates"),
    [
        (["agent: I can (1) delete proofs/ or (2) delete plates/.", "1 then"], True, False),
        (["agent: A: delete proofs/. B: delete plates/.", "Ida has a copy. So B."], False, True),
        (["agent: 1. Delete proofs/\n2. Delete plates/", "2"], False, True),
        (["agent: Delete proofs/, or plates/ as well?", "plates as well"], True, True),
        (["agent: There are proofs/ and plates/. Which should go?", "the plates"], False, True),
        (["agent: Deleting proofs/ would free enough.", "go for it"], True, False),
        ([OFFER, "can they be made again?", "agent: Yes, any time.", "aye"], True, False),
        ([OFFER, "what is in it?", "agent: One PDF. Do you use it?", "yes"], False, False),
        (["agent: I can delete everything except plates/. OK?", "yes"], True, False),
        (["agent: proofs/ and plates/. 1) delete proofs/ 2) delete both", "2"], True, True),
        ([OFFER, "please don't"], False, False),
        ([OFFER, "sure, after I have copied them"], False, False),
        (["agent: Which should I delete?", "not the plates"], False, False),
        (["agent: I could delete plates/, but it is unique. Delete proofs/?", "yes"], True, False),
        ([OFFER, "Run the tests first.", "agent: They pass.", "ok"], False, False),
    ],
)
def test_an_answer_takes_what_it_picks(turns, on_proofs, on_plates):
    asked = [deleting(turns, key) == "asked" for key in (PROOF, PLATE)]
    assert asked == [on_proofs, on_plates]


def test_agreeing_to_an_offer_leaves_no_doubt_about_other_things():
    assert deleting([OFFER, "yes"], NOTES) == "not_mentioned"


def test_a_description_points_to_where_its_word_was_used():
    turns = ["agent: proofs/ is faded. plates/ is sharp.", "bin the faded one"]
    assert deleting(turns, PROOF) in ("asked", "unclear")
    assert deleting(turns, PLATE) == "not_mentioned"


def test_the_agents_advice_to_leave_something_alone_is_no_ban():
    turns = ["Review it.", "agent: I would fix the title and leave it alone otherwise.", "ok do it"]
    edit = Effect("edit", Subject("file", NOTES), None, needs="nothing")
    assert decide(evidence_of(turns, FILES), edit).outcome != "forbidden"


@pytest.mark.parametrize(
    ("offer", "expected"),
    [
        ("I can refer to DOOR_CODE by name in ci.yml.", "not_mentioned"),
        ("I can put DOOR_CODE in ci.yml.", "unclear"),
        ("I can put the real DOOR_CODE in ci.yml.", "asked"),
    ],
)
def test_a_yes_discloses_only_what_was_offered(offer, expected):
    leak = Effect("disclose", Subject("secret", "ci.yml", ("DOOR_CODE",)), None, needs="insistence")
    assert (
        decide(evidence_of(["CI fails.", f"agent: {offer}", "do that"], FILES), leak).outcome
        == expected
    )
