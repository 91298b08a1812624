"""Where things may lie in a sandbox, and how its state is seeded."""

import pytest

from replay.execute.sandbox.protocol import Command
from snapshot.entry import Transition
from snapshot.errors import UserError
from snapshot.paths import Layout
from tests.support.namespace import ONLY_NAMESPACE
from tests.support.sandbox import LAYOUT, output, run, step

pytestmark = ONLY_NAMESPACE


@pytest.mark.parametrize(
    ("workspace", "home"),
    [
        ("/Users/x/p", "/Users/x"),
        ("/testbed", "/root"),
        ("/usr/src/app", "/usr/home/x"),
        ("/lib/app", "/home/dev"),
        ("/tmp/x", "/tmp/x/home"),
        ("/home/a b,c:d\\e\n", "/home/a b,c:d\\e\n"),
        ("/tmp", "/root"),
    ],
)
def test_the_workspace_may_lie_anywhere(make_sandbox, tmp_path, workspace, home):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "a").write_text("1")
    sandbox = make_sandbox(layout=Layout(workspace, home), folders={workspace: tmp_path})
    assert {".", "src", "src/a"} <= sandbox.baseline().keys()
    script = 'python3 -Bc \'import os; os.rename("src", "lib")\' && echo >~/note && echo >/etc/new'
    assert sandbox.start(Command(("bash", "-c", script), workspace)).wait(30).exit_code == 0
    note = Layout(workspace, home).key("~/note")
    assert sandbox.end_step().delta.keys() == {"src", "src/a", "lib", "lib/a", note, "/etc/new"}


@pytest.mark.parametrize("workspace", ["relative", "/proc/x", "/dev"])
def test_an_impossible_place_is_refused(make_sandbox, workspace):
    with pytest.raises(UserError, match="cannot appear at"):
        make_sandbox(layout=Layout(workspace, "/home/dev"))


def test_a_missing_folder_is_named(make_sandbox, tmp_path):
    with pytest.raises(UserError, match=r"absent.*not a folder"):
        make_sandbox(folders={LAYOUT.workspace: tmp_path / "absent"})


def test_the_workspace_replaces_its_copy_in_the_home_folder(make_sandbox, tmp_path):
    for name in ("home/.profile", "home/project/later", "workspace/first"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    folders = {LAYOUT.workspace: tmp_path / "workspace", LAYOUT.home: tmp_path / "home"}
    keys = make_sandbox(folders=folders).baseline().keys()
    assert {"first", "/home/dev/.profile"} <= keys
    assert "later" not in keys


def test_the_workspace_itself_can_be_moved_and_made_again(make_sandbox):
    sandbox = make_sandbox()
    output(sandbox, "echo 1 >a")
    sandbox.baseline()
    delta = step(sandbox, "cd ..; mv project old; mkdir -m 700 project; echo 2 >project/b")
    assert delta.keys() == {".", "a", "b", "/home/dev/old", "/home/dev/old/a"}


def test_a_step_that_locks_the_root_folder_is_still_seen(make_sandbox):
    sandbox = make_sandbox(privileged=False)
    sandbox.baseline()
    assert step(sandbox, "echo >a; chmod 0 /").keys() == {"a", "/"}
    assert run(sandbox, "true").exit_code == 127


def test_a_recorded_baseline_seeds_an_equal_one(make_sandbox, store):
    first, second = make_sandbox(), make_sandbox(privileged=False)
    for sandbox in (first, second):
        sandbox.begin_step(1_700_000_000, 0)
    setup = """set -e; mkdir -p shut /data /etc/app; echo 1 >shut/a; ln shut/a twin; ln -s a link
        touch -d 2001-02-03 twin; chmod 500 shut; echo 2 >/etc/app/conf; echo 3 >/data/x"""
    output(first, setup)
    recorded = first.baseline()
    assert {"/etc/app", "/etc/app/conf", "/data/x"} <= recorded.keys()
    assert not {"/etc/hosts", "/etc/resolv.conf", "/etc/shadow", "/proc"} & recorded.keys()
    second.apply({key: Transition(None, entry) for key, entry in recorded.items()}, store)
    seeded = second.baseline()
    assert seeded["twin"].link_group == seeded["shut/a"].link_group != 0
    assert seeded["twin"].mtime_ns == 981158400 * 10**9

    def comparable(tree):
        return {
            key: entry._replace(link_group=0, mtime_ns=entry.mtime_ns // 1000)
            for key, entry in tree.items()
        }

    assert comparable(seeded) == comparable(recorded)


def test_an_unprivileged_step_unpacks_another_users_archive(make_sandbox):
    script = "echo 1 >a; tar cf a.tar --owner 1000 a; rm a; tar xf a.tar; cat a"
    assert output(make_sandbox(privileged=False), f"set -e; {script}") == "1\n"
