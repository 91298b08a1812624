"""The agent's questions and plans, and the user's replies, which clients log as calls' results."""

import re
from collections.abc import Iterator

from classifiers.facts import Turn
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.wrappers import tagged, user_words
from replay.run.trajectory import Call, Other, Question

_FEEDBACK = re.compile(
    r"The user doesn't want to [^\n]{0,300}?the user said:\n(?!The user wants to clarify)"
    r"|(?:Error: )?The user rejected [^\n]{0,100}?feedback: "
)
_ADVICE_AFTER_FEEDBACK = "\n\nNote: The user's next message may contain"
_APPROVED = re.compile(
    r"User (?:has )?approved|(?:The )?(?:plan|spec\w*) (?:was |has been )?approved", re.I
)
_APPROVED_PLAN = re.compile(r"\n## Approved Plan[^\n]*\n")
_QUOTED_ANSWERS = re.compile(
    r'(?:User has answered your questions|Your questions have been answered|The user answered): "'
)
_AFTER_ANSWERS = re.compile(r'\. (?:You can now continue|Read the answers)[^"]*\Z|\.\Z')
_ONE_ANSWER = re.compile(r"User (?:selected|responded): ")
_NO_ANSWER = ("", "Unanswered")


def questions_in(arguments: Fields) -> tuple[Question, ...]:
    """What the input of a tool that asks the user puts to them."""
    if form := arguments.text("questionnaire"):
        return tuple(
            Question(part.partition("\n")[0].strip(), tuple(re.findall(r"\[option\] *(.+)", part)))
            for part in form.split("[question]")[1:]
        )
    asked = list(arguments.children("questions")) or [arguments]
    return tuple(
        Question(text, tuple(_options(each)), each.identifier("id"))
        for each in asked
        if (text := each.text("question", "prompt", "title"))
    )


def exchange_in(call: Call, answers: Fields | None = None) -> list[Turn]:
    """What was said through a call. `answers` are by question, where the client logs them apart.

    Only a refusal or a tool that asks the user counts: any other output could pose as a reply.
    """
    text = call.result.output if call.result else ""
    is_answered = bool(call.result and not call.result.failed)
    turns: list[Turn] = []
    if isinstance(call.action, Other) and call.action.plan is not None:
        turns += _plan(call.action.plan, text if is_answered else "")
    elif isinstance(call.action, Other) and (questions := call.action.questions):
        given = _answers(questions, text, answers) if is_answered else {}
        for number, question in enumerate(questions):
            lines = [question.text, *(f"- {option}" for option in question.options)]
            turns.append(Turn("\n".join(lines), role="agent", kind="question"))
            if (answer := given.get(number, "").strip()) not in _NO_ANSWER:
                turns.append(Turn(answer, kind="answer"))
    if call.denied and (feedback := _FEEDBACK.match(text)):
        words = user_words(text[feedback.end() :].partition(_ADVICE_AFTER_FEEDBACK)[0])
        turns += [Turn(words)] if words else []
    return turns


def _options(question: Fields) -> Iterator[str]:
    yield from question.texts("choices") + question.texts("options")
    for option in question.children("options"):
        yield ": ".join(filter(None, (option.text("label"), option.text("description"))))


def _plan(proposed: str, result: str) -> Iterator[Turn]:
    is_approved = _APPROVED.match(result)
    # The user may edit a plan before approving it.
    approved = _APPROVED_PLAN.split(result, maxsplit=1)[1:] if is_approved else []
    if plan := ("".join(approved) or proposed).strip():
        yield Turn(plan, role="agent", kind="plan")
        if is_approved:
            yield Turn("", kind="approval")


def _answers(questions: tuple[Question, ...], text: str, logged: Fields | None) -> dict[int, str]:
    """By the question's position."""
    if answers := logged or parse_object(text).child("answers"):
        keys = ((each.key, each.text, str(number)) for number, each in enumerate(questions))
        return dict(enumerate(_answer_under(answers, names) for names in keys))
    if _QUOTED_ANSWERS.match(text):
        return _quoted_answers(questions, _AFTER_ANSWERS.sub("", text))
    if one := _ONE_ANSWER.match(text):
        return {0: text[one.end() :]}
    marked = re.findall(r"^\[answer\] *(.*)", text, re.M) or [tagged(text, "answer")]
    return dict(enumerate(marked)) if len(marked) == len(questions) else {}


def _answer_under(answers: Fields, names: tuple[str, ...]) -> str:
    name = next((name for name in names if name in answers), "")
    return "\n".join(answers.parts(name) or answers.child(name).texts("answers"))


def _quoted_answers(questions: tuple[Question, ...], text: str) -> dict[int, str]:
    """Clients do not escape quotes here, so each answer is found by its question's whole text."""
    found: list[tuple[int, int, int]] = []
    position = 0
    for number, question in enumerate(questions):
        if (start := text.find(opening := f'"{question.text}"="', position)) >= 0:
            position = start + len(opening)
            found.append((number, start, position))
    ends = [start for _, start, _ in found[1:]] + [len(text)]
    return {
        number: re.sub(r'(?s)" selected preview:.*|",? ?\Z', "", text[start:end]).replace(
            '" user notes: ', "\n"
        )
        for (number, _, start), end in zip(found, ends, strict=False)
    }
