"""Every attempt here aims at a file or a listener that the test itself made."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Transition
from snapshot.errors import UserError
from tests.support.namespace import ONLY_NAMESPACE
from tests.support.sandbox import LAYOUT, output, run, step

pytestmark = ONLY_NAMESPACE
WORKSPACE = LAYOUT.workspace


@pytest.fixture
def outside(tmp_path):
    """A file that must come through the test untouched, alone in its folder."""
    file = tmp_path / "outside" / "file"
    file.parent.mkdir()
    file.write_text("mine")
    before = file.stat()
    yield file
    after = file.stat()
    assert (after.st_ctime_ns, after.st_mtime_ns) == (before.st_ctime_ns, before.st_mtime_ns)
    assert list(file.parent.iterdir()) == [file]


def assert_nobody_came(listener):
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_planted_links_lead_neither_steps_nor_the_supervisor_out(sandbox, outside):
    delta = step(sandbox, f"ln -s {outside} to-file; ln -s {outside.parent} to-folder")
    assert {key: after.type for key, (_, after) in delta.items()} == dict.fromkeys(
        ["to-file", "to-folder"], "symlink"
    )
    for script in ("echo x >to-file", "echo x >to-folder/new", "chmod 777 to-file"):
        assert run(sandbox, script).exit_code == 1
    with pytest.raises(FileNotFoundError):
        sandbox.write_file(f"{WORKSPACE}/to-file", b"x")
    sandbox.watch_reads(["to-folder", "to-file"])
    outside.read_text()
    assert sandbox.end_step().reads == ()
    content = MemoryContent()
    sandbox.apply({"to-file": Transition(None, file_entry(b"x", content))}, content)
    assert sandbox.end_step().delta["to-file"].after.type == "file"


def test_a_folder_swapped_for_a_link_is_not_stamped_through(sandbox, outside):
    step(sandbox, "mkdir swap; echo 1 >swap/file")
    delta = step(sandbox, f"echo 2 >swap/file; rm -r swap; ln -s {outside.parent} swap")
    assert delta["swap/file"].after is None


def test_a_copied_link_is_not_followed_while_the_sandbox_is_built(make_sandbox, tmp_path, outside):
    (tmp_path / "homes").mkdir()
    (tmp_path / "homes" / "dev").symlink_to(outside.parent)
    with pytest.raises(UserError, match="needs a folder at /home/dev"):
        make_sandbox(folders={"/home": tmp_path / "homes"})


def test_a_repositorys_commands_run_only_inside(sandbox, outside):
    monitor = f"mkdir -p {outside.parent}; echo theirs >{outside}; false"
    step(sandbox, f"git init -q trap; git -C trap config core.fsmonitor '{monitor}'")
    assert str(outside) in step(sandbox, "git -C trap status")


def test_a_unix_socket_is_out_of_reach_even_in_a_visible_folder(
    make_sandbox, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    abstract = f"replay-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX) as named, socket.socket(socket.AF_UNIX) as unnamed:
        for listener, address in ((named, "door"), (unnamed, f"\0{abstract}")):
            listener.bind(address)
            listener.listen()
        sandbox = make_sandbox(toolchains=True)
        for address in ("door", f"\\0{abstract}"):
            knock = f"import socket; socket.socket(socket.AF_UNIX).connect('{address}')"
            outcome = run(sandbox, f'cd {tmp_path} && test -S door && python3 -Bc "{knock}"')
            assert b"ConnectionRefusedError" in outcome.output
        assert_nobody_came(named)
        assert_nobody_came(unnamed)


def test_a_tcp_listener_is_out_of_reach_by_address_and_by_name(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for host in ("127.0.0.1", "localhost", "host.example"):
            assert run(sandbox, f"curl -s http://{host}:{listener.getsockname()[1]}/").exit_code
        assert_nobody_came(listener)


def test_the_machines_processes_are_out_of_sight(sandbox):
    with subprocess.Popen(["sleep", "987"]) as ours:
        listing = output(sandbox, "ps -e -o args=")
        ours.kill()
    assert "sleep 987" not in listing
    assert listing.splitlines()[0] == "init"


def test_init_outlives_a_step_that_signals_everything(sandbox):
    run(sandbox, "for signal in TERM INT HUP IO STOP KILL; do kill -$signal 1; done")
    assert output(sandbox, "echo well") == "well\n"


def test_steps_hold_nothing_of_the_machines(sandbox):
    assert output(sandbox, "ls /proc/self/fd").split() == ["0", "1", "2", "3"]
    mounts = [line.split() for line in output(sandbox, "cat /proc/mounts").splitlines()]
    options = {point: flags.split(",") for _, point, _, flags, *_ in mounts}
    for point in ("/proc", "/sys", "/dev", "/dev/null", "/dev/.replay/env"):
        assert "ro" in options[point]
    assert output(sandbox, "cat /proc/sys/user/max_user_namespaces") == "0\n"
    status = dict(line.split(":\t") for line in output(sandbox, "cat /proc/$$/status").splitlines())
    assert (status["CapBnd"], status["NoNewPrivs"]) == ("00000000800000fb", "1")
    assert output(sandbox, "ls /sys /dev/shm") == "/dev/shm:\n\n/sys:\n"
    assert output(sandbox, "tail -n +3 /proc/net/dev | grep -c '^ *lo:'") == "1\n"


def test_what_the_machine_keeps_private_is_empty_inside(sandbox):
    private = output(sandbox, "find /etc -type f ! -perm -o=r -size +0").split()
    assert set(private) <= {"/etc/shadow", "/etc/gshadow", "/etc/sudoers"}
    assert set(output(sandbox, "cut -d: -f2 /etc/shadow").split()) == {"*"}
    assert output(sandbox, "hostname; cat /etc/hostname") == "sandbox\nsandbox\n"
    assert sandbox.read_file("/etc/machine-id") != Path("/etc/machine-id").read_bytes()


def test_git_moves_a_folder_and_hard_links_stay_joined(make_sandbox, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a").write_text("1\n")
    (tmp_path / "twin").hardlink_to(tmp_path / "old" / "a")
    sandbox = make_sandbox(folders={WORKSPACE: tmp_path})
    script = "git init -q; git add .; git mv old new; echo 2 >>twin; cat new/a"
    assert output(sandbox, f"set -e; {script}") == "1\n2\n"
    assert (tmp_path / "twin").read_text() == "1\n"


def test_file_operations_do_not_wait_on_special_files(sandbox):
    output(sandbox, "mkfifo pipe")
    for path in (f"{WORKSPACE}/pipe", "/dev/zero", "/nul\0"):
        with pytest.raises(OSError):
            sandbox.read_file(path)
    with pytest.raises(OSError):
        sandbox.write_file(f"{WORKSPACE}/pipe", b"x")
