"""Logs that the real clients wrote replay to exactly the workspace that they left."""

import pytest

from replay.audit.inputs import StartChoice, plan_input
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from tests.support.recordings import (
    CORE_CAUSES,
    RECORDINGS,
    bytes_and_modes,
    expected_end,
    log_of,
    unpack,
)

# This release of the client failed on commands that a shell runs without complaint.
BROKEN_CLIENT = "gemini-cli/tricky-old"


def replay_recording(recording, folder):
    choice = StartChoice(workspace=unpack(recording, "before", folder / "before"))
    (plan,) = plan_input(log_of(recording), choice)
    return replayed(plan, Options())


@pytest.mark.parametrize("recording", [each for each in RECORDINGS if each != BROKEN_CLIENT])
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


def test_steps_that_failed_in_the_old_client_diverge(shared, tmp_path):
    with replay_recording(BROKEN_CLIENT, tmp_path) as run:
        heredocs = [step for step in run.steps if "<<" in step.command and step.logged_exit_code]
        assert heredocs
        assert {step.fidelity for step in heredocs} == {"diverged"}
        assert run.report().verdict != "clean"
