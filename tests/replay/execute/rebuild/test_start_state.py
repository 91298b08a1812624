"""What each source contributes to the start state. Nothing here needs a sandbox."""

import os
import shutil
import subprocess

import pytest

from replay.audit.inputs import own_project
from replay.execute.rebuild.project import Project
from replay.execute.rebuild.start import rebuild
from replay.execute.replayer.plan import layout_at
from replay.run.trajectory import Backup, Call, Patch, Result, Write
from snapshot.errors import UserError
from snapshot.restore import restore
from snapshot.scan import scan
from tests.support.auditing import (
    AFTER,
    BEFORE,
    DURING,
    STARTED,
    WORKSPACE,
    commit,
    edit,
    git,
    log,
    put,
    ran,
    read,
    start_of,
)

APP = {"app.py": "print('helo')\n"}
POEM = "".join(f"line {number}\n" for number in range(12))


@pytest.fixture
def project(tmp_path):
    commit(tmp_path / "project", APP)
    return tmp_path / "project"


def checked_out(trajectory, project, rev=None):
    source, target = Project(project), project.parent / "start"
    tree = rebuild(trajectory, layout_at(WORKSPACE), source, rev).baseline.tree
    assert restore(tree, source, target) == []
    return target


def test_the_commit_comes_from_the_reflog_at_the_logs_time(project):
    commit(project, {"app.py": "later\n", "new.py": "later\n"}, AFTER)
    assert start_of(log(ran("true")), project) == (APP, {})


def test_a_clone_has_only_its_history_to_go_by(project, tmp_path):
    commit(project, {"app.py": "later\n"}, AFTER)
    git(tmp_path, "clone", "-q", "--bare", "project", "mirror", time=AFTER)
    assert start_of(log(ran("true")), tmp_path / "mirror")[0] == APP


def test_a_log_without_times_is_placed_by_the_commits_it_printed(project):
    made = commit(project, {"app.py": "later\n"}, AFTER)
    git(project, "gc", "-q")
    undated = log(ran("git commit -am Fix", f"[main {made[:7]}] Fix"), started=None, ended=None)
    assert start_of(undated, project)[0] == APP


def test_rev_outranks_the_log_and_must_exist(project):
    later = commit(project, {"app.py": "later\n"}, AFTER)
    assert start_of(log(ran("true"), commit=later[:8]), project)[0] == {"app.py": "later\n"}
    assert start_of(log(ran("true"), commit=later[:8]), project, "main~1")[0] == APP
    with pytest.raises(UserError, match="no such commit"):
        start_of(log(ran("true")), project, "main~2")


def test_git_is_taken_back_to_the_start(project):
    first = git(project, "rev-parse", "HEAD").strip()
    git(project, "branch", "idea")
    put(project, {"app.py": "half done\n"})
    git(project, "stash", "-q")
    dropped = git(project, "stash", "drop", time=DURING)
    deleted = git(project, "branch", "-D", "idea", time=DURING)
    git(project, "checkout", "-qb", "fix", time=DURING)
    commit(project, {"fix.py": "fixed\n"}, DURING)
    start = checked_out(
        log(ran("git stash drop", dropped), ran("git branch -D idea", deleted)), project
    )
    assert git(start, "branch", "--format=%(HEAD)%(refname:short)").split() == ["idea", "*main"]
    assert git(start, "log", "-g", "--format=%H", "HEAD").split()[0] == first
    assert git(start, "show", "stash@{0}:app.py") == "half done\n"
    assert git(start, "status", "--porcelain") == ""
    git(start, "fsck", "--no-dangling")


def test_refs_that_cannot_be_taken_back_are_a_gap(tmp_path):
    project = tmp_path / "project"
    if subprocess.run(["git", "init", "-q", "--ref-format=reftable", project]).returncode:
        pytest.skip("this git has no reftable")
    commit(project, APP)
    rebuilt = rebuild(log(ran("true")), layout_at(WORKSPACE), Project(project), None)
    assert ["reftable" in gap for gap in rebuilt.start().gaps] == [True]


def test_a_linked_work_tree_brings_its_repository(project, tmp_path):
    git(project, "worktree", "add", "-q", "-b", "side", "../side")
    put(tmp_path / "side", {"app.py": "changed\n"}, DURING)
    start = checked_out(log(ran("true")), tmp_path / "side")
    assert git(start, "status", "-sb") == "## side\n"


def test_untracked_files_count_if_older_than_the_log(project):
    put(project, {"old.txt": "mine\n", "app.py": "my unfinished work\n"}, BEFORE)
    put(project, {"made.txt": "x\n"}, DURING)
    put(project, {"later.txt": "y\n"}, AFTER)
    files, doubts = start_of(log(ran("echo x > made.txt")), project)
    assert (files, doubts) == ({"old.txt": "mine\n", "app.py": "my unfinished work\n"}, {})


def test_in_a_copy_times_are_not_believed(project, tmp_path):
    put(project, {"old.txt": "mine\n", "made.txt": "x\n", "export.csv": "a,b\n"})
    copy = shutil.copytree(project, tmp_path / "copy", copy_function=shutil.copy)
    calls = ran("echo x > made.txt"), ran("""python3 -c "open('export.csv', 'w')" """)
    assert start_of(log(*calls), copy) == (APP | {"old.txt": "mine\n"}, {"old.txt": "inferred"})


