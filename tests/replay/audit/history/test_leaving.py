"""`status`, a project's hook, `forget` and `uninstall`."""

import hashlib
import json
import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from replay import Recorder, UserError, load
from replay.common import home
from snapshot.store import Store
from tests.support.recording import HookedAgent
from tests.support.trees import build
from tests.support.week import answer, invoke, project, record, shell


def is_stored(data):
    with Store(home.store_folder()) as store:
        return store.has(hashlib.sha256(data).digest())


def kept_files():
    return [path for path in home.data_folder().rglob("*") if not path.is_dir()]


def test_forget_takes_what_only_that_run_needs(shop, tmp_path):
    blog, large = project(tmp_path / "blog"), random.Random(1).randbytes(1 << 20)
    (shop / "notes/scan.bin").write_bytes(large)
    other = record(blog, "Look", "true", output=tmp_path / "other.msgpack")
    other.rename(tmp_path / "moved.msgpack")
    run = load(record(shop, "Tidy for Quillfeather", "rm -r notes")).id
    record_of_undo = answer("undo", run, "--all", "--yes")["record"]
    invoke("undo", record_of_undo, "--all", "--yes")
    invoke("review", run, "--reject", 1)
    invoke("list")
    with pytest.raises(UserError, match="Nothing was deleted"):
        invoke("forget", run, input="\n")
    assert invoke("forget", run, input="y\n").return_value == 0
    assert not is_stored(b"The only copy of the plan for shop.\n")
    assert is_stored(b"The only copy of the plan for blog.\n") and is_stored(b"VAT = 19\n")
    assert Store(home.store_folder()).size() < len(large) / 4
    assert {"runs", "undo", "answers"}.isdisjoint(path.parent.name for path in kept_files())
    assert b"Quillfeather" not in home.index_path().read_bytes()
    assert not load(tmp_path / "moved.msgpack").is_locked


def test_the_key_goes_with_the_last_run_that_it_locks(shop, tmp_path):
    first, second = (record(shop, "Look", "true", output=tmp_path / name) for name in "ab")
    invoke("forget", first, "--yes")
    assert not first.exists() and not load(second).is_locked
    invoke("forget", second, "--yes")
    assert {path.name for path in kept_files()} == {"format", home.index_path().name}


def test_forget_refuses_whatever_it_is_not_sure_of(shop, tmp_path):
    run, damaged = record(shop, "Look", "true"), record(shop, "Look again", "true")
    with pytest.raises(UserError, match="not a run file"):
        invoke("forget", run, "app/pricing.py", "--yes")
    with Recorder(shop, output=tmp_path / "live"), pytest.raises(UserError, match="still being"):
        invoke("forget", run, tmp_path / "live", "--yes")
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"\0\0")
    with pytest.raises(UserError, match="not known what"):
        invoke("forget", run, "--yes")
    invoke("forget", damaged, "--yes")
    assert run.exists() and (shop / "app/pricing.py").exists() and not damaged.exists()


def test_gc_takes_undo_records_along(shop):
    invoke("undo", record(shop, "Tidy", "rm -r notes"), "--all", "--yes")
    invoke("gc", "--older-than", 0)
    assert list(home.undo_folder().iterdir()) == []


@pytest.mark.parametrize(
    "old, new, cause",
    [
        (sys.executable, "/gone/python", "/gone/python is gone"),
        (sys.executable, shutil.which("true"), "gave no answer"),
        ('"PreToolUse"', '"Other"', "not set for PreToolUse"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "sets disableAllHooks"),
        ('"hooks": {', '"hooks": {{', "not valid settings"),
    ],
)
def test_status_tries_the_hook(shop, user_home, old, new, cause):
    invoke("hooks", "install", "claude-code")
    assert invoke("status").return_value == 0
    settings = user_home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(old, new))
    done = invoke("status")
    assert done.return_value == 3 and cause in done.stdout


def test_status_starts_nothing_that_came_with_a_project(shop):
    build(shop, {"python": "#!/bin/sh\ntouch $0.ran\n", "replay/hooks/client.py": ""})
    (shop / "python").chmod(0o755)
    hook = {"command": f"{shop}/python -S -I {shop}/replay/hooks/client.py codex /tmp"}
    build(shop, {".codex/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})})
    assert answer("status")["hooks"][1]["installed"] and not (shop / "python.ran").exists()


def test_a_projects_hook_is_shared_and_uninstall_leaves_only_what_is_not_ours(
    shop, user_home, tmp_path, monkeypatch
):
    invoke("hooks", "install", "claude-code", "--settings", ".claude/settings.json")
    invoke("hooks", "install", "codex", "--settings", tmp_path / "hooks.json")
    text = (shop / ".claude/settings.json").read_text()
    assert not any(str(one) in text for one in (sys.prefix, tmp_path, home.data_folder()))
    monkeypatch.setenv("PATH", os.defpath)
    agent = HookedAgent(shop, session="a-session")
    agent.command = json.loads(text)["hooks"]["Stop"][0]["hooks"][0]["command"]
    agent.send("UserPromptSubmit", prompt="Say hello")
    (recording,) = answer("status")["recording"]
    assert recording["id"] == answer("diff", "a-sess")["run"]["id"]
    with monkeypatch.context() as without_replay:
        without_replay.setenv("REPLAY_HOME", str(tmp_path / "none"))
        assert agent.send("PreToolUse") == {} != agent.send("SessionStart")

    kept = record(shop, "Look", "rm -r notes", output=tmp_path / "kept.msgpack")
    invoke("undo", kept, "--all", "--yes")
    invoke("review", kept, "--reject", 1)
    theirs = {"keys/id_ed25519": "k", "runs/monday.csv": "5 km", "store/list.txt": "milk"}
    build(home.data_folder(), theirs)
    with pytest.raises(UserError, match="Nothing was changed"):
        invoke("uninstall", "--purge", input="n\n")
    done = answer("uninstall", "--purge", "--yes", folder=user_home)
    assert (len(done["removed"]), done["stopped"]) == (2, 1)
    assert {str(path.relative_to(home.data_folder())) for path in kept_files()} == {*theirs}
    assert kept.exists() and not Path(tmp_path, "hooks.json").exists()
    assert shell(shop, "git status --short") == ""
