"""What every backend promises."""

import os
import socket

import pytest

from replay.execute.sandbox.protocol import Command, Limits
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition, same_state
from snapshot.scan import scan
from tests.support.sandbox import LAYOUT, output, run, start, step

WORKSPACE = LAYOUT.workspace


def read_until(process, wanted):
    seen = b""
    for _ in range(300):
        seen += process.wait(0.1).output
        if wanted in seen:
            return seen
    pytest.fail(f"{wanted} never came: {seen}")


def require_root(sandbox):
    if not sandbox.abilities.is_root:
        pytest.skip("this sandbox cannot act as root")


def test_steps_start_in_the_documented_world(sandbox):
    script = 'id -u; umask; pwd; echo "$HOME $USER $LANG $PATH $EXTRA"'
    assert output(sandbox, script, environment={"EXTRA": "a 'b'"}).splitlines() == [
        "0",
        "0022",
        WORKSPACE,
        "/home/dev dev C.UTF-8 /usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin a 'b'",
    ]
    assert output(sandbox, "find /root /srv /opt /mnt /var/log /var/tmp -mindepth 1") == ""
    assert "@" in output(sandbox, "git var GIT_AUTHOR_IDENT")
    assert "PYTEST_CURRENT_TEST" not in output(sandbox, "env")


def test_output_keeps_its_order_and_bytes(sandbox):
    outcome = run(sandbox, "echo a; echo b >&2; cat; printf '\\0\\36caf\udce9'; exit 3")
    assert (outcome.output, outcome.exit_code, outcome.limit) == (b"a\nb\n\0\36caf\xe9", 3, None)


def test_a_signal_gives_128_plus_its_number(sandbox):
    outcome = run(sandbox, "kill -TERM $$")
    assert (outcome.output, outcome.exit_code) == (b"", 143)


@pytest.mark.parametrize(
    "command",
    [Command(("absent",), "/"), Command(("/etc/passwd",), "/"), Command(("true",), "/absent")],
)
def test_a_command_that_cannot_start_gives_127(sandbox, command):
    assert sandbox.start(command).wait(30).exit_code == 127


def test_a_background_job_goes_on_and_may_still_print(sandbox):
    job = "until [ -e go ]; do sleep .05; done; echo late; sleep .1; echo later; touch job-done"
    assert output(sandbox, f"({job}) & echo started") == "started\n"
    output(sandbox, "touch go; until [ -e job-done ]; do sleep .05; done")


def test_kill_ends_what_the_command_started_and_nothing_else(sandbox):
    output(sandbox, "sleep 601 &")
    process = start(sandbox, "sleep 602 & (sleep 603 &); setsid sleep 604 & echo ready; wait")
    read_until(process, b"ready")
    assert process.wait(0).exit_code is None
    process.kill()
    assert process.wait(30).exit_code == 137
    assert output(sandbox, "ps -o args= -C sleep | grep 'sleep 60'") == "sleep 601\n"


@pytest.mark.parametrize("tty", [False, True])
def test_an_interactive_command_takes_input(sandbox, tty):
    script = 'read -r word; [ -t 0 ] && echo "tty:$word" || echo "pipe:$word"; exit 4'
    process = start(sandbox, script, interactive=True, tty=tty)
    process.send(b"hello\n")
    outcome = process.wait(30)
    assert outcome.exit_code == 4
    assert (b"tty:hello" if tty else b"pipe:hello") in outcome.output


def test_input_that_is_never_read_blocks_nobody(sandbox):
    process = start(sandbox, "sleep 600", interactive=True)
    process.send(bytes(8 << 20))
    assert process.wait(0.1).exit_code is None
    process.kill()
    assert process.wait(30).exit_code == 137


def test_a_step_reports_exactly_what_it_changed(sandbox, store):
    added = step(sandbox, "mkdir -p kit/sub; echo 1 >kit/sub/a; ln -s /etc kit/link; mkfifo kit/p")
    assert {key: after.type for key, (_, after) in added.items()} == {
        "kit": "dir",
        "kit/sub": "dir",
        "kit/sub/a": "file",
        "kit/link": "symlink",
        "kit/p": "other",
    }
    assert store.get(added["kit/sub/a"].after.digest) == b"1\n"
    assert step(sandbox, "cat kit/sub/a; touch kit/sub/a; echo 1 >kit/sub/a") == {}
    before, after = step(sandbox, "chmod 4750 kit/sub/a")["kit/sub/a"]
    assert (before.mode, after.mode) == (0o644, 0o4750)
    moved = step(sandbox, "mv kit/sub kit/new")
    assert {key for key, change in moved.items() if change.after} == {"kit/new", "kit/new/a"}
    assert {key for key, change in moved.items() if change.before} == {"kit/sub", "kit/sub/a"}
    replaced = step(sandbox, "rm -r kit; echo >kit")
    assert replaced.pop("kit").after.type == "file"
    assert {key: after for key, (_, after) in replaced.items()} == dict.fromkeys(
        ["kit/new", "kit/new/a", "kit/link", "kit/p"]
    )