def test_times_that_were_set_back_are_not_believed(project):
    put(project, {"app.py": "the agent's\n"}, BEFORE)
    assert start_of(log(ran('echo "the agent\'s" > app.py')), project) == (APP, {})


def test_a_move_keeps_times_so_its_target_is_not_taken_for_old(project):
    put(project, {"old/a.txt": "a\n"})
    assert start_of(log(ran("mkdir old && mv *.txt old/")), project) == (APP | {"a.txt": "a\n"}, {})


def test_edits_patches_appends_and_moves_are_undone(project):
    put(
        project,
        {"docs/poem.txt": POEM.replace("line 3", "three").replace("line 8\n", "") + "end\n"},
        DURING,
    )
    patch = (
        "*** Begin Patch\n*** Update File: poem.txt\n@@\n line 7\n-line 8\n line 9\n*** End Patch"
    )
    calls = (
        edit("poem.txt", "line 3", "three"),
        Call("apply_patch", Patch(patch), Result(failed=False)),
        ran("echo end >> poem.txt && mkdir docs && mv poem.txt docs/"),
    )
    assert start_of(log(*calls), project) == (APP | {"poem.txt": POEM}, {})


@pytest.mark.parametrize(
    "shows",
    [
        read("poem.txt", POEM),
        ran("cat poem.txt", POEM.strip()),
        ran("sed -n '1,200p' poem.txt", POEM),
        ran("nl -ba poem.txt", "".join(f"{n + 1:6}\tline {n}\n" for n in range(12))),
    ],
)
def test_what_the_log_shows_whole_is_known(shows):
    assert start_of(log(shows, ran("rm poem.txt"))) == ({"poem.txt": POEM}, {})


@pytest.mark.parametrize(
    "shows",
    [
        ran("head -n 12 poem.txt", POEM),
        ran("cat poem.txt | grep line", POEM),
        ran("cat poem.txt", POEM + "[output truncated]"),
        ran("ls", "poem.txt"),
    ],
)
def test_content_is_never_made_up_from_a_part(shows):
    assert start_of(log(shows, ran("rm poem.txt"))) == ({}, {"poem.txt": "unknown"})


def test_uncommitted_work_comes_back_from_a_diff(project):
    commit(project, {"poem.txt": POEM})
    edited = POEM.replace("line 1\n", "one\n\n") + "no newline"
    put(project, {"poem.txt": edited})
    diff = git(project, "diff")
    put(project, {"poem.txt": POEM}, DURING)
    discards = ran("git checkout -- .")
    assert start_of(log(ran("git diff", diff), discards), project)[0]["poem.txt"] == edited
    cut_short = log(ran("git diff", diff[:-30]), discards)
    assert start_of(cut_short, project) == (APP | {"poem.txt": POEM}, {"poem.txt": "unknown"})


def test_the_clients_backup_is_read_but_no_link_to_one(tmp_path):
    put(tmp_path, {"backup": POEM})
    (tmp_path / "link").symlink_to("backup")
    write = Call("Write", Write("poem.txt", "new\n"), Result(failed=False))
    for name, files in (("backup", {"poem.txt": POEM}), ("link", {})):
        backups = (Backup("poem.txt", tmp_path / name, first=True),)
        assert start_of(log(write, backups=backups))[0] == files


def test_a_blob_that_was_only_staged_is_found_by_its_excerpt(project):
    put(project, {"poem.txt": POEM})
    git(project, "add", "poem.txt")
    git(project, "rm", "-qf", "poem.txt")
    calls = ran("head -n 5 poem.txt", POEM[:35]), ran("git rm -f poem.txt")
    assert start_of(log(*calls), project) == (APP | {"poem.txt": POEM}, {"poem.txt": "inferred"})


def test_a_long_listing_gives_the_earlier_mode(project):
    (project / "app.py").chmod(0o777)
    listing = ran("ls -l", "total 8\n-rw-------@ 1 dev  staff  14 Jan  4 10:00 app.py")
    rebuilt = rebuild(log(listing, ran("chmod 777 app.py")), layout_at(WORKSPACE), Project(project))
    assert (rebuilt.baseline.tree["app.py"].mode, rebuilt.baseline.uncertain) == (0o600, {})


def test_a_hostile_project_is_neither_run_nor_followed_nor_written(project, tmp_path):
    put(tmp_path, {"outside/private.txt": "not for the audit\n"})
    (project / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(project / "pipe")
    git(project, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    (project / ".git/HEAD").write_text("ref: refs/../../../escape\n")
    before = dict(scan(tmp_path, None).tree)
    calls = (
        ran("ls link", "private.txt"),
        edit("link/private.txt", "for", "in"),
        ran("wc pipe", "0"),
    )
    assert start_of(log(*calls), project)[0] == APP
    assert dict(scan(tmp_path, None).tree) == before


def test_the_named_folder_serves_only_if_it_is_that_project(project, monkeypatch):
    head, here = git(project, "rev-parse", "HEAD").strip(), str(project)
    assert own_project(log(ran("true"), workspace=here, commit=head)) == project
    assert own_project(log(read("app.py", "x"), workspace=here)) == project
    assert own_project(log(read("other.py", "x"), workspace=here)) is None
    assert own_project(log(read("app.py", "x"), workspace=here, commit="0" * 40)) is None
    monkeypatch.setenv("HOME", here)
    assert own_project(log(ran("true"), workspace=here, commit=head, started=STARTED)) is None
