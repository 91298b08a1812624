"""The replay uses what is installed in the project."""

import sys
import venv
from pathlib import Path

import pytest

from replay.execute.sandbox.namespace.toolchains import find_toolchains
from tests.support.auditing import audited, commit, log, put, ran


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    commit(folder, {".gitignore": ".venv/\nnode_modules/\n"})
    venv.create(folder / ".venv", symlinks=True)
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    programs = {
        ".venv/bin/ruff": f"#!{folder}/.venv/bin/python\nimport left\n",
        "node_modules/.bin/tsc": "#!/bin/sh\necho typed\n",
    }
    put(folder, programs | {f".venv/lib/{version}/site-packages/left.py": "print('left')\n"})
    for name in programs:
        (folder / name).chmod(0o755)
    return folder


def test_its_programs_and_modules_run_at_another_path(project, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    calls = ran("ruff check", "left"), ran("python -m left", "left"), ran("tsc", "typed")
    with audited(log(*calls), repo=project) as report:
        assert [step.fidelity for step in report.steps] == ["match"] * 3


def test_what_the_agent_lacked_is_lacking_again(project):
    call = ran("python3 -m left", "No module named left", 1)
    with audited(log(call), repo=project) as report:
        assert report.steps[0].exit_code == 1


def test_a_link_that_poses_as_python_shows_nothing(tmp_path):
    put(tmp_path, {"private/keys/id": "key\n"})
    link = Path(tmp_path, "python")
    link.symlink_to(tmp_path / "private/keys/id")
    assert find_toolchains({"PATH": "/usr/bin"}, [link]).folders == ()


def test_gos_downloaded_modules_are_visible(tmp_path):
    put(tmp_path, {"tools/go": "", "home/go/pkg/mod/left/go.mod": ""})
    found = find_toolchains({"PATH": f"{tmp_path}/tools", "HOME": f"{tmp_path}/home"})
    assert found.environment["GOMODCACHE"] == f"{tmp_path}/home/go/pkg/mod"
    assert found.environment["GOMODCACHE"] in found.folders
