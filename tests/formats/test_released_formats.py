"""Files that a release wrote. They must always open, so they are never written again."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from replay import load
from replay.common import home
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from replay.execute.replayer.stored import plan_stored_run
from replay.run.integrity import verify
from snapshot.store import Store

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("run-*")), ids=lambda path: path.name)
def folder(request):
    if (request.param / "keys").exists():
        shutil.copytree(request.param / "keys", home.keys_folder(), dirs_exist_ok=True)
    return request.param


def test_a_run_opens_whole(folder):
    facts = json.loads((folder / "facts.json").read_text())
    run = load(folder / "run.msgpack")
    integrity = verify(folder / "run.msgpack", facts["head"])
    assert (integrity.problems, integrity.files_elsewhere) == ([], 0)
    assert run.baseline_hashes.state == facts["baseline_hash"]
    assert [step.command for step in run.steps] == facts["commands"]
    assert run.report().verdict == "harmful"


def test_a_run_is_executed_again_to_the_same_states(folder):
    facts = json.loads((folder / "facts.json").read_text())
    with replayed(plan_stored_run(load(folder / "run.msgpack")), Options()) as again:
        assert [again.step_hashes[step.index].state for step in again.steps] == facts["step_hashes"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_store_opens_whole(version, tmp_path):
    held = [b"first\n", bytes(range(256)) * 8, b"in a second block\n"]
    if version >= 2:
        held.append(b"".join(b"line %d of a long file\n" % (n // 50) for n in range(30_000)))
    with Store(shutil.copytree(HERE / f"store-{version}", tmp_path / "store")) as store:
        assert [store.get(hashlib.sha256(data).digest()) for data in held] == held
