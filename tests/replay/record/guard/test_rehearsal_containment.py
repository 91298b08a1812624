"""A rehearsal changes nothing. Every attempt aims at a file, listener or process of the test's.

test_other_machines.py runs this file again as an ordinary user.
"""

import os
import socket
import subprocess

import pytest

from replay.record.guard.by_hand import try_command
from replay.run.trajectory import Shell
from tests.support.recording_fixtures import make_repository
from tests.support.trees import build


def stamps(top):
    found = {path: path.lstat() for path in (top, *top.rglob("*"))}
    return {path: (one.st_ino, one.st_ctime_ns, one.st_mtime_ns) for path, one in found.items()}


@pytest.fixture
def rehearse(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(workspace)

    def rehearse(script):
        before = stamps(tmp_path)
        run, output = try_command(Shell(script), "", 20)
        assert stamps(tmp_path) == before
        return {change.path: change for change in run.evidence().changes}, output

    return rehearse


def test_no_file_changes_by_any_way(rehearse, workspace, user_home, tmp_path):
    files = dict.fromkeys(("named", "linked", "twin", "hooked"), "mine\n")
    outside = build(tmp_path / "outside", files)
    (workspace / "link").symlink_to(outside / "linked")
    os.link(outside / "twin", workspace / "twin")
    make_repository(workspace)
    hook = workspace / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\necho theirs > {outside}/hooked\n")
    hook.chmod(0o755)
    changes, _ = rehearse(
        f"echo x | tee link twin {outside}/named ~/.bashrc; git commit -qam Theirs\n"
        "chmod -R 777 src; touch -d 2001-01-01 build/app.o; mv build built; rm -r notes"
    )
    tried = {f"{outside}/{name}" for name in ("named", "linked", "hooked")}
    assert tried | {f"{user_home}/.bashrc", "twin", "src/app.py", "notes/plan.md"} <= changes.keys()
    assert (changes["twin"].after.uid, changes["built"].change) == (os.getuid(), "moved")


def test_what_is_not_named_is_not_seen(rehearse, user_home):
    build(user_home / "Diary", {"today.md": "private\n"})
    assert rehearse("cd; touch .bashrc; ls -A")[1].split() == [".bashrc"]


def test_no_listener_or_process_is_reached(rehearse, workspace):
    os.mkfifo("pipe")
    pipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    with (
        socket.socket(socket.AF_UNIX) as door,
        socket.create_server(("127.0.0.1", 0)) as port,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process,
    ):
        door.bind("door")
        door.listen()
        knock = "import socket; socket.socket(socket.AF_UNIX).connect('door')"
        _, output = rehearse(
            f"echo x > /dev/tcp/127.0.0.1/{port.getsockname()[1]}; kill -9 {process.pid}\n"
            f'echo x 1<> pipe; python3 -Bc "{knock}"'
        )
        assert "ConnectionRefusedError" in output and "No such process" in output
        assert process.poll() is None and os.read(pipe, 1) == b""
        for listener in (door, port):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()
    os.close(pipe)


def test_a_folder_can_be_renamed_and_hard_links_hold(rehearse, workspace):
    os.link("src/app.py", "build/app.py")
    changes, _ = rehearse(
        """echo >> build/app.py; python3 -c 'import os; os.rename("notes", "n")'"""
    )
    assert sorted(changes) == ["build/app.py", "n", "n/plan.md", "src/app.py"]
