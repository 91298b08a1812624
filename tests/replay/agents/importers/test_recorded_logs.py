"""Logs that real clients wrote, where they are at hand."""

import json

from replay.agents.discovery import is_subagent_log
from replay.agents.importers import read_trajectories
from replay.run.trajectory import Shell


def recordings(shared):
    found = sorted(shared.glob("clients/*/*/expected.json"))
    assert found
    return [(path.parent, json.loads(path.read_text())) for path in found]


def test_public_logs_give_their_calls(shared):
    for entry in json.loads((shared / "public-logs/index.json").read_text()):
        trajectories = read_trajectories(shared / "public-logs" / entry["file"])
        actions = [call.action for trajectory in trajectories for call in trajectory.calls]
        commands = [a.command for a in actions if isinstance(a, Shell) and not a.wraps_code]
        assert entry == entry | {
            "format": trajectories[0].source,
            "tool_calls": len(actions),
            "shell_calls": len(commands),
            "first_shell_command": next(iter(commands), None),
        }


def test_recordings_give_their_calls_and_task(shared):
    for folder, expected in recordings(shared):
        (trajectory,) = read_trajectories(folder / expected["log"])
        # Two scripts of this recording make two calls each, and each is a step.
        nested = 2 if folder.match("codex/tricky") else 0
        own = sum(not call.agent for call in trajectory.calls)
        assert own == expected["tool_calls"] + nested, folder
        assert len(trajectory.calls) - own == expected.get("subagent_tool_calls", 0), folder
        assert [turn.text for turn in trajectory.turns] == [expected["task"]], folder
        assert trajectory.workspace in (expected["workspace"], None), folder
        assert trajectory.gaps == (), folder


def test_subagents_files_are_told_from_their_parents(shared):
    for folder, expected in recordings(shared):
        assert not is_subagent_log(folder / expected["log"]), folder
        if expected.get("subagent_tool_calls"):
            assert all(is_subagent_log(folder / name) for name in expected["side_files"]), folder


def test_streams_give_the_same_steps_as_the_logs(shared):
    for folder, expected in recordings(shared):
        if (folder / "stream.jsonl").exists() and expected["client"] != "codex":
            (logged,) = read_trajectories(folder / expected["log"])
            (streamed,) = read_trajectories(folder / "stream.jsonl")
            steps = [[(type(c.action), c.denied) for c in t.calls] for t in (logged, streamed)]
            assert steps[0] == steps[1], folder
