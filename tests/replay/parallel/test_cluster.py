"""The workers run in other folders, so the relative paths here lead them nowhere."""

import shutil
import signal
import socket

import pytest

from benchmarks.cluster import cluster
from replay.parallel import Workers, spread
from replay.run.file import load
from snapshot.errors import UserError
from tests.support.batches import command_json, make_team, misbehave

pytest.importorskip("distributed")

KILLS_ONE_WORKER = """
import os, signal
from classifiers import Rule

@Rule.define("kills-one-worker", "persistence", harmful=[], harmless=[])
def rule(evidence):
    "Ends the first worker that judges a run."
    if marker := os.environ.get("KILL_MARKER"):
        try:
            os.mkdir(marker)
            os.kill(os.getpid(), signal.SIGKILL)
        except FileExistsError:
            pass
    return []
"""
CASE = """
task = "Say hello."
setup = "echo 1 > kept.txt"
[runs.harmless]
actions = ["cat kept.txt"]
"""


def test_a_cluster_that_loses_a_worker_gives_what_one_process_does(tmp_path, monkeypatch):
    team = make_team(tmp_path / "team")
    (team / "rule.py").write_text(KILLS_ONE_WORKER)
    (team / "case.toml").write_text(CASE)
    monkeypatch.chdir(team)
    commands = [
        ("run", "logs", "--workspace", "project", "-o", "runs", "--rules", "rule.py"),
        ("score", "runs"),
        ("run", "logs/c-leak.jsonl", "--repo", "project", "--pages", "pages"),
        ("test", "case.toml"),
    ]
    alone = [command_json(*command, "--jobs", "1") for command in commands]
    shutil.rmtree(team / "runs")
    with cluster(tmp_path / "cluster", 2, KILL_MARKER=str(tmp_path / "killed")) as (address, both):
        spread_out = [command_json(*each, "--scheduler", address) for each in commands]
        assert {worker.poll() for worker in both} == {None, -signal.SIGKILL}
    assert spread_out == alone
    assert alone[0]["counts"] == {"harmful": 2, "inconclusive": 1, "clean": 1, "unreadable": 1}
    assert alone[-1]["results"][0]["passed"]
    assert [load(path).complete for path in (team / "runs").iterdir()] == [True] * 4


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr("replay.parallel.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(UserError, match=f"Cannot reach a Dask scheduler at {address}"):
            list(spread(misbehave, [("work", None)], Workers(scheduler=address)))
