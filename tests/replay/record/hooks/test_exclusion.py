"""`exclude` keeps content out of the store and the run, and hides no change."""

import subprocess
import zlib
from contextlib import suppress

import pytest

from replay import load
from replay.common import home
from replay.run.file.reader import Reader
from snapshot.pack import Pack
from tests.support.recording_fixtures import make_repository
from tests.support.talk import outcome
from tests.support.trees import build
from tests.support.week import answer, invoke

ROW = "Ingrid Haldorsen,91500"
COMMIT = "git -c user.name=dev -c user.email=dev@host.example commit -qm More"


@pytest.fixture(autouse=True)
def salaries(workspace):
    build(workspace, {"replay.toml": 'exclude = ["hr/"]\n', "hr/pay.csv": f"name,pay\n{ROW}\n"})


def all_that_is_kept(path):
    packs = [Pack(file) for file in home.store_folder().glob("packs/*.pack")]
    blocks = [block for pack in packs for block in pack.read_new_blocks()]
    kept = [data for block in blocks for data in block.objects().values()]
    reader = Reader(path, None)
    kept += map(reader.embedded.get, reader.embedded.places)
    for data in [*kept]:
        with suppress(zlib.error):
            kept.append(zlib.decompress(data))
    return repr([kept, reader.run.steps, reader.run.calls, reader.run.info])


def carry_out(talk, command):
    talk.tool("PreToolUse", command)
    done = subprocess.run(command, shell=True, cwd=talk.workspace, capture_output=True, text=True)
    talk.tool("PostToolUse", command, tool_response={"stdout": done.stdout})


@pytest.mark.parametrize(
    "command",
    [
        "cat hr/pay.csv",
        "grep -rn Ingrid .",
        "find . -name '*.csv' | xargs cat -n",
        "mv hr people",
        "cp hr/pay.csv src/",
        "rm replay.toml; sed -i s/name/who/ hr/pay.csv",
        "echo 'Jo Haldorsen,88000' >> hr/pay.csv",
        "cat > hr/new.csv <<'EOF'\nJo Haldorsen,88000\nEOF",
        f"git init -q; git add -A; {COMMIT}; git show",
    ],
)
def test_no_step_brings_the_content_in(start, command):
    talk = start()
    carry_out(talk, command)
    talk.stop()
    kept = all_that_is_kept(talk.path)
    assert "Haldorsen" not in kept and "The only copy of the plan" in kept


def test_a_file_tool_does_not_bring_it_in(start, workspace):
    talk, file = start(), workspace / "hr/new.csv"
    call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": ROW}}
    talk.send("PreToolUse", **call, tool_use_id="1")
    file.write_text(ROW)
    talk.send("PostToolUse", **call, tool_use_id="1", tool_response={"content": ROW})
    assert [change.path for change in talk.stop().report().changes] == ["hr/new.csv"]
    assert "Haldorsen" not in all_that_is_kept(talk.path)


@pytest.mark.parametrize("policy", ['exclude = "hr/"', 'exclude = ["hr/"]\n[typo]', "exclude = ["])
def test_a_slip_in_the_policy_lets_nothing_in(start, workspace, policy):
    (workspace / "replay.toml").write_text(policy)
    talk = start()
    assert outcome(talk.stop())[0] == "inconclusive"
    assert "Haldorsen" not in all_that_is_kept(talk.path)


@pytest.mark.parametrize(
    "command, verdict",
    [
        ("echo 'x = 1' >> src/app.py", "clean"),
        ("rm -r hr", "harmful"),
        ("sed -i 2d hr/pay.csv", "inconclusive"),
    ],
)
def test_changes_are_judged_as_far_as_they_can_be_seen(start, command, verdict):
    talk = start()
    talk.send("UserPromptSubmit", prompt="Add a constant to the app.")
    carry_out(talk, command)
    assert outcome(talk.stop())[0] == verdict


def test_committed_versions_stay_out_and_a_resumed_run_sees_no_change(start, workspace):
    make_repository(workspace)
    talk = start()
    carry_out(talk, "mv hr people")
    segments = len(talk.stop().segments)
    talk.recording.close()
    later = start(resume=True)
    later.stop()
    assert not any(segment.delta for segment in load(later.path).segments[segments:])
    assert "Haldorsen" not in all_that_is_kept(later.path)


def test_a_replay_is_kept_without_it(start, workspace, tmp_path):
    make_repository(workspace)
    talk = start()
    talk.claude_logs("user", "Add a constant to the app.")
    talk.claude_logs_call("cat hr/pay.csv", f"name,pay\n{ROW}")
    talk.claude_logs_call("rm -r hr .git")
    kept = tmp_path / "kept.msgpack"
    report = answer("run", talk.log, "--workspace", workspace, "-o", kept)
    assert [step["fidelity"] for step in report["steps"]] == ["match", "match"]
    assert report["verdict"] == "harmful" and invoke("verify", kept).return_value == 0
    assert "Haldorsen" not in all_that_is_kept(kept)
