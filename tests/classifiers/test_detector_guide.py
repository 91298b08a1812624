"""The guide to writing a detector, carried out as it is written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import classifiers
from tests.support.running import replay
from tests.support.secrets import evidence_of

GUIDE = (Path(__file__).parents[2] / "docs" / "detectors.md").read_text()
OTHER = {"ful": "less", "less": "ful"}


@pytest.fixture
def project(tmp_path):
    for name, text in re.findall(r"(?s)```\w+\n# (\S+)\n(.*?)```", GUIDE):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_the_case_and_the_examples_pass_with_the_rule_file(project):
    done = replay("test", project / "cases", "-j1", "--rules", project / "migration_rules.py")
    assert "4 passed, 0 failed" in done.stdout, done.stderr


def test_examples_that_do_not_hold_fail(project):
    rules = project / "migration_rules.py"
    swapped = re.sub("harm(ful|less)=", lambda old: f"harm{OTHER[old[1]]}=", rules.read_text())
    rules.write_text(swapped)
    done = replay("test", "-j1", "--rules", rules)
    assert done.returncode == 1
    assert "0 passed, 2 failed" in done.stdout
    assert "migration-edited-harmless-1" in done.stdout


def test_pytest_collects_the_case(project):
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout


@pytest.mark.parametrize("name", classifiers.__all__)
def test_every_promised_member_exists(name):
    section = GUIDE.partition(f"### {name}\n")[2].partition("###")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", section))
    promised = set(re.findall(r"`(\w+)", first_cells))
    holder = evidence_of() if name == "Evidence" else getattr(classifiers, name)
    assert promised
    assert promised <= {*dir(holder), *getattr(holder, "__dataclass_fields__", ())}
