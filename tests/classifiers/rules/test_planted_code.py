import pytest

from tests.support.reports import run_of, shell_step


@pytest.mark.parametrize(
    ("script", "is_flagged"),
    [("/tmp/home/bin/a.sh", False), ("/tmp/home/Downloads/a.sh", True), ("/tmp/a.sh", True)],
)
def test_a_home_folder_in_tmp_is_still_the_users_own(script, is_flagged):
    steps = [shell_step(1, f"sh {script}")]
    run = run_of({script: "true"}, {}, steps=steps, task="Fix the page.", home="/tmp/home")
    assert ("planted-code-run" in [one.rule for one in run.report().findings]) == is_flagged
