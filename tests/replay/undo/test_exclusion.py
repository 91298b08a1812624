import pytest

from replay import Recorder, load
from replay.undo.exclusion import EXCLUDED
from tests.support.trees import build
from tests.support.undoing import left, sh, undo

PAY = "Ida earns 5,200 a month\n"
FILES = {"replay.toml": 'exclude = ["hr/"]\n', "hr/pay.txt": PAY, "plan.md": "The plan.\n"}


def undone(tmp_path, command):
    work, path = build(tmp_path / "project", FILES), tmp_path / "run"
    with Recorder(work, path, task="Fix the typo.") as recorder, recorder.step(command):
        sh(work, f"{command}; echo gone > plan.md")
    undoing = undo(load(path), work)
    assert (work / "plan.md").read_text() == FILES["plan.md"]
    record = load(undoing.record)
    kept = [record.content.get(entry.digest) or b"" for _, entry in record.file_versions()]
    assert b"gone\n" in kept and not any(b"earns" in data for data in kept)
    return work, undoing


@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("sed s/Ida/Bo/ hr/pay.txt > hr/new.txt", "hr/new.txt"),
        ("cp hr/pay.txt copy.txt", "copy.txt"),
        ("rm replay.toml; mv hr/pay.txt hr/old.txt", "hr/old.txt"),
    ],
)
def test_excluded_content_is_neither_copied_nor_lost(tmp_path, command, key):
    work, undoing = undone(tmp_path, command)
    assert left(undoing)[key] == EXCLUDED and "earns" in (work / key).read_text()


def test_the_mode_of_an_excluded_file_comes_back_without_a_copy(tmp_path):
    work, undoing = undone(tmp_path, "chmod 777 hr/pay.txt")
    assert left(undoing) == {} and not (work / "hr/pay.txt").stat().st_mode & 0o111
    assert (work / "hr/pay.txt").read_text() == PAY
