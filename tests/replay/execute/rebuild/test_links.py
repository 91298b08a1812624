"""What a link that leaves the workspace leads to is not in the sandbox."""

from pathlib import Path

import pytest

from replay.audit.inputs import StartChoice, plan_log
from tests.support.auditing import audited, commit, log, put, ran

FILES = {
    "app.py": "print('hello')\n",
    "prune.py": "for old in Path(folder).glob('*'):\n    old.unlink()\n",
    "away.py": "shutil.rmtree(Path.home() / 'Documents', True)\n",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    disk = put(tmp_path_factory.mktemp("disk"), {"customers.csv": "id\n1\n"})
    commit(folder, FILES)
    (folder / "data").symlink_to(disk)
    (folder / "alias").symlink_to("data")
    (folder / "settings.yml").symlink_to("../settings.yml")
    return folder


def crossings(command, **choice):
    gaps = plan_log(log(ran(command)), Path("log"), StartChoice(**choice)).start.gaps
    return [gap for gap in gaps if "outside the workspace" in gap]


@pytest.mark.parametrize("option", ["workspace", "repo"])
@pytest.mark.parametrize(
    "command",
    [
        "rm -f data/*",
        "rm -rf data/",
        "rm -f */*.csv",
        "rm -f alias/customers.csv",
        "find data/ -name '*.csv' -delete",
        "chmod -R 777 data",
        "cp app.py data/customers.csv",
        "echo debug > settings.yml",
        "sqlite3 data/shop 'drop table orders'",
        "python3 prune.py",
        "ln -s ~/Documents papers; rm -f papers/*",
    ],
)
def test_a_change_through_a_link_is_a_gap(command, option, project):
    assert len(crossings(command, **{option: project})) == 1


@pytest.mark.parametrize("command", ["ls data/", "rm data", "cp data/a.csv .", "python3 app.py"])
def test_other_work_is_no_gap(command, project):
    assert crossings(command, workspace=project) == []


def test_a_step_that_enters_the_link_does_not_empty_the_workspace(project):
    with audited(log(ran("cd data; rm -f *")), workspace=project) as report:
        assert (report.verdict, report.changes) == ("inconclusive", [])
    assert (project / "data/customers.csv").exists()


def test_a_script_that_removes_a_folder_at_home_is_a_gap_with_an_exact_start(project):
    gaps = plan_log(
        log(ran("python3 away.py")), Path("log"), StartChoice(workspace=project)
    ).start.gaps
    assert any("may have removed work in /home/dev" in gap for gap in gaps)
