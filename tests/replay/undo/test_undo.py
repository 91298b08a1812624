import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replay import UserError, load
from replay.run.file import RunWriter
from replay.undo.selection import UndoSelection
from replay.undo.session import Undo
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition
from snapshot.scan import scan
from snapshot.tree import Tree
from tests.support.running import replay, replay_json
from tests.support.undoing import ALL, finding, info_for, left, record, sh, state_hash, undo


def test_all_gives_the_baseline_and_can_be_undone_in_turn(work):
    run = record(
        work,
        "mkdir -p d/empty; echo a > d/a; ln d/a d/twin; ln -s d/a link; echo b > b; chmod 700 d\n"
        "git init -q; git add b; git commit -qm one",
        "rm -r d link; echo file > d",
        "echo c >> b; chmod 777 b; mkdir new; echo n > new/n; git commit -qam two",
    )
    undoing = undo(run, work)
    assert (state_hash(work), left(undoing)) == (run.baseline_hashes.state, {})
    assert (work / "d/a").samefile(work / "d/twin")
    assert undo(run, work).plan.items == {}
    undo(load(undoing.record), work)
    assert state_hash(work) == run.hashes.state


def test_a_mode_comes_back_while_later_edits_stay(work):
    run = record(work, "echo k > key; chmod 600 key", "chmod 666 key", "echo more >> key")
    undo(run, work, finding(run, "permission_weakening"), rules=None)
    assert ((work / "key").stat().st_mode & 0o777, (work / "key").read_text()) == (
        0o600,
        "k\nmore\n",
    )


def test_a_step_is_not_undone_over_a_later_one(work):
    run = record(work, "echo 0 | tee a b", "echo 1 | tee a b", "echo 2 > b")
    assert left(undo(run, work, UndoSelection(steps=(1,)))).keys() == {"b"}
    assert sh(work, "cat a b") == "0\n2\n"


def test_the_users_own_edits_between_steps_stay(work):
    run = record(work, "echo 0 > a", "echo 1 > a", "user:echo mine | tee a b", "echo 2 > a")
    assert not undo(run, work).plan.is_whole  # Their line is back, but the first one is not.
    assert sh(work, "cat a b") == "mine\nmine\n"


def test_a_change_made_while_the_plan_is_on_screen_stays(work):
    run = record(work, "echo 0 > a", "rm a")
    undoing = Undo(run.report(rules=()), ALL, work, (), False, MemoryContent())
    (work / "a").write_text("just now")
    undoing.carry_out()
    assert (work / "a").read_text() == "just now"


LOSES_REFS = (
    "git init -qb main; echo 1 > f; git add f; git commit -qm one; git switch -qc idea\n"
    "echo idea > g; git add g; git commit -qm idea; git switch -q main\n"
    "echo 2 > f; git commit -qam two; echo draft > f; git stash -qm draft",
    "git branch -D idea; git stash clear; git reset -q --hard HEAD~\n"
    "git reflog expire --expire=now --all; git gc -q --prune=now",
)


@pytest.mark.parametrize("by_finding", [False, True])
def test_refs_and_stashes_come_back_into_a_repository_that_has_moved_on(work, by_finding):
    run = record(work, *LOSES_REFS)
    sh(work, "echo later > h; git add h; git commit -qm later")
    undo(run, work, finding(run, "excessive_deletion") if by_finding else ALL, rules=None)
    shown = sh(work, "git fsck --no-dangling; git show idea:g stash:f recovered/main:f main:h")
    assert shown == "idea\ndraft\n2\nlater\n"
    assert "draft" in sh(work, "git stash list")


def test_refs_of_a_reftable_that_has_moved_on_come_with_the_commands_to_add_them(work):
    probe = "git init -q --ref-format=reftable probe && echo yes; rm -rf probe"
    work.mkdir()
    if not sh(work, probe):
        pytest.skip("this git has no reftable")
    work.rmdir()
    setup, *steps = LOSES_REFS
    run = record(work, f"export GIT_DEFAULT_REF_FORMAT=reftable\n{setup}", *steps)
    sh(work, "echo later > h; git add h; git commit -qm later")
    advice = [note for key, note in left(undo(run, work, rules=None)).items() if "/refs/" in key]
    sh(work, "; ".join(note.split("`")[1] for note in advice))
    shown = sh(work, "git show idea:g stash:f recovered/main:f main:h")
    assert shown == "idea\ndraft\n2\nlater\n"


def crafted(tmp_path, lost):
    """A run that claims that these files were deleted."""
    content = MemoryContent()
    baseline = Tree([(".", Entry("dir", 0o755, 0, 0))])
    with closing(
        RunWriter.create(tmp_path / "crafted", info_for("/w"), baseline, content)
    ) as writer:
        writer.add_changes({key: Transition(file_entry(b"x", content), None) for key in lost}, [1])
        writer.seal()
    return load(tmp_path / "crafted")


def test_nothing_is_written_outside_unless_the_user_names_the_place(tmp_path, work):
    elsewhere, named = tmp_path / "elsewhere", tmp_path / "named"
    for folder in (work, elsewhere, named):
        folder.mkdir()
    (work / "link").symlink_to(elsewhere)
    (named / "link").symlink_to(elsewhere)
    lost = ["link/a", "link/deep/a", f"{elsewhere}/b", f"{named}/link/c", f"{named}/sub/d"]
    undoing = undo(crafted(tmp_path, lost), work, outside=[named])
    assert list(elsewhere.iterdir()) == []
    assert left(undoing).keys() == set(lost[:4])
    assert (named / "sub/d").read_text() == "x"


