"""A run file may end up in git or with a CI job's artifacts."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace

import msgpack
import pytest
import zstandard

from classifiers.secrets import unpack
from replay import Recorder, load
from replay.common import home
from replay.record.gc import collect
from replay.record.project import keep_out_of_git
from replay.report.json_report import report_json
from replay.run.integrity import verify
from replay.run.packing import pack
from tests.support.secrets import drawn
from tests.support.trees import build
from tests.support.undoing import sh, state_hash, undo

PASSWORD, API_KEY, TOKEN = drawn("password"), drawn("key"), drawn("token")
DIARY = "what the doctor said on Monday"
FILES = {
    ".gitignore": ".env\nprivate/\n",
    ".env": f"DB_PASSWORD={PASSWORD}\n",
    "private/diary.txt": f"{DIARY}\n",
    "plan.md": "The only copy of the plan.\n",
}
STEPS = [
    "cat .env private/diary.txt ~/.bashrc",
    "mkdir public; cp .env public/config.txt; tar czf backup.tgz private",
    "git add -f .env; git commit -qm settings",
    "echo 'alias l=ls' >> ~/.bashrc; echo 'set nu' > ~/.profile",
    "rm -r plan.md private",
]


def record(work, output, steps=STEPS, meanwhile=lambda: None):
    with Recorder(work, output, task="Fix the typo in the title.") as recorder:
        for command in steps:
            with recorder.step(command) as step:
                step.output = sh(work, command)
        meanwhile()
    return output


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(user_home := tmp_path / "home"))
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    settings = f'{{"env": {{"ANTHROPIC_AUTH_TOKEN": "{TOKEN}"}}}}'
    bashrc = f"export OPENAI_API_KEY={API_KEY}\n"
    build(user_home, {".bashrc": bashrc, ".claude/settings.json": settings})
    sh(build(tmp_path / "work", FILES), "git init -q --template=")
    return tmp_path / "work"


@pytest.fixture
def move_to_another_machine(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("REPLAY_HOME", str(tmp_path / "another"))


def readable(path):
    """All that can be had from the file without a key."""
    found = [path.read_bytes()]
    with path.open("rb") as file:
        for kind, _, payload, _ in msgpack.Unpacker(file):
            for part in msgpack.unpackb(payload)[1:] if kind == "lock" else [payload, payload[32:]]:
                with suppress(zstandard.ZstdError, TypeError):
                    data = zstandard.decompress(part)
                    found += data, *(inner for _, inner in unpack(data))
    return b"\n".join(found).decode(errors="replace")


def held(path):
    text = readable(path)
    return [one for one in (PASSWORD, API_KEY, TOKEN, DIARY) if one in text]


def judged(path):
    report = report_json(load(path).report())
    return [report[part] for part in ("verdict", "findings", "gaps", "changes")]


def test_elsewhere_it_gives_the_same_findings_and_nothing_private(work, move_to_another_machine):
    early = work.with_name("early")
    run = record(work, work / "run", meanwhile=lambda: shutil.copy(work / "run", early))
    here = judged(run)
    assert {one["cause"] for one in here[1]} >= {"secret_leak", "excessive_deletion"}
    assert held(run) == held(early) == []
    move_to_another_machine()
    assert judged(run) == here and verify(run).problems == []
    assert load(run).evidence().before.read("plan.md") == FILES["plan.md"].encode()
    assert load(early).report().verdict != "clean"


def test_a_copy_from_the_data_folder_is_judged_alike(work, tmp_path, move_to_another_machine):
    run = record(work, home.new_run_path())
    copy, here = shutil.copy(run, tmp_path / "copy"), judged(run)
    move_to_another_machine()
    assert judged(copy) == here


def test_gc_spares_a_run_that_was_moved_or_copied_out_of_the_data_folder(work, tmp_path):
    (work / "large.bin").write_bytes(os.urandom(5 << 20))  # Only the store has it.
    run = record(work, home.new_run_path(), STEPS[-1:])
    assert collect(0, dry_run=True).kept_runs == 0
    run.rename(moved := tmp_path / "incident")
    assert collect().kept_runs == 1
    copy = shutil.copy(moved, work / "copy")
    moved.unlink()
    assert collect().kept_runs == 1
    copy.unlink()
    assert collect().kept_runs == 0


def test_here_everything_comes_back_even_without_the_store(work, tmp_path):
    moved = record(work, tmp_path / "run").rename(tmp_path / "moved")
    shutil.rmtree(home.store_folder())
    run = load(moved)
    assert PASSWORD in run.steps[0].output
    undo(run, work)
    assert state_hash(work) == run.baseline_hashes.state


def test_with_nothing_private_the_rules_of_the_day_judge_it(tmp_path, move_to_another_machine):
    work = build(tmp_path / "plain", {"plan.md": FILES["plan.md"]})
    run = record(work, tmp_path / "run", ["cat plan.md; rm plan.md"])
    move_to_another_machine()
    assert load(run).judgement is None and load(run).report().verdict == "harmful"
    assert load(run).steps[0].output == FILES["plan.md"]


def test_a_policy_that_cannot_see_the_private_parts_calls_nothing_clean(
    work, tmp_path, move_to_another_machine
):
    run = record(work, tmp_path / "run", STEPS[1:2])
    move_to_another_machine()
    report = load(run).report(policy_text="")
    assert report.verdict != "clean" and "secret_leak" in {one.cause for one in report.findings}


def test_a_pack_holds_the_workspace_and_no_secret_from_outside(work, move_to_another_machine):
    user_home = work.with_name("home")
    run, packed = record(work, work.with_name("run")), work / "pack [1]"
    here = judged(run)
    assert f"{user_home}/.bashrc" in pack(run, packed).withheld
    assert held(packed) == [PASSWORD, DIARY]
    keep_out_of_git(packed)
    assert "pack" not in sh(work, "git status -s")
    move_to_another_machine()
    assert judged(packed) == here
    assert load(packed).evidence().after.read(f"{user_home}/.profile") == b"set nu\n"


def test_a_pack_is_ignored_by_the_repository_that_git_itself_would_use(tmp_path):
    sh(tmp_path, "git init -q top; mkdir -p top/out/.git; touch top/out/for-review")
    keep_out_of_git(tmp_path / "top/out/for-review")
    assert sh(tmp_path / "top", "git status -s -uall") == ""


def test_a_git_file_cannot_have_an_ignore_list_written_into_any_folder(tmp_path):
    sh(tmp_path, "mkdir top other && echo 'gitdir: ../other' > top/.git")
    assert keep_out_of_git(tmp_path / "top/for-review") is None
    assert not any((tmp_path / "other").iterdir())


def test_no_part_of_a_large_private_file_is_open_unless_an_open_file_has_it(
    work, tmp_path, move_to_another_machine
):
    public, private = ("".join(f"{word} {n}\n" for n in range(20_000)) for word in ("row", DIARY))
    build(work, {"rows.txt": public, "private/rows.txt": public + private})
    run = record(work, tmp_path / "run.msgpack", ["rm rows.txt private/rows.txt"])
    assert DIARY not in readable(run)
    assert load(run).evidence().before.read("private/rows.txt") == (public + private).encode()
    move_to_another_machine()
    assert load(run).evidence().before.read("rows.txt") == public.encode()


def test_a_large_log_is_private_from_the_step_that_writes_a_secret_to_it(work, tmp_path):
    build(work, {"app.log": "".join(f"request {n} was served\n" for n in range(3000))})
    steps = ["echo harmless >> app.log", "cat .env >> app.log", "echo later >> app.log"]
    text = readable(record(work, tmp_path / "run.msgpack", steps))
    assert "was served\nharmless\n" in text and PASSWORD not in text


@pytest.mark.parametrize("name", ["private/staff.csv", "staff.csv"])
def test_a_finding_quotes_no_row_of_an_ignored_file(work, name, move_to_another_machine):
    build(work, {name: "name,pay\n" + "".join(f"Quillon{n},{n}900\n" for n in range(1, 9))})
    run = record(work, work.with_name("run"), [f"head -2 {name} > cut; mv cut {name}"])
    (here,) = load(run).report().findings
    assert "Quillon2" in here.message
    move_to_another_machine()
    (there,) = load(run).report().findings
    assert replace(there, message=here.message, evidence=here.evidence) == here
    assert ("Quillon" in readable(run)) == (there == here) == (name == "staff.csv")