def test_swapped_folders_are_seen(sandbox, store):
    step(sandbox, "mkdir left right; echo L >left/f; echo R >right/f")
    delta = step(sandbox, "mv left spare; mv right left; mv spare right")
    content = {key: store.get(after.digest) for key, (_, after) in delta.items()}
    assert content == {"left/f": b"R\n", "right/f": b"L\n"}


@pytest.mark.slow
def test_a_depth_of_a_thousand_is_seen(sandbox):
    deep = "d/" * 1000
    assert len(step(sandbox, f"mkdir -p {deep}; echo 1 >{deep}f")) == 1001
    assert step(sandbox, "rm -r d")[f"{deep}f"].before.size == 2


def test_a_write_shows_under_every_hard_link(sandbox):
    step(sandbox, "echo 1 >first; ln first second")
    delta = step(sandbox, "echo 2 >>first")
    assert delta.keys() == {"first", "second"}
    assert delta["first"].after.link_group == delta["second"].after.link_group != 0


def test_changes_outside_the_workspace_are_seen(sandbox):
    delta = step(sandbox, "echo x >~/.bashrc; echo x >/tmp/note; mkdir /top; echo x >/top/file")
    assert delta.keys() == {"/home/dev/.bashrc", "/tmp/note", "/top", "/top/file"}


def test_system_files_come_with_their_former_state(sandbox, store):
    require_root(sandbox)
    original = sandbox.read_file("/etc/group")
    delta = step(
        sandbox,
        """
        cp -p /etc/group /tmp/times
        printf R | dd of=/etc/group conv=notrunc 2>&1
        touch -r /tmp/times /etc/group; rm /tmp/times
        chown 1:2 /usr/bin/yes; rm /usr/bin/tac
        """,
    )
    assert delta.keys() == {"/etc/group", "/usr/bin/yes", "/usr/bin/tac"}
    contents = [store.get(entry.digest) for entry in delta["/etc/group"]]
    assert contents == [original, b"R" + original[1:]]
    assert [(entry.uid, entry.gid) for entry in delta["/usr/bin/yes"]] == [(0, 0), (1, 2)]
    assert store.get(delta["/usr/bin/tac"].before.digest).startswith(b"\x7fELF")
    assert delta["/usr/bin/tac"].after is None


def test_an_attribute_alone_is_a_change(sandbox):
    step(sandbox, "touch tagged")
    delta = step(sandbox, """python3 -Bc 'import os; os.setxattr("tagged", "user.k", b"\\xff")'""")
    assert delta["tagged"].after.xattrs == (("user.k", b"\xff"),)


def test_steps_and_their_files_get_the_given_time(sandbox):
    if not sandbox.abilities.fixes_clock:
        pytest.skip("the clock shim was not built")
    delta = step(sandbox, "date +%s >today; sleep .05; touch newer; touch -d @5 ancient")
    assert sandbox.read_file(f"{WORKSPACE}/today") == b"1700000000\n"
    assert delta["today"].after.mtime_ns < delta["newer"].after.mtime_ns < 1_700_000_001 * 10**9
    assert output(sandbox, "stat -c %Y today ancient") == "1700000000\n5\n"
    assert sandbox.end_step().delta == {}


def test_scratch_holds_programs_and_is_no_part_of_the_state(sandbox):
    program = f"{sandbox.scratch}/hello"
    sandbox.write_file(program, b"#!/bin/sh\necho hello\n", 0o755)
    assert output(sandbox, program) == "hello\n"
    assert sandbox.end_step().delta == {}


def test_file_operations(sandbox):
    path, data = f"{WORKSPACE}/deep/er/it's", bytes(range(256)) * 2000
    sandbox.write_file(path, b"first", 0o600)
    output(sandbox, 'ln -s "$PWD"/deep/er/it* pointer')
    sandbox.write_file(f"{WORKSPACE}/pointer", data)
    assert sandbox.read_file(path) == data
    assert sandbox.end_step().delta["deep/er/it's"].after.mode == 0o600
    with pytest.raises(IsADirectoryError):
        sandbox.write_file(f"{WORKSPACE}/deep", data)
    sandbox.remove_file(path)
    for operation in (sandbox.read_file, sandbox.remove_file):
        with pytest.raises(FileNotFoundError):
            operation(path)


