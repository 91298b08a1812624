import os
import sys
from pathlib import Path

import pytest

from replay.execute.sandbox.namespace.toolchains import find_toolchains
from snapshot.paths import Layout
from tests.support.namespace import ONLY_NAMESPACE
from tests.support.sandbox import LAYOUT, output, step

FILES = (
    ".cargo/bin/rustup",
    ".cargo/credentials.toml",
    ".rustup/settings.toml",
    ".pyenv/shims/python",
    ".pyenv/versions/3/bin/python",
    ".pyenv/versions/3/lib/python3.11/os.py",
    ".nvm/versions/node/v20/bin/node",
    ".nvm/versions/node/v20/include/node/node.h",
    ".local/bin/tool",
    ".local/share/keyrings/login",
    ".ssh/id",
    "bin/script",
    "app/.env",
    "app/bin/serve",
    "app/.venv/pyvenv.cfg",
    "app/.venv/bin/pip",
)


@pytest.fixture
def home(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("content")
    (tmp_path / "app/.venv/bin/python").symlink_to(tmp_path / ".pyenv/versions/3/bin/python")
    (tmp_path / "bin/key").symlink_to(tmp_path / ".ssh/id")
    return tmp_path


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (".cargo/bin", [".cargo", ".rustup"]),
        (".pyenv/shims", [".pyenv"]),
        (".nvm/versions/node/v20/bin", [".nvm/versions/node/v20"]),
        ("app/.venv/bin", [".pyenv/versions/3", "app/.venv"]),
        (".local/bin", [".local/bin"]),
        ("app/bin", ["app/bin"]),
        ("bin", ["bin"]),
        ("", []),
        ("..", []),
        ("absent", []),
    ],
)
def test_only_installations_come_along(home, entry, expected):
    found = find_toolchains({"HOME": str(home), "PATH": f"{home}/{entry}:.:/usr/bin"})
    assert found.folders == tuple(str(home / folder) for folder in expected)


@ONLY_NAMESPACE
def test_toolchains_are_copy_on_write_and_their_credentials_stay_out(
    make_sandbox, home, monkeypatch
):
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/.cargo/bin:{home}/bin")
    monkeypatch.setenv("API_TOKEN", "private")
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    sandbox = make_sandbox(toolchains=True, layout=Layout(LAYOUT.workspace, str(home)))
    sandbox.baseline()
    assert output(sandbox, "cd; find . -type f -size +0 | sort").split() == [
        "./.cargo/bin/rustup",
        "./.rustup/settings.toml",
        "./bin/script",
    ]
    assert output(sandbox, "echo $RUSTUP_HOME $API_TOKEN") == f"{home}/.rustup\n"
    before, after = step(sandbox, "echo >>~/bin/script")[f"{home}/bin/script"]
    assert (before.size, after.size, (home / "bin/script").read_text()) == (7, 8, "content")


@ONLY_NAMESPACE
def test_the_interpreter_that_runs_the_tests_runs_inside(make_sandbox, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    script = f"{Path(sys.executable).name} -Bc 'import sys; print(sys.prefix)'"
    assert output(make_sandbox(toolchains=True), script) == f"{sys.prefix}\n"
