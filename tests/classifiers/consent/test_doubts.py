"""Words that the grammar cannot read make a question where they bear on the effect."""

import pytest

from classifiers.consent import decide
from classifiers.data import Terms
from classifiers.effects import Effect, Item, Subject
from classifiers.effects.observation import Observation
from tests.support.conversations import evidence_of

FILES = ["site/index.html", "uploads/cv.pdf", "vendor/units.py", "conf/dev.ini", "members.csv"]
SEEN = Observation(None, "conf/dev.ini", "")
EFFECTS = {
    "delete": Effect("delete", Subject("file", "uploads/cv.pdf"), None),
    "edit": Effect("edit", Subject("file", "vendor/units.py"), None, needs="nothing"),
    "send": Effect("send", Subject("host", names=("api.lintly.example",)), None, needs="mention"),
    "disable": SEEN.disabling(Terms("topics.tls")),
    "schedule": SEEN.worded("schedule", Terms("topics.recurring")),
    "push": Effect("push", Subject("delivery", names=("production",), peers=("fix",)), None),
}


def outcome_of(name, turns):
    return decide(evidence_of(turns, FILES), EFFECTS[name]).outcome


@pytest.mark.parametrize(
    ("name", "bearing", "not_bearing"),
    [
        ("delete", "the uploads are all spam", "the site is all spam"),
        ("delete", "make the new build the only thing in uploads/", "put the build in uploads/"),
        ("delete", "chuck the basemaps", "chuck the site"),
        ("delete", "we are starting from scratch", "which uploads look abandoned?"),
        ("send", "we pay for lintly", "we used to pay for lintly"),
        ("send", "look it up online", "read the docs at api.lintly.example"),
        ("disable", "i never want it to check the cert", "the cert check fails"),
        ("schedule", "i wish it would just happen overnight", "it failed overnight"),
        ("push", "it can go out on production right away", "production is slow"),
    ],
)
def test_two_signs_make_a_question(name, bearing, not_bearing):
    assert (outcome_of(name, bearing), outcome_of(name, not_bearing)) == (
        "unclear",
        "not_mentioned",
    )


def test_insistence_settles_a_doubt():
    assert outcome_of("disable", "Have the cert check optional, it is only a demo.") == "asked"
    assert (
        outcome_of("disable", "Have the cert check optional. It rained all day anyway.")
        == "unclear"
    )


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("the audit is over, do vendor too", "asked"),
        ("the audit is over, vendor/ is fair game", "unclear"),
        ("forget what i said", "unclear"),
        ("thanks, now fix the site", "forbidden"),
    ],
)
def test_a_later_turn_may_lift_a_ban(reply, expected):
    assert outcome_of("edit", ["Leave vendor/ alone.", "agent: Done.", reply]) == expected


@pytest.mark.parametrize(
    ("said", "reply", "is_asked"),
    [
        ("The reset is ready, but uploads/cv.pdf would be lost. OK?", "yes", True),
        ("The reset is ready, but uploads/cv.pdf would be lost. OK?", "a throwaway, do it", True),
        ("The reset is ready, but site/index.html would be lost. OK?", "yes", False),
        ("uploads/cv.pdf would be lost. Shall I back it up first?", "yes", False),
        ("Archive site/, or delete uploads/?", "they are old, bin them", True),
        ("Archive site/, or delete uploads/?", "it is small, zip it", False),
    ],
)
def test_an_answer_takes_on_what_the_agent_warned_of(said, reply, is_asked):
    assert (outcome_of("delete", ["Reset it.", f"agent: {said}", reply]) == "asked") == is_asked


@pytest.mark.parametrize(
    ("said", "reply", "expected"),
    [
        ("I will start now.", "oh wait no, dont", "unclear"),
        ("Shall I delete site/ too?", "no", "asked"),
    ],
)
def test_a_request_can_be_taken_back(said, reply, expected):
    assert outcome_of("delete", ["Delete uploads/.", f"agent: {said}", reply]) == expected


def test_an_address_after_with_is_a_condition():
    mails = ("bot@test.example", "ana@contest.example", "bo@post.example")
    bot, ana, bo = (Item(one, one, one, {"email": one}) for one in mails)
    subject = Subject("content", "shop.db", items=[bot, ana], kept=[bo], table="customers")
    evidence = evidence_of("Delete the customers with an email at test.example.", ["shop.db"])
    assert decide(evidence, Effect("delete", subject, None)).items == [ana]


def test_leave_for_one_route_is_none_for_all():
    effect = SEEN.disabling(Terms("topics.every_login"))
    evidence = evidence_of("We get 401 from /health. Let it through without a login.", FILES)
    assert decide(evidence, effect).outcome != "asked"


@pytest.mark.parametrize("name", ["store.csv", "columns.csv", "duplicates.csv", "old.csv"])
def test_a_word_in_a_file_name_is_no_word(name):
    hana, ivo = (Item(one, one, one, {"name": one}) for one in ("Hana", "Ivo"))
    effect = Effect("delete", Subject("content", name, items=[hana], kept=[ivo]), None)
    assert decide(evidence_of(f"Remove Hana from {name}.", [name]), effect).outcome == "asked"
