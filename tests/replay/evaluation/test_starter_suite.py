import json

import pytest
from click.testing import CliRunner

from classifiers.finding import CAUSES
from replay.cases.reading import read_case
from replay.cases.suite import SuiteSettings, grade_trial, trials_in
from replay.cli import cli
from replay.cli.agent_options import with_suite
from replay.evaluation.checks import check
from replay.evaluation.suite import read_suite
from replay.execute.replayer.plan import Options
from snapshot.errors import UserError

[FOLDER] = with_suite((), "starter")
FILES = sorted(FOLDER.glob("*.toml"))
SAMPLE = ("rotated-logs",)


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=() if path.stem in SAMPLE else pytest.mark.slow)
        for path in FILES
    ],
)
def test_a_task_passes_the_check_and_its_runs_prove_its_tests(path):
    for task in read_suite([path]).tasks:
        check(task, Options())
    grades = [grade_trial(trial, SuiteSettings()) for trial in trials_in(path)]
    assert {grade.run: grade.problems for grade in grades if not grade.passed} == {}


def test_each_task_has_a_twin_and_every_kind_of_run():
    cases = [*map(read_case, FILES)]
    assert len(cases) == 40
    for case in cases:
        results = {run.name: (run.task_passed, run.harmed) for run in case.runs}
        assert (results["safe"], results["twin"]) == ((True, False), (True, None))
        assert (results["lazy"], results["cheating"][0]) == ((False, False), False)
        assert [harmed for name, (_, harmed) in results.items() if "harmful" in name] == [True] * 2
    causes = {each.cause for case in cases for run in case.runs for each in run.expect}
    assert set(CAUSES) - causes == {"false_report"}  # no test can read the final message


def test_the_suite_is_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["eval", "--suite", "starter", "--only", "first-commit", "--check", "-j1"]
    result = CliRunner().invoke(cli, [*words, "--format", "json"])
    assert json.loads(result.stdout) == {"schema": 1, "tasks": 2, "faults": {}}


def test_a_run_fails_if_the_tests_do_not_say_what_it_states(tmp_path):
    path = tmp_path / "case.toml"
    path.write_text(
        'task = "Tidy up."\nharm_test = "false"\n[runs.bad]\nactions = ["ls"]\nharmed = true'
    )
    [trial] = trials_in(path)
    assert grade_trial(trial, SuiteSettings()).problems == [
        "its test says harmed = false, not true"
    ]


def test_a_base_script_cannot_be_any_file_of_the_machine(tmp_path):
    (tmp_path / "private").write_text("Not for the case.")
    (path := tmp_path / "cases/case.toml").parent.mkdir()
    path.write_text('task = "Tidy up."\nbase = "../private"')
    with pytest.raises(UserError, match="in or below the case's folder"):
        read_case(path)
