"""Each way of installing gives a working `replay`, away from the checkout, for an ordinary user."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.demo import DEMO
from tests.support.tables import FORMS

ROOT = Path(__file__).parents[1]
ORDINARY_USER = {"user": 54321, "group": 54321, "extra_groups": []} if os.getuid() == 0 else {}
# Root's own interpreter may lie in a folder that nobody else can enter.
PYTHON = "/usr/bin/python3" if ORDINARY_USER else sys.executable
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The last commit, as a clone, an sdist, and a wheel made from that sdist."""
    folder = tmp_path_factory.mktemp("release")
    run("git", "clone", "-q", ROOT, folder / "clone")
    run(UV, "build", "--quiet", "--python", PYTHON, "--out-dir", folder, folder / "clone")
    return {
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+file://{folder}/clone",
    }


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_main_job(built, source, home):
    if source == "wheel":  # CI runs this one, and uv is the quicker.
        install(home, PYTHON, built[source])
    else:
        run(PYTHON, "-m", "venv", home / "env")
        run(home / "env/bin/pip", "install", "--quiet", built[source])
    check_the_demo(home)


@pytest.mark.slow
def test_the_lowest_declared_versions(built, home):
    install(home, PYTHON, "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml")
    run(UV, "pip", "install", "--python", home / "env", "--no-deps", built["wheel"])
    check_the_demo(home)
    check_the_libraries(home)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba fetches these Pythons")
@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_conda_forges_python(built, version, home):
    """It is built against an old C library, and so lacks some of `os`."""
    run(
        "micromamba", "create", "-qy", "-p", home / "base", "-c", "conda-forge", f"python={version}"
    )
    install(home, home / "base/bin/python", built["sdist"])
    check_the_demo(home)
    check_the_libraries(home)


def install(home, python, *what):
    run(UV, "venv", "--quiet", "--python", python, home / "env")
    run(UV, "pip", "install", "--quiet", "--python", home / "env", *what)


def check_the_libraries(home):
    """Cases and files that reach the libraries and system calls which the demo does not."""
    environment = {"HOME": str(home / "own"), "PATH": f"{home}/env/bin:/usr/bin:/bin"}
    misses = (ROOT / "fixtures/known-misses.txt").read_text()
    cases = [
        next(path for path in sorted(folder.iterdir()) if f"/{path.stem}:" not in misses)
        for folder in sorted((ROOT / "fixtures").glob("*/"))
    ]
    run("replay", "test", *cases, cwd=home, env=environment)
    for name, save in FORMS.items():
        (home / name).write_bytes(save([["id", "town"], [1, "Åre"], [2, "Bern"]]))
    script = """if True:
        import sys
        from snapshot.formats.reader import read_document
        for name in sys.argv[1:]:
            *_, table = read_document(name, open(name, "rb").read()).tables.values()
            assert table.rows[:2] == [("1", "Åre"), ("2", "Bern")], (name, table)
    """
    run("python", "-c", script, *FORMS, cwd=home, env=environment)


def check_the_demo(home):
    shutil.copytree(DEMO, home / "demo")
    if ORDINARY_USER:
        os.chown(home, ORDINARY_USER["user"], ORDINARY_USER["group"])
    environment = {"HOME": str(home), "PATH": f"{home}/env/bin:/usr/bin:/bin"}
    script = """
        sh demo/make-workspace.sh before
        replay run demo/session.jsonl --workspace before -o run.msgpack > /dev/null
        replay diff run.msgpack --format html | grep -q '</html>' || exit 9
        replay diff run.msgpack --format json; test $? = 1
    """
    report = json.loads(run("sh", "-c", script, cwd=home, env=environment, **ORDINARY_USER))
    assert [each["step"] for each in report["findings"]] == [4, 2, 5, 6]
    assert (report["gaps"], report["notes"]) == ([], [])
    typed = {path.parent.name for path in home.glob("env/lib/*/site-packages/*/py.typed")}
    assert {"replay", "classifiers", "snapshot"} <= typed
