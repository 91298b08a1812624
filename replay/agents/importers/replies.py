"""What the user said in answer to a call, which clients log as the call's result."""

import re

from replay.agents.importers.fields import parse_object
from replay.agents.importers.wrappers import user_words
from replay.run.trajectory import Call

_FEEDBACK = re.compile(
    r"The user doesn't want to [^\n]{0,300}?the user said:\n"
    r"|(?:Error: )?The user rejected permission [^\n]{0,100}?the following feedback: "
)
_ANSWERED = re.compile(r'User has answered your questions: "(.*)"[^"]*\. You can now', re.S)
_PLAN = re.compile(r"User has approved your plan\..{0,1000}?\n## Approved Plan[^\n]*\n", re.S)
_YES = re.compile(r"yes\b", re.I)


def replies_to(call: Call) -> list[str]:
    """Only a refusal or a tool that asks the user counts: any other output could pose as one."""
    text = call.result.output if call.result else ""
    if call.denied:
        feedback = _FEEDBACK.match(text)
        return [user_words(text[feedback.end() :])] if feedback else []
    if call.tool == "ExitPlanMode" and (plan := _PLAN.match(text)):
        return [user_words(text[plan.end() :])]
    if call.tool in ("AskUserQuestion", "question") and (answered := _ANSWERED.match(text)):
        pairs = (
            pair.partition('"="') for pair in re.split(r'", "(?=[^\n]{0,2000}?"=")', answered[1])
        )
        return [words for question, _, answer in pairs for words in _answer(question, answer)]
    if call.tool == "request_user_input":
        answers = parse_object(text).child("answers")
        return [one for key in answers.data for one in answers.child(key).texts("answers")]
    return []


def _answer(question: str, answer: str) -> list[str]:
    """The question is the model's, and becomes the user's only by a yes."""
    asked = re.split(r"(?<=[.!?])\s+", question)[-1]
    return [asked, answer] if _YES.match(answer) and asked.endswith("?") else [answer]
