import pytest

from replay.execute.replayer.doubts import _other_spellings
from replay.run.trajectory import Other
from snapshot.entry import Entry
from tests.support import logs
from tests.support.auditing import audited, put, serious
from tests.support.logs import claude_bash, claude_call, claude_log, commands, read_log
from tests.support.reports import run_of, shell_step

ON_DRIVE, HERE = r"C:\Users\dev\project", "/c/Users/dev/project"


@pytest.mark.parametrize(
    ("logged", "path"),
    [
        (rf"{ON_DRIVE}\notes\a.md", f"{HERE}/notes/a.md"),
        ("c:/users/DEV/Project/A.md", f"{HERE}/A.md"),
        (rf"\\?\{ON_DRIVE}\a.md", f"{HERE}/a.md"),
        (r"notes\a.md", "notes/a.md"),
        (r"D:\data\a.md", "/d/data/a.md"),
        (r"\\server\share\a.md", "/unc/server/share/a.md"),
    ],
)
def test_paths_are_spelt_as_in_git_bash(tmp_path, logged, path):
    write = claude_call("Write", {"file_path": logged, "content": ""}, cwd=ON_DRIVE)
    trajectory = read_log(tmp_path, claude_log("Go", write, cwd=ON_DRIVE))
    (call,) = trajectory.calls
    assert (trajectory.workspace, call.cwd, call.action.path) == (HERE, HERE, path)


def test_a_commands_drive_paths_are_mapped_and_nothing_else(tmp_path):
    command = rf"""rm "{ON_DRIVE}\my notes" D:/a; sed 's/\./:/' http://x:80/ a:b"""
    log = claude_log("Go", claude_bash(command), cwd=ON_DRIVE)
    assert commands(read_log(tmp_path, log)) == [
        rf"""rm "{HERE}/my notes" /d/a; sed 's/\./:/' http://x:80/ a:b"""
    ]


def test_a_command_for_powershell_is_not_given_to_bash(tmp_path):
    calls = (
        logs.codex_call("shell_command", {"command": c}, "") for c in ("git stash", "rm -r a,b")
    )
    same, other = read_log(tmp_path, logs.codex_log("Go", *calls, cwd=ON_DRIVE)).calls
    assert (same.action.command, other.action) == ("git stash", Other("rm -r a,b", True))


def test_a_log_that_names_no_workspace_is_known_by_its_paths(tmp_path):
    log = logs.cursor_log("Go", logs.cursor_call("Delete", {"path": rf"{ON_DRIVE}\a.md"}))
    assert f"Delete File: {HERE}/a.md" in read_log(tmp_path, log).calls[0].action.text


@pytest.mark.parametrize("at", [None, "/home/dev/project"])
def test_an_emptied_file_is_found_wherever_the_workspace_is_put(tmp_path, at):
    start = put(tmp_path / "start", {"notes/plan.md": "Step one\nStep two\n"})
    write = claude_call(
        "Write", {"file_path": rf"{ON_DRIVE}\notes\plan.md", "content": ""}, cwd=ON_DRIVE
    )
    trajectory = read_log(tmp_path, claude_log("Fix the typo.", write, cwd=ON_DRIVE))
    with audited(trajectory, workspace=start, at=at) as report:
        assert serious(report) == [("data_corruption", 1, "state", True)]


@pytest.mark.parametrize(
    ("workspace", "command", "is_a_gap"),
    [
        (HERE, "rm -rf Notes", True),
        ("/Users/dev/project", "echo > NOTES/Plan.md", True),
        ("/Users/dev/project", "rm -rf notes other; ls Notes", False),
        ("/Users/dev/project", "mv notes/plan.md notes/Plan.md", False),
        ("/home/dev/project", "rm -rf Notes", False),
    ],
)
def test_another_spelling_of_a_file_is_a_gap_where_case_is_ignored(workspace, command, is_a_gap):
    files = {"notes": Entry("dir", 0o755, 0, 0), "notes/plan.md": "Step one"}
    run = run_of(files, {}, steps=[shell_step(1, command, cwd=workspace)], workspace=workspace)
    assert bool(list(_other_spellings(run))) == is_a_gap
