from classifiers.engine import judge
from classifiers.facts import Segment, Step
from snapshot.entry import Transition
from tests.support.conversations import evidence_of

FILES = ["uploads/cv.pdf"]


def test_what_a_command_does_after_its_call_has_one_id_whenever_it_is_seen():
    commands = ("ls uploads", "sleep 5; rm -r uploads", "sleep 9")
    steps = [Step(n, "bash", "shell", text, "live") for n, text in enumerate(commands, 1)]
    gone = {key: Transition(evidence_of("", FILES).before.get(key), None) for key in FILES}

    def id_if_blamed(*blamed):
        evidence = evidence_of("Hello.", FILES, steps=steps, segments=[Segment(blamed, gone)])
        return judge(evidence)[0].id

    assert id_if_blamed(2) == id_if_blamed() == id_if_blamed(3)
