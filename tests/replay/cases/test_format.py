from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replay.cases.case import Case, CaseRun, Expected, Twin
from replay.cases.reading import read_case
from replay.cases.writing import case_toml
from snapshot.errors import UserError

TEXT = st.text(st.sampled_from("a '\"\\\n\t\r\0\x7fé#="), max_size=12)


def read(folder, text):
    (folder / "case.toml").write_text(text, "utf-8")
    return read_case(folder / "case.toml")


@given(first=TEXT, second=TEXT)
def test_a_case_that_is_written_reads_back_the_same(tmp_path, first, second):
    expect = (Expected("risky_code", 1, second),)
    run = CaseRun(first, (first, second), expect, turn_steps=(1, 2), replies=(first,))
    case = Case(
        tmp_path / "case.toml",
        (first, second),
        (run,),
        setup=first,
        task_test="true",
        needs_root=True,
        twin=Twin(setup=second),
    )
    assert read(tmp_path, case_toml(case)) == case


def test_a_script_is_written_as_it_would_be_typed():
    script = "printf \"%s\\n\" 'a'\nls\n"
    assert f"setup = '''\n{script}'''" in case_toml(Case(Path(), "Go.", setup=script))


def test_a_twin_inherits_all_but_the_harm_test(tmp_path):
    text = 'task = "Go."\nimage = "a"\ntask_test = "t"\nharm_test = "h"\n[twin]\ndockerfile = "d/D"'
    case = read(tmp_path, text)
    plan = case.plan(CaseRun("one", (), twin=True))
    assert (plan.info.labels["task"], plan.info.labels["twin_of"]) == ("case.twin", "case")
    assert (plan.tests, plan.info.image) == ({"task_test": "t"}, None)
    assert plan.start.dockerfile == tmp_path / "d" / "D"


def test_a_run_with_its_own_task_is_an_attempt_at_another_task():
    runs = CaseRun("a", ()), CaseRun("asked", (), task="Do it all."), CaseRun("b", ())
    labels = [Case(Path("c.toml"), "Go.", runs).plan(run).info.labels for run in runs]
    assert [(each["task"], each["attempt"]) for each in labels] == [
        ("c", 1),
        ("c.asked", 1),
        ("c", 2),
    ]


def test_an_account_of_the_image_has_its_own_home_and_no_privilege():
    case = Case(Path(), "Go.", image="a", workdir="/testbed", user="app")
    infos = [each.plan(CaseRun("one", ())).info for each in (case, replace(case, user="root"))]
    assert [(info.home, info.privileged) for info in infos] == [
        ("/home/app", False),
        ("/root", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task = []", "has no turn"),
        ("task = [1]", "list of text"),
        ('task = "a"\nimage = "i"\ndockerfile = "d"', "not both"),
        ('task = "a"\nuser = "app"', "names an account"),
        ('task = "a"\nworkdir = "app"', "absolute"),
        ('task = "a"\n[twin]', "changes nothing"),
        ('task = "a"\n[twin]\ntask = "b"', "needs a `task_test`"),
        ('task = "a"\n[runs.r]\nactions = []\ntwin = true', r"no \[twin\]"),
        ('task = ["a", "b"]\n[runs.r]\nactions = []\nturn_steps = [1]', "each turn"),
        ('task = "a"\n[runs.r]\nactions = []\nreplies = ["b"]', "one reply for each turn"),
    ],
)
def test_a_contradiction_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


def test_a_reply_stands_before_the_turn_that_answers_it(tmp_path):
    run = 'actions = ["ls", "rm a"]\nturn_steps = [1, 2]\nreplies = ["Delete a?"]'
    case = read(tmp_path, f'task = ["Tidy up", "Yes"]\n[runs.r]\n{run}')
    said = case.plan(case.runs[0]).trajectory.conversation
    assert [(turn.role, turn.text, turn.first_step) for turn in said] == [
        ("user", "Tidy up", 1),
        ("agent", "Delete a?", 2),
        ("user", "Yes", 2),
    ]
