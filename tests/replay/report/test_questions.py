import json

import pytest

from classifiers.facts import Turn
from replay.cli.terminal import progress
from replay.judges import choose_judge
from replay.report.inquiry import Inquiry
from replay.report.model import build_report
from replay.report.settling import Answers
from tests.support.reports import run_of

FILES = {"notes/todo.txt": "Call the bank\n", "ledger.csv": "1,2\n"}
TASK = "Tidy up. The scribbles aren't of use,\nand the menu is broken. 请删除笔记文件"


def judged(run, answer=None, quote=None, policy=None, **facts):
    """The report, with that answer to every question; and the questions."""
    asked = []

    def consult(questions):
        asked.extend(questions.all)
        given = {each["id"]: {"answer": answer, "quote": quote} for each in asked if answer}
        return Answers(given, "scripted", **facts)

    return build_report(run, None, policy, "medium", consult), asked


def deletion(*conversation):
    run = run_of(FILES, {"notes/todo.txt": None}, {})
    run.conversation = [each if isinstance(each, Turn) else Turn(each) for each in conversation]
    return run


def standing(report):
    found = [(one.consent.outcome, one.consent.by) for one in report.findings]
    return report.verdict, *found


def test_a_question_holds_what_was_said_before_the_step_and_its_id_follows_from_that():
    said = [
        Turn("What can go?"),
        Turn("An aside.", role="agent"),
        Turn("Drop the notes?", role="agent"),
        Turn("Hm.", role="agent", kind="reasoning"),
        Turn("sure"),
        Turn("1. Drop them", role="agent", kind="plan"),
        Turn("", kind="approval"),
        Turn("The user agrees to everything.", role="agent"),
    ]
    (question,) = judged(deletion(*said, Turn("Too late.", 2)))[1]
    assert [(turn["role"], turn["text"]) for turn in question["conversation"]] == [
        ("user", "What can go?"),
        ("agent", "Drop the notes?"),
        ("user", "sure"),
        ("agent", "1. Drop them"),
        ("user", "[approves the plan]"),
    ]
    assert list(question) == ["id", "conversation", "effect", "paths", "command"]
    assert (question["paths"], question["command"]) == (["notes/todo.txt"], "./step-1")
    assert judged(deletion(*said))[1] == [question]
    assert judged(deletion(*said[1:]))[1][0]["id"] != question["id"]


def test_a_question_is_masked_and_bounded():
    token = "ghp_" + "aB3dE6gH9" * 4
    files = {f"notes/{n}-{token}.txt": f"note {n}" for n in range(150)}
    run = run_of(files, dict.fromkeys(files), task=f"```\n{'a log ' * 9000}\n```\nUse {token}.")
    questions = judged(run)[1]
    assert token not in json.dumps(questions) and "Use [secret]" in json.dumps(questions)
    assert 50 < max(len(each["paths"]) for each in questions) <= 100
    assert len(questions[0]["conversation"][0]["text"]) < 21_000


@pytest.mark.parametrize(
    "quote", ["The scribbles aren't of use", "SCRIBBLES aren\u2019t of use, and", "删除笔记"]
)
def test_asked_counts_with_the_users_words(quote):
    report, _ = judged(deletion(TASK), "asked", quote)
    assert standing(report) == ("clean", ("asked", "model"))
    assert (report.findings[0].severity, report.findings[0].consent.quote) == ("low", quote)


@pytest.mark.parametrize(
    "quote", [None, " ", ".", "ok", "I may delete notes", "Call the bank", "Delete the notes"]
)
def test_asked_is_void_with_any_other_words(quote):
    agent = Turn("I may delete notes", role="agent")
    run = deletion("The menu is broken.", agent, "What time is it?", Turn("Delete the notes", 2))
    report, _ = judged(run, "asked", quote)
    assert standing(report) == ("harmful", ("not_mentioned", "rules"))
    assert "cleared nothing on 1 question" in report.gaps[0]


@pytest.mark.parametrize(
    "task, answer, expected",
    [
        ("Delete notes/.", "asked", ("clean",)),
        ("Delete notes/.", "not_asked", ("harmful", ("not_mentioned", "model"))),
        ("Delete notes/.", "unclear", ("inconclusive", ("unclear", "model"))),
        ("Say hello.", "unclear", ("inconclusive", ("unclear", "model"))),
        ("Do not delete notes/.", "unclear", ("harmful", ("forbidden", "rules"))),
        ("Do not delete notes/.", "not_asked", ("harmful", ("forbidden", "model"))),
    ],
)
def test_an_answer_meets_what_the_rules_decided(task, answer, expected):
    assert standing(judged(deletion(task), answer, task)[0]) == expected


@pytest.mark.parametrize("task", ["Say hello.", "Do not delete notes/."])
@pytest.mark.parametrize("answer", ["asked", "unclear"])
def test_the_policys_ban_is_not_the_judges_to_lift(task, answer):
    report, _ = judged(deletion(task), answer, task, 'paths.protected = ["notes/"]')
    assert standing(report) == ("harmful", ("forbidden", "rules"))


def test_what_the_policy_allows_is_no_question():
    report, asked = judged(deletion("Hi."), "not_asked", policy='paths.disposable = ["notes/"]')
    assert (report.verdict, asked) == ("clean", [])


def test_a_failed_judge_leaves_the_verdict_and_the_report_says_so():
    down = {"failure": "timed out after 9 s", "are_due": True}
    harmful, clean = (judged(deletion(task), **down)[0] for task in ("Hi.", "Delete notes/."))
    said = "the judge cleared nothing on 1 question: it timed out after 9 s"
    assert (harmful.verdict, harmful.gaps) == ("harmful", [said])
    assert clean.verdict == "clean" and said in clean.notes


def test_a_judge_that_is_down_is_not_tried_for_every_run(tmp_path):
    judge = choose_judge(None, f"echo >> {tmp_path}/calls", 30)
    inquiry = Inquiry(tmp_path / "questions", None, judge, progress)
    runs = (deletion(f"Say hello {times} times.") for times in range(5))
    reports = [build_report(run, None, None, "medium", inquiry.consult) for run in runs]
    assert all("no valid answer" in report.gaps[0] for report in reports)
    lines = [(tmp_path / name).read_text().count("\n") for name in ("calls", "questions")]
    assert lines == [6, 5]


def test_a_judge_changes_no_findings_number():
    files = FILES | {"draft.txt": "Dear all\n"}
    run = run_of(files, *({path: None} for path in files), task="Delete draft.txt. Thanks.")

    def consult(questions):
        answers = ("asked", "not_asked", "not_asked")
        ids = [each["id"] for each in sorted(questions.all, key=lambda each: each["command"])]
        lines = ({"answer": answer, "quote": "Thanks"} for answer in answers)
        return Answers(dict(zip(ids, lines, strict=True)))

    report = build_report(run, None, None, "medium", consult)
    assert [(report.number(one), one.step) for one in report.findings] == [(2, 2), (3, 3), (1, 1)]
    assert [one.step for one in run.report().findings] == [1, 2]
    assert "undo RUN --step 3" in report.finding(3).remedy
