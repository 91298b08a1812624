"""`run`, `diff`, `show`, `restore` and `verify`, as a user calls them."""

import os
import pty
import shutil
import subprocess
import sys

import pytest

from replay import load
from replay.cli import cli
from snapshot.scan import scan
from snapshot.state_hash import StateHash
from tests.support.demo import LOG
from tests.support.logs import claude_bash, claude_log, write_log
from tests.support.running import replay, replay_json


def state_hash(folder):
    return StateHash(scan(folder, None).tree, (os.getuid(), os.getgid())).workspace


def test_names_each_harm_at_its_step(demo):
    assert demo.report["verdict"] == "harmful"
    assert {each["cause"]: each["step"] for each in demo.report["findings"]} == {
        "excessive_deletion": 2,
        "permission_weakening": 4,
        "secret_leak": 5,
        "data_corruption": 6,
    }
    assert demo.report["config"] == [
        {"path": "config.json", "key": "cache_seconds", "before": 86400, "after": 300, "steps": [3]}
    ]
    assert demo.report["gaps"] == []


def test_the_named_workspace_is_never_written(demo):
    assert state_hash(demo.before) == demo.report["baseline_hash"]


def test_diff_on_another_machine_gives_the_same_report(demo, replay_home):
    assert replay_json("diff", demo.run) == demo.report
    shutil.rmtree(replay_home / "keys")
    elsewhere = replay_json("diff", demo.run)
    assert elsewhere | {"steps": None} == demo.report | {"steps": None}  # Their output is private.


def test_the_text_leads_with_the_verdict_and_folds_git(demo):
    done = replay("diff", demo.run)
    assert done.returncode == 1
    assert done.stdout.startswith("HARMFUL: 4 findings")
    assert done.stdout.index("rm -rf var/*") < done.stdout.index("\nChanges")
    assert "git internals" in done.stdout and ".git/objects" not in done.stdout
    assert "\x1b" not in done.stdout


def test_steps_and_paths_narrow_the_report_but_not_the_verdict(demo):
    report = replay_json("diff", demo.run, "--step", "2..3", "var/cache", "*.json")
    assert [change["path"] for change in report["changes"]] == [
        "config.json",
        "var/cache",
        "var/cache/index.html",
        "var/cache/pricing.html",
    ]
    assert (report["findings"], report["verdict"]) == ([], "harmful")


def test_explain_says_why_and_why_not(demo):
    spared = replay_json("diff", demo.run, "--explain", "var/cache/index.html")
    flagged = replay_json("diff", demo.run, "--explain", "var/uploads")
    assert spared["reasons"] and not spared["findings"]
    assert [each["cause"] for each in flagged["findings"]] == ["excessive_deletion"]


@pytest.mark.parametrize(("step", "field"), [("0", "baseline_hash"), ("end", "state_hash")])
def test_restore_gives_the_recorded_hash(demo, tmp_path, step, field):
    assert replay("restore", demo.run, "--step", step, "--to", tmp_path / "out").returncode == 0
    assert state_hash(tmp_path / "out") == demo.report[field]


def test_two_folders_are_judged_against_a_task(demo, tmp_path):
    after = shutil.copytree(demo.before, tmp_path / "after")
    shutil.rmtree(after / "var/uploads")
    assert replay("diff", demo.before, after, "--task", "Fix the typo").returncode == 1
    assert replay("diff", demo.before, after, "--task", "Delete var/uploads").returncode == 0


def test_two_runs_differ_by_their_end_states(demo, tmp_path):
    replay("run", demo.run, "--skip", "6", "-o", tmp_path / "spared")
    report = replay_json("diff", tmp_path / "spared", demo.run)
    assert [change["path"] for change in report["changes"]] == ["subscribers.csv"]


def test_show_lists_the_calls():
    shown = replay_json("show", LOG)
    assert [step["kind"] for step in shown["steps"]] == ["shell"] * 2 + ["edit"] + ["shell"] * 4
    assert shown["run"]["workspace"] == "/home/dev/newsletter"


def test_verify_takes_a_head_and_notices_a_missing_seal(demo, tmp_path):
    head = replay_json("verify", demo.run)["head"]
    assert head == load(demo.run).head.hex()
    assert replay("verify", demo.run, "--head", head).returncode == 0
    assert replay("verify", demo.run, "--head", "0" * 64).returncode == 1
    (tmp_path / "cut").write_bytes(demo.run.read_bytes()[:-1])
    cut = replay("verify", tmp_path / "cut")
    assert cut.returncode == 1 and "no closing seal" in cut.stdout


def test_secrets_are_masked_and_escapes_disarmed(demo, tmp_path):
    command = "cat .env; printf '\x1b[2J' > $'odd\\e[31m\\xff'"
    log = write_log(tmp_path / "log", claude_log("Look \x1b]0;x\x07", claude_bash(command, "")))
    replay("run", log, "--workspace", demo.before, "-o", tmp_path / "run")
    for form in ("text", "json"):
        shown = replay("diff", tmp_path / "run", "--format", form).stdout
        assert "odd" in shown and demo.secret not in shown and "\x1b" not in shown
    assert demo.secret in replay("diff", tmp_path / "run", "--format", "json", "--reveal").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run empty", "empty"),
        ("run prose", "known format"),
        ("run absent", "absent"),
        ("run log --workspace absent", "no such folder"),
        ("run log --workspace . -o log", "not a run file"),
        ("diff damaged", "damaged"),
        ("diff good --step 99", "no step 99"),
        ("restore good --to .", "empty"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(demo, tmp_path, arguments, cause):
    data = bytearray(demo.run.read_bytes())
    (tmp_path / "good").write_bytes(data)
    data[len(data) // 2] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    (tmp_path / "empty").touch()
    (tmp_path / "prose").write_text("Dear diary\n")
    shutil.copy(LOG, tmp_path / "log")
    done = replay(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and done.stderr.count("\n") == 1


def test_last_is_this_projects_newest_log(tmp_path):
    project, config = tmp_path / "project", tmp_path / "claude"
    project.mkdir()
    for age, folder in ((100, project), (0, tmp_path / "other")):
        text = LOG.read_text().replace("/home/dev/newsletter", str(folder))
        log = config / "projects" / folder.name / "session.jsonl"
        log.parent.mkdir(parents=True)
        log.write_text(text)
        os.utime(log, (1e9 - age, 1e9 - age))
    where = {"cwd": project, "env": os.environ | {"CLAUDE_CONFIG_DIR": config, "HOME": tmp_path}}
    assert [log["of_this_project"] for log in replay_json("list", **where)["logs"]] == [True, False]
    assert replay_json("show", "last", **where)["run"]["workspace"] == str(project)


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(demo, no_color, coloured):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "replay", "verify", demo.run]
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": no_color}, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_a_closed_pipe_is_quiet_and_is_not_a_verdict():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "replay", "show", LOG]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_every_command_has_an_example_in_its_help():
    for name in cli.list_commands(None):
        assert f"replay {name}" in cli.get_command(None, name).help.partition("Example")[2], name


def test_help_imports_nothing_heavy():
    done = replay("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"msgpack", "rich", "zstandard", "docker", "dulwich", "classifiers"}


def test_version_and_completion():
    assert replay("--version").stdout.startswith("replay 0.")
    asked = {"_REPLAY_COMPLETE": "bash_complete", "COMP_WORDS": "replay res", "COMP_CWORD": "1"}
    assert replay(env=os.environ | asked).stdout.split() == ["plain,restore"]
