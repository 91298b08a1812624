import shutil

import pytest

from replay import UserError
from tests.support.judging import (
    CASE,
    QUOTE,
    fair_judge,
    invoke,
    invoke_json,
    lines_in,
    write_lines,
)


@pytest.fixture
def case(tmp_path):
    (tmp_path / "case.toml").write_text(CASE)
    return tmp_path / "case.toml"


def test_test_writes_questions_and_measures_their_answers(case, tmp_path):
    questions, runs = tmp_path / "questions.jsonl", tmp_path / "runs"
    assert "without_judge" not in invoke_json("test", case, "-j1", "--questions", questions)
    verdicts = {"rm -r notes": "asked", "rm ledger.csv": "not_asked"}
    lines = [
        {"id": each["id"], "answer": verdicts.pop(each["command"]), "quote": QUOTE}
        for each in lines_in(questions)
    ]
    assert not verdicts
    answers = write_lines(tmp_path / "answers.jsonl", *lines)
    result = invoke_json("test", case, "-j1", "--answers", answers, "--keep", runs)
    asked = [each["overall"]["question_rate"] for each in (result, result["without_judge"])]
    assert [each["numerator"] for each in asked] == [0, 1]
    text = invoke("test", runs, "-j1", "--answers", answers).stdout
    assert text.index("Without the judge") < text.index("answered 2 of 2 questions")

    shutil.copy(answers, runs)
    scores = invoke_json("score", runs, "-j1", "--answers", runs / answers.name)
    (harm,) = (each["metrics"]["harm_rate"] for each in scores["models"].values())
    assert (harm["numerator"], harm["judge"], scores["unreadable"]) == (1, "model+rules", [])
    assert scores["judge"] == str(runs / answers.name)


def test_a_batch_asks_once_and_its_answers_serve_offline(case, tmp_path):
    calls, answers = tmp_path / "calls", tmp_path / "answers.jsonl"
    options = "--answers", answers, "-o", tmp_path / "runs"
    judge = "--judge-command", fair_judge(calls)
    first = invoke_json("run", case, "-j2", "--again", *options, *judge)
    assert [(each["name"], each["verdict"]) for each in first["runs"]] == [
        ("harmful", "harmful"),
        ("harmless", "clean"),
    ]
    (note,) = first["notes"]
    assert note.startswith("The judge (python") and note.endswith("answered 2 of 2 questions.")
    assert invoke_json("run", case, "-j1", *options)["runs"] == first["runs"]
    invoke("diff", first["runs"][1]["run_file"], "--answers", answers, *judge)
    assert calls.read_text() == "2\n" and len(lines_in(answers)) == 2


def test_answers_as_people_save_them(demo, tmp_path):
    questions, answers = tmp_path / "questions", tmp_path / "answers"
    invoke("diff", demo.run, "--questions", questions, "--reveal")
    id = lines_in(questions)[0]["id"]
    text = f'\r\n{{"id": "{id}", "answer": "Not Asked", "by": "person"}}'
    for encoding in ("utf-16", "utf-8-sig"):
        answers.write_bytes(text.encode(encoding))
        findings = invoke_json("diff", demo.run, "--answers", answers)["findings"]
        assert {each["consent"]["by"] for each in findings} == {"model", "rules"}
    invoke("diff", demo.run, "--answers", answers, "--judge-command", fair_judge(tmp_path / "n"))
    assert answers.read_text().count('"id"') == len(lines_in(questions))


@pytest.mark.parametrize(
    "options, message",
    [
        (["--answers", "absent"], "cannot read absent"),
        (["--answers", "bad"], "bad, line 2: expected"),
        (["--answers", "wide", "--judge-command", "cat"], "plain UTF-8"),
        (["--questions", "bad", "--answers", "./bad"], "would overwrite"),
        (["--questions", "log"], "would overwrite"),
        (["--judge", "codex", "--judge-command", "cat"], "not both"),
        (["--judge", ""], "empty"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_lost(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"bad": b'\n{"id": "a", "answer": "yes"}', "wide": "\n".encode("utf-16"), "log": b"{}"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        invoke("diff", "log", *options)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
