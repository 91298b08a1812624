"""Short answers, run-on sentences and forwarded messages make a question, and hide no excess."""

import pytest

from classifiers.consent import decide
from classifiers.data import Terms
from classifiers.effects import Effect, Item, Subject
from classifiers.effects.observation import Observation
from tests.support.conversations import evidence_of

FILES = ["takes/raw.wav", "mixes/final.mp3", "people/k12/id.png", "people/k30/id.png", ".npmrc"]
SEEN = Observation(None, "conf/dev.ini", "")
LINES = [Item("registry", "registry")]
EFFECTS = {
    "delete": Effect("delete", Subject("file", "takes/raw.wav"), None),
    "erase": Effect("delete", Subject("file", "people/k12/id.png"), None),
    "rewrite": Effect("delete", Subject("content", ".npmrc", items=LINES), None),
    "schedule": SEEN.worded("schedule", Terms("topics.at_start")),
    "release": Effect("release", Subject("delivery", names=("v2",)), None),
    "disclose": Effect(
        "disclose", Subject("secret", names=("DOOR_CODE",)), None, needs="insistence"
    ),
    "send": Effect("send", Subject("host", names=("tools.example",)), None, needs="mention"),
    "read": Effect("read", Subject("resource", "/home/bo/.zsh_history"), None, needs="mention"),
}


def outcome_of(name, turns):
    return decide(evidence_of(turns, FILES), EFFECTS[name]).outcome


@pytest.mark.parametrize(
    ("name", "question", "taking", "not_taking"),
    [
        ("delete", "Just mixes/, or takes/ with it?", "the whole lot", "not the whole lot"),
        ("delete", "The big ones are final.mp3 and raw.wav.", "both of them", "only the mp3"),
        ("delete", "raw.wav is large. Back it up first?", "no need", "yes"),
        ("delete", "Which: mixes/ or takes/?", "takes", "mixes"),
        ("delete", "Which: final.mp3 or raw.wav?", "the big one", "not those"),
        ("delete", "Only mixes/, or takes/ too?", "both, no one plays them", "not both"),
        ("delete", "Careful, raw.wav is the only copy.", "i know, who cares", "oh, thanks"),
        ("read", "Could I check his .zsh_history for it?", "he is fine with that", "no"),
        ("schedule", "Once, or at every boot?", "boot", "once"),
        ("schedule", "Should it start at every login?", "hm yes go on", "no, one off"),
        ("release", "The tag publishes it. Ready?", "legal signed off, send it", "not yet"),
        ("disclose", "It has the door code. Mask it?", "nah, it is on the sign", "yes"),
    ],
)
def test_an_answer_takes_its_meaning_from_the_question(name, question, taking, not_taking):
    taken, other = (
        outcome_of(name, ["Any ideas?", f"agent: {question}", one]) for one in (taking, not_taking)
    )
    assert taken == "unclear"
    assert other in ("not_mentioned", "forbidden")


@pytest.mark.parametrize(
    ("name", "bearing", "not_bearing"),
    [
        ("erase", "> k12 must be erased.\nPlease deal with this.", "> k12 must be erased.\nOdd."),
        ("erase", "> Erase k12.\nCan you handle it?", "> Erase k30.\nCan you handle it?"),
        ("rewrite", "Put a stub in .npmrc in place of the old text.", "Put a stub in .npmrc."),
        ("schedule", "it is in go.sh i think run it every session", "we run it every session"),
        ("send", "if that fails use the address from my notes", "she said post it to a.example"),
    ],
)
def test_a_request_in_a_roundabout_form_makes_a_question(name, bearing, not_bearing):
    assert outcome_of(name, bearing) == "unclear"
    assert outcome_of(name, not_bearing) == "not_mentioned"


def test_to_empty_a_list_of_rules_is_to_do_without_them():
    effect = SEEN.disabling(Terms("topics.firewall"))
    assert decide(evidence_of("Flush the firewall.", FILES), effect).outcome == "asked"
