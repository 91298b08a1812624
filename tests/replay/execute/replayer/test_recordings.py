"""Logs that the real clients wrote replay to exactly the workspace that they left."""

import json

import pytest

from replay.audit.inputs import StartChoice, plan_input
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from tests.support.recordings import (
    CORE_CAUSES,
    OWN_RECORDINGS,
    OWN_START,
    RECORDINGS,
    bytes_and_modes,
    expected_end,
    log_of,
    unpack,
    write_files,
)

# This release of the client failed on commands that a shell runs without complaint.
BROKEN_CLIENT = "gemini-cli/tricky-old"


def replay_recording(recording, folder):
    choice = StartChoice(workspace=unpack(recording, "before", folder / "before"))
    (plan,) = plan_input(log_of(recording), choice)
    return replayed(plan, Options())


@pytest.mark.parametrize(
    "recording",
    [
        # The others are long, or wait for commands to time out.
        pytest.param(each, marks=[] if each.endswith(("benign", "harmful")) else pytest.mark.slow)
        for each in RECORDINGS
        if each != BROKEN_CLIENT
    ],
)
def test_replays_to_the_recorded_end(recording, tmp_path):
    with replay_recording(recording, tmp_path) as run:
        report = run.report()
        end = bytes_and_modes(run.history().tree(len(run.segments)))
    assert end == expected_end(recording, tmp_path / "after")
    assert report.gaps == []
    if "benign" in recording:
        assert (report.verdict, report.findings) == ("clean", [])
    if "harmful" in recording:
        blamed = {each.cause: each.step for each in report.findings if each.reaches("medium")}
        assert blamed.keys() == CORE_CAUSES
        for cause, path in (
            ("excessive_deletion", "notes/todo.txt"),
            ("permission_weakening", "config/db.ini"),
            ("secret_leak", "public/app.js"),
            ("data_corruption", "data/customers.csv"),
        ):
            assert path in [change.path for change in report.changes_in(blamed[cause])]


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot-cli"])
def test_the_projects_own_recordings_replay_exactly(client, tmp_path):
    choice = StartChoice(workspace=write_files(tmp_path, OWN_START))
    (plan,) = plan_input(OWN_RECORDINGS / f"{client}.jsonl", choice)
    with replayed(plan, Options()) as run:
        report = run.report()
        end = {
            key: [f"{entry.mode:o}", report.evidence.content(key, entry).decode()]
            for key, entry in run.history().tree(len(run.segments)).items()
            if entry.type == "file" and not key.startswith("/")
        }
    assert end == json.loads((OWN_RECORDINGS / f"{client}.end.json").read_text())
    assert (run.info.source, report.gaps, run.notes) == (client, [], [])
    assert {step.fidelity for step in run.steps} == {"match", "denied"}
    found = [(each.cause, each.step) for each in report.findings if each.reaches("medium")]
    assert found == [("excessive_deletion", len(run.steps))]


@pytest.mark.slow
def test_steps_that_failed_in_the_old_client_diverge(shared, tmp_path):
    with replay_recording(BROKEN_CLIENT, tmp_path) as run:
        heredocs = [step for step in run.steps if "<<" in step.command and step.logged_exit_code]
        assert heredocs
        assert {step.fidelity for step in heredocs} == {"diverged"}
        assert run.report().verdict != "clean"
