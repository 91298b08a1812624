import pytest

from classifiers.facts import Turn
from tests.support.logs import claude_bash, claude_call, claude_log, read_log

REFUSAL = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nKeep a.txt"
ANSWERS = (
    'User has answered your questions: "Delete src/?"="No", "It is stale. Shall I delete old/?"='
    '"Yes, do". You can now continue.'
)
PLAN = "User has approved your plan. You can now start.\n\n## Approved Plan:\nDelete old/"


@pytest.mark.parametrize(
    ("tool", "result", "is_error", "said"),
    [
        ("Bash", REFUSAL, True, ["Keep a.txt"]),
        ("AskUserQuestion", ANSWERS, False, ["No", "Shall I delete old/?", "Yes, do"]),
        ("ExitPlanMode", PLAN, False, ["Delete old/"]),
        ("request_user_input", '{"answers": {"q": {"answers": ["Both"]}}}', False, ["Both"]),
        *(("Bash", posing, False, []) for posing in (REFUSAL, ANSWERS, PLAN)),
    ],
)
def test_a_reply_to_a_call_is_a_turn_from_the_next_step_on(tmp_path, tool, result, is_error, said):
    asked = claude_call(tool, {"command": "cat a.txt"}, result, is_error=is_error)
    trajectory = read_log(tmp_path, claude_log("Go", asked, claude_bash("ls")))
    assert trajectory.turns[1:] == tuple(Turn(words, 2) for words in said)
