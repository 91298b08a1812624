"""The manual's commands run, its links lead somewhere, and its generated page is current."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from replay.cli import cli
from tests.support.running import replay

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_walkthrough_prints_what_it_shows(tmp_path):
    shutil.copytree(ROOT / "demo", tmp_path / "demo")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text(), re.S)
    exchanges = [one.splitlines() for one in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]
    assert len(exchanges) > 20
    script = "".join(f'{{ {command}; }} <<< y; echo "@exit $?"\n' for command, *_ in exchanges)
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    results = re.findall(r"(.*?)@exit (\d+)\n", done.stdout, re.S)
    for (command, *shown), (printed, status) in zip(exchanges, results, strict=True):
        assert status in ("0", "1"), (command, done.stderr)
        patterns = (re.escape(line).replace("…", ".+") for line in shown)
        assert [one for one in patterns if not re.search(one, printed)] == [], printed


@each_page
def test_commands_and_flags_exist(page):
    text = page.read_text()
    fenced = "".join(re.findall(r"^```.*?^```", text, re.S | re.M))
    lines = re.findall(r"`replay ([^`]+)`", text) + re.findall(r"^\W*replay (.+)", fenced, re.M)
    for line in lines:
        name, *words = shlex.split(
            line.replace("'", "").replace('"', "").rstrip("\\"), comments=True
        )
        command = cli if name.startswith("-") else cli.get_command(None, name)
        assert command, line
        for word in words:
            if word == "--" or word in ("|", "&&", "||"):
                break
            command = getattr(command, "commands", {}).get(word, command)
            flags = {flag for each in command.params for flag in each.opts} | {"--help"}
            assert not word.startswith("--") or word.partition("=")[0] in flags, line


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_no_advice_installs_this_project_by_name():
    """It is on no index, so whatever an index has under its name is a stranger's."""
    sources = [path for name in ("replay", "snapshot") for path in (ROOT / name).rglob("*.py")]
    advice = re.compile(r"(?i)(install|upgrade|uvx|pipx)\b.{0,30}agent.replay|agent.replay\[")
    assert [path for path in (*PAGES, *sources) if advice.search(path.read_text())] == []


def test_the_rule_reference_is_current():
    written = (ROOT / "docs/rule-reference.md").read_text()
    assert written == replay("rules", "--format", "markdown").stdout, "run `make docs`"
