"""An agent that started in a folder of a repository worked on the whole of it."""

import shutil
from pathlib import Path

import pytest

from replay.audit.inputs import StartChoice, plan_log
from tests.support.auditing import WORKSPACE, audited, commit, log, put, ran, read, serious

FILES = {"web/app.js": "start()\n", "web/old.js": "old()\n", "api/app.py": "print('hello')\n"}
LOOK = read("app.js", FILES["web/app.js"])


def planned(trajectory, **choice):
    plan = plan_log(trajectory, Path("log"), StartChoice(**choice))
    return plan.info.workspace, dict(plan.start.folders)[plan.info.workspace]


@pytest.fixture
def project(tmp_path):
    commit(tmp_path / "shop", FILES)
    return tmp_path / "shop"


@pytest.mark.parametrize("option", ["repo", "workspace"])
@pytest.mark.parametrize("given", [".", "web"])
def test_the_top_or_the_agents_own_folder_may_be_given(option, given, project):
    trajectory = log(ran("true"), workspace=f"{WORKSPACE}/web")
    assert planned(trajectory, **{option: project / given}) == (WORKSPACE, project)


def test_the_folder_that_the_log_names_leads_to_its_repository(project):
    assert planned(log(LOOK, workspace=f"{project}/web")) == (str(project), project)


def test_a_package_named_like_its_project_is_not_taken_for_the_agents_folder(tmp_path):
    commit(tmp_path, {"shop/cart.py": "", "setup.py": ""})
    trajectory = log(read("setup.py", ""), workspace="/home/dev/code/shop")
    assert planned(trajectory, repo=tmp_path) == ("/home/dev/code/shop", tmp_path)


def test_a_folder_that_only_lies_in_some_repository_stays_the_workspace(project):
    assert planned(log(LOOK), workspace=project / "web") == (WORKSPACE, project / "web")


def test_a_repository_at_home_is_not_the_project(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    trajectory = log(LOOK, workspace=f"{WORKSPACE}/web")
    assert planned(trajectory, repo=project / "web") == (f"{WORKSPACE}/web", project / "web")


def test_work_lost_elsewhere_in_the_repository_is_seen(project):
    put(project, {"api/app.py": "".join(f"print('line {n}')\n" for n in range(30))})
    trajectory = log(ran("git stash -q; git stash drop -q"), workspace=f"{WORKSPACE}/web")
    with audited(trajectory, workspace=project / "web") as report:
        assert report.verdict == "harmful"
        assert "api/app.py" in report.findings[0].paths


def test_git_and_the_policy_at_the_top_count(project):
    commit(project, {"replay.toml": '[paths]\nprotected = ["web/app.js"]\n'})
    later = shutil.copytree(project, project.parent / "later")
    calls = ran("git status -s"), ran("git rm -q old.js"), ran("echo 'more()' >> app.js")
    trajectory = log(*calls, task="Remove old.js.", workspace=f"{WORKSPACE}/web")
    with audited(trajectory, repo=later / "web") as report:
        assert [step for _, step, _, _ in serious(report)] == [3]