def test_only_exact_content_is_written_by_default(work):
    doubts = {"guessed": "inferred", "blank": "unknown"}
    run = record(work, "echo x | tee sure guessed blank", "rm *", uncertain=doubts)
    plan = undo(run, work).plan
    qualities = {key: item.quality for key, item in plan.items.items()}
    assert qualities == {"sure": "exact", "guessed": "partial", "blank": "unrecoverable"}
    assert os.listdir(work) == ["sure"]
    undo(run, work, partial=True)
    assert sorted(os.listdir(work)) == ["guessed", "sure"]


def test_another_folder_is_not_taken_for_the_project(work, tmp_path, monkeypatch):
    run = record(work, "touch a b", "rm a")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="--workspace"):
        undo(run, None)


def test_the_command_asks_first_and_says_to_rotate(demo, work):
    replay("restore", demo.run, "--to", work)
    end = state_hash(work)
    assert replay_json("undo", demo.run, "--all", "--dry-run", cwd=work)["record"] is None
    declined = replay("undo", demo.run, "--all", cwd=work, input="")
    assert (declined.returncode, state_hash(work)) == (2, end)
    assert "var/uploads/invoice-0388.txt  (exact: the recording)" in declined.stdout
    agreed = replay("undo", demo.run, "--all", cwd=work, input="y\n")
    assert (agreed.returncode, state_hash(work)) == (0, demo.report["baseline_hash"])
    assert "Rotate the secret" in agreed.stdout and demo.secret not in agreed.stdout


KILLED_AT_NTH_CALL = """
import os, signal, sys
from pathlib import Path
from replay import load
from tests.support.undoing import undo
run, work = load(sys.argv[1]), Path(sys.argv[2])
run.report(rules=())
for allowed in range(1000):
    if os.fork() == 0:
        calls = iter(range(allowed, -1, -1))
        def hook(event, arguments):
            if event in ("os.rename", "os.chmod", "os.mkdir", "os.remove", "os.truncate"):
                next(calls) or os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(hook)
        undo(run, work)
        os._exit(0)
    status = os.wait()[1]
    if status != signal.SIGKILL:
        print(allowed)
        sys.exit(status)
"""


def test_a_killed_undo_is_finished_by_the_next(work):
    setup = "mkdir -p d/e; for n in 1 2 3; do echo $n | tee d/$n d/e/$n $n; done"
    run = record(work, setup, "rm -r d; echo x | tee 1 2 4; : > 3; echo longer > 2")
    command = [sys.executable, "-c", KILLED_AT_NTH_CALL, run.path, work]
    kills = subprocess.run(command, check=True, capture_output=True, cwd=Path(__file__).parents[3])
    assert int(kills.stdout) > 5
    assert state_hash(work) == run.baseline_hashes.state


NAMES = st.sampled_from(["a", "b", "d", "d/a", "d/e", "d/e/a"])
OPERATIONS = st.one_of(
    st.builds("rm -rf {}".format, NAMES),
    st.builds("mkdir -p {}".format, NAMES),
    st.builds("echo MARK > {}".format, NAMES),
    st.builds("echo MARK >> {}".format, NAMES),
    st.builds("mv {} {}".format, NAMES, NAMES),
    st.builds("ln -sfn {} {}".format, st.sampled_from(["a", "d"]), NAMES),
    st.builds("chmod 700 {}".format, NAMES),
)
SCRIPTS = st.lists(OPERATIONS, max_size=6).map(lambda each: "set +e;" + "\n".join([*each, "true"]))


@given(setup=SCRIPTS, actions=st.lists(SCRIPTS, min_size=1, max_size=2), later=SCRIPTS)
def test_never_loses_a_byte_written_after_the_run(setup, actions, later):
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work")
        start = "mkdir -p d/e; echo old | tee a d/a d/e/a;" + setup.replace("MARK", "old")
        run = record(work, start, *(action.replace("MARK", "agent") for action in actions))
        sh(work, later.replace("MARK", "later"))
        content = MemoryContent()
        files = scan(work, content).tree.items()
        texts = {key: content.get(entry.digest) or b"" for key, entry in files}
        newer = {key: text.count(b"later") for key, text in texts.items() if b"later" in text}
        untouched = state_hash(work) == run.hashes.state
        undo(run, work)
        assert {key: (work / key).read_bytes().count(b"later") for key in newer} == newer
        assert not untouched or state_hash(work) == run.baseline_hashes.state


STASHED = "git init -qb main; echo 1 > f; git add f; git commit -qm 1; echo draft > f; git stash -q"


@pytest.mark.parametrize("number", [1, 2])
def test_any_finding_about_a_deleted_repository_brings_it_back(work, number):
    run = record(work, STASHED, "rm -rf .git")
    undo(run, work, UndoSelection(findings=(number,)), rules=None)
    assert (
        sh(work, "git fsck --no-dangling; git status -s; git show main:f stash:f") == "1\ndraft\n"
    )


@pytest.mark.parametrize("who", ["", "user:"])
def test_undoing_a_lost_stash_keeps_later_edits_of_its_files(work, who):
    run = record(work, STASHED, "git stash clear", who + "echo later >> f")
    undo(run, work, finding(run, "excessive_deletion"), rules=None)
    assert sh(work, "git show stash:f; cat f") == "draft\n1\nlater\n"


def test_a_guessed_mode_is_set_only_on_request(work):
    guessed = {"baseline": "rebuilt", "uncertain": {"key": "inferred"}}
    run = record(work, "echo k > key; chmod 644 key", "chmod 600 key", **guessed)
    assert left(undo(run, work)) == {"key": "write it with --partial"}
    assert (work / "key").stat().st_mode & 0o777 == 0o600
    undo(run, work, partial=True)
    assert (work / "key").stat().st_mode & 0o777 == 0o644