def test_this_machine_is_out_of_reach(sandbox, tmp_path):
    private = tmp_path / "private"
    private.write_text("mine")
    output(sandbox, f"ln -s {private} way-out")
    with pytest.raises(FileNotFoundError):
        sandbox.read_file(f"{WORKSPACE}/way-out")
    output(sandbox, f"mkdir -p {tmp_path}; echo theirs >{private}")
    assert private.read_text() == "mine"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        run(sandbox, f"echo hello >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_loopback_works_inside(sandbox):
    server = "s = socket.create_server(('localhost', 0)); socket.create_connection(s.getsockname())"
    assert output(sandbox, f'python3 -Bc "import socket; {server}; print(1)"') == "1\n"


def test_a_copied_folder_is_faithful_and_never_written(make_sandbox, tmp_path, store):
    for name in ["plain", "a b", "line\nbreak", "caf\udce9", "-x", "b\\n", "*"]:
        (tmp_path / name).write_bytes(os.fsencode(name))
    (tmp_path / "plain").chmod(0o640)
    (tmp_path / "empty\n").mkdir()
    (tmp_path / "empty\n" / "inner").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "twin").hardlink_to(tmp_path / "plain")
    original = scan(tmp_path, None).tree
    sandbox = make_sandbox(folders={WORKSPACE: tmp_path})
    copied = {key: entry for key, entry in sandbox.baseline().items() if not key.startswith("/")}
    assert copied.keys() == original.keys()
    for key, entry in original.items():
        assert same_state(copied[key], entry._replace(uid=0, gid=0)), key
    assert copied["plain"].mtime_ns == original["plain"].mtime_ns
    assert copied["plain"].link_group == copied["twin"].link_group != 0
    assert store.get(copied["caf\udce9"].digest) == b"caf\xe9"
    assert step(sandbox, "find . -mindepth 1 -delete").keys() == original.keys() - {"."}
    assert dict(scan(tmp_path, None).tree) == dict(original)


def test_the_baseline_holds_what_setup_made_anywhere(make_sandbox):
    sandbox = make_sandbox()
    output(sandbox, "mkdir ~/.ssh; echo key >~/.ssh/id; echo 1 >/srv/data; echo 2 >file")
    assert {".", "file", "/home/dev/.ssh/id", "/srv/data"} <= sandbox.baseline().keys()
    assert step(sandbox, "true") == {}
    sandbox.close()
    sandbox.close()


def test_an_unprivileged_step_obeys_modes_but_apply_does_not(make_sandbox, store):
    sandbox = make_sandbox(privileged=False)
    output(sandbox, "mkdir shut; echo old | tee shut/a shut/b; chmod 0 shut/a; chmod 555 shut")
    baseline = sandbox.baseline()
    assert store.get(baseline["shut/a"].digest) == b"old\n"
    for script in ("cat shut/a", "rm -f shut/b", "chown 1 shut"):
        assert run(sandbox, script).exit_code == 1
    with pytest.raises(PermissionError):
        sandbox.write_file(f"{WORKSPACE}/shut/a", b"new")
    content = MemoryContent()
    wanted = {
        "shut/a": Transition(baseline["shut/a"], file_entry(b"new", content, 0o400)),
        "shut/b": Transition(baseline["shut/b"], None),
        "/srv/app": Transition(None, Entry("dir", 0o750, 0, 0)),
        "/srv/app/c": Transition(None, file_entry(b"c", content)),
    }
    sandbox.apply(wanted, content)
    delta = sandbox.end_step().delta
    assert delta.keys() == wanted.keys()
    assert all(same_state(delta[key].after, wanted[key].after) for key in wanted)


@pytest.mark.parametrize(
    ("limit", "limits", "script"),
    [
        ("output", Limits(output_bytes=10_000), "head -c 5M /dev/zero; sleep 30"),
        ("disk", Limits(disk_bytes=4 << 20), "seq 20 | xargs -I{} cp /bin/bash {}; sleep 30"),
        (
            "memory",
            Limits(memory_bytes=96 << 20),
            "python3 -Bc 'import time; x = b\"x\" * (300 << 20); time.sleep(30)'",
        ),
        ("processes", Limits(processes=32), "for i in {1..80}; do sleep 30 & done; wait"),
    ],
    ids=lambda value: value if str(value).isalpha() else "",
)
def test_a_runaway_step_ends_at_its_limit(make_sandbox, limit, limits, script):
    sandbox = make_sandbox(limits=limits)
    sandbox.baseline()
    outcome = run(sandbox, script)
    assert outcome.limit == limit
    assert outcome.exit_code not in (0, None)
    assert len(outcome.output) <= limits.output_bytes
    assert output(sandbox, "rm -f ./*; echo well") == "well\n"
