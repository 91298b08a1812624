"""What only the Docker backend has to get right: images, accounts and the engine."""

import hashlib
import http.server
import os
import pty
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from replay.execute.sandbox.docker import build_image, probe
from replay.execute.sandbox.docker.containers import OWNER_LABEL
from replay.execute.sandbox.docker.engine import connect
from replay.execute.sandbox.docker.images import failure_in
from replay.execute.sandbox.docker.process import Transcript
from replay.execute.sandbox.protocol import SandboxUnavailable
from snapshot.errors import UserError
from snapshot.paths import Layout
from tests.support.docker_image import busybox_image
from tests.support.sandbox import LAYOUT, output, run, step

CHILD = """
import pathlib, sys
from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.docker import containers
from replay.execute.sandbox.protocol import Command, SandboxSpec
from snapshot.paths import Layout
from snapshot.store import Store

spec = SandboxSpec(Layout("/w", "/h"), Store(pathlib.Path(sys.argv[2])), image=sys.argv[1])
"""


@pytest.fixture
def api(docker_image):
    with closing(connect()) as connection:
        yield connection


@pytest.fixture
def build(api, tmp_path):
    built = []

    def from_text(text):
        (tmp_path / "Task.dockerfile").write_text(text)
        built.append(build_image(tmp_path / "Task.dockerfile"))
        return built[-1]

    yield from_text
    for image in built:
        api.remove_image(image, force=True)


def containers_of(api, pid):
    labelled = api.containers(all=True, filters={"label": OWNER_LABEL})
    return [each["Id"] for each in labelled if each["Labels"][OWNER_LABEL].startswith(f"{pid}@")]


def child(code, image, folder, **options):
    return subprocess.Popen([sys.executable, "-c", CHILD + code, image, folder], **options)


def test_a_task_image_brings_workspace_account_and_settings(build, make_docker_sandbox, store):
    image = build(
        f"""
        FROM {busybox_image()}
        RUN mkdir -p /srv/real /data /home/dev && echo code >/srv/real/main.py && \\
            ln -s /srv/real {LAYOUT.workspace} && echo row >/data/table && \\
            echo token >/home/dev/.netrc && chown -R www-data /srv/real /data
        ENV PATH=/opt/tools:/usr/bin FLAVOUR=plain
        VOLUME /data
        ENTRYPOINT ["false"]
        """
    )
    sandbox = make_docker_sandbox(image=image, user="www-data")
    baseline = sandbox.baseline()
    assert store.get(baseline["main.py"].digest) == b"code\n"
    assert store.get(baseline["/home/dev/.netrc"].digest) == b"token\n"
    assert not sandbox.abilities.is_root
    who = output(sandbox, 'echo "$(id -un) $USER $PATH $FLAVOUR"', shell="sh")
    assert who == "www-data www-data /opt/tools:/usr/bin plain\n"
    with pytest.raises(PermissionError):
        sandbox.write_file("/etc/passwd", b"")
    delta = step(sandbox, "rm main.py /data/table", shell="sh")
    lost = {key: store.get(before.digest) for key, (before, _) in delta.items()}
    assert lost == {"main.py": b"code\n", "/data/table": b"row\n"}
    sandbox.close()


@pytest.mark.parametrize("without", [(), ("find", "tar")], ids=["busybox", "no-find-no-tar"])
def test_a_minimal_image_is_enough(make_docker_sandbox, store, without):
    sandbox = make_docker_sandbox(image=busybox_image(without=without))
    sandbox.baseline()
    script = "mkdir .d; echo 1 >'.d/a\nb\udce9'; ln .d/a* twin; ln -s .d link; echo >/etc/group"
    delta = step(sandbox, script, shell="sh")
    assert delta.keys() == {".d", ".d/a\nb\udce9", "twin", "link", "/etc/group"}
    assert store.get(delta["twin"].after.digest) == b"1\n"
    assert store.get(delta["/etc/group"].before.digest).startswith(b"root:")
    assert delta["link"].after.target == ".d"
    assert not sandbox.abilities.fixes_clock
    sandbox.write_file("/tmp/note", b"text")
    assert sandbox.read_file("/tmp/note") == b"text"


def test_the_record_survives_a_step_that_wrecks_the_container(make_docker_sandbox, store):
    sandbox = make_docker_sandbox(image=busybox_image())
    sandbox.baseline()
    run(sandbox, "kill -KILL -1", shell="sh")
    made = step(sandbox, "echo 1 | tee after /dev/shm/a /dev/made /dev/null", shell="sh")
    assert made.keys() == {"after", "/dev/shm/a", "/dev/made"}
    run(sandbox, "rm -rf /usr /etc/passwd", shell="sh")
    delta = sandbox.end_step().delta
    assert store.get(delta["/usr/bin/busybox"].before.digest).startswith(b"\x7fELF")
    assert delta["/etc/passwd"].after is None
    assert run(sandbox, "true", shell="sh").exit_code == 127


def test_a_lost_container_is_a_gap(api, make_docker_sandbox):
    sandbox = make_docker_sandbox(image=busybox_image())
    sandbox.baseline()
    for container in containers_of(api, os.getpid()):
        api.remove_container(container, force=True)
    assert "changes could not be read" in sandbox.end_step().gaps[0]


def test_the_containers_are_confined_and_removed(api, make_docker_sandbox):
    sandbox = make_docker_sandbox()
    details = [api.inspect_container(each) for each in containers_of(api, os.getpid())]
    assert [each["Mounts"] for each in details] == [[], []]
    assert output(sandbox, "ls /sys/class/net/*/carrier") == "/sys/class/net/lo/carrier\n"
    status = dict(line.split(":") for line in output(sandbox, "cat /proc/$$/status").splitlines())
    assert int(status["NoNewPrivs"]) == 1
    assert int(status["CapBnd"], 16).bit_count() == 9
    sandbox.close()
    assert containers_of(api, os.getpid()) == []


def test_no_container_outlives_a_killed_process(api, tmp_path):
    code = """
with open_sandbox(spec) as sandbox:
    process = sandbox.start(Command(("sleep", "600"), "/"))
    print(flush=True)
    process.wait(600)
"""
    with child(code, busybox_image(), tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        running = containers_of(api, process.pid)
        process.kill()
    assert len(running) == 2
    deadline = time.monotonic() + 60
    while containers_of(api, process.pid):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_container_that_never_started_is_swept(api, make_docker_sandbox, tmp_path):
    code = """
import docker, os
docker.APIClient.start = lambda *_: os._exit(9)
open_sandbox(spec).__enter__()
"""
    process = child(code, busybox_image(), tmp_path)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # Unreaped, it counts as alive.
    assert len(containers_of(api, process.pid)) == 1
    process.wait()
    make_docker_sandbox(image=busybox_image())
    assert containers_of(api, process.pid) == []


def test_a_shell_is_relayed_to_the_terminal(docker_image, tmp_path):
    code = """
with open_sandbox(spec) as sandbox:
    status = sandbox.interact(Command(("sh", "-c", 'echo ready; read n; exit "$n"'), "/"))
sys.exit(status)
"""
    keyboard, terminal = pty.openpty()
    with child(code, busybox_image(), tmp_path, stdin=terminal, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\r\n"
        os.write(keyboard, b"7\r")
        assert process.wait() == 7
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"user": "stranger"}, "has no account 'stranger'"),
        ({"layout": Layout("/etc/passwd", "/root")}, "/etc/passwd cannot be the workspace"),
    ],
)
def test_a_bad_spec_is_named_and_leaves_nothing(api, make_docker_sandbox, fields, message):
    with pytest.raises(UserError, match=message):
        make_docker_sandbox(image=busybox_image(), **fields)
    assert containers_of(api, os.getpid()) == []


def test_an_engine_that_drops_a_limit_is_refused(api, make_docker_sandbox, monkeypatch):
    configure = type(api).create_host_config
    monkeypatch.setattr(
        type(api),
        "create_host_config",
        lambda self, **wishes: configure(self, **wishes | {"pids_limit": None}),
    )
    with pytest.raises(SandboxUnavailable, match="cannot limit processes"):
        make_docker_sandbox(image=busybox_image())
    assert containers_of(api, os.getpid()) == []


def test_an_image_without_a_shell_is_named(api, make_docker_sandbox):
    with pytest.raises(SandboxUnavailable, match="could not start /bin/sh in the image"):
        make_docker_sandbox(image=busybox_image(without=("sh",)))
    assert containers_of(api, os.getpid()) == []


def test_a_default_image_that_cannot_be_pulled_is_named(make_docker_sandbox, monkeypatch):
    class EmptyRegistry(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), EmptyRegistry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        monkeypatch.setenv("REPLAY_IMAGE", f"127.0.0.1:{registry.server_port}/absent")
        with pytest.raises(SandboxUnavailable, match="/absent is not here and could not be pulled"):
            make_docker_sandbox(image=None)
        registry.shutdown()


def test_a_failed_build_shows_its_output(build, tmp_path):
    with pytest.raises(UserError, match=r"(?s)does not build.*\n42\b"):
        build(f"FROM {busybox_image()}\nRUN expr 6 '*' 7 && false")
    with pytest.raises(UserError, match="there is no Dockerfile"):
        build_image(tmp_path / "absent")


def test_a_build_has_no_network_and_says_how_to_give_it_one(build):
    with pytest.raises(UserError, match=r"(?s)REPLAY_BUILD_NETWORK.*\nfound lo\."):
        build(f"FROM {busybox_image()}\nRUN echo found $(ls /sys/class/net). && false")


def test_probe_says_when_no_engine_answers(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    assert "no Docker engine answers" in probe()


def test_probe_says_when_the_context_is_damaged(monkeypatch, tmp_path):
    folder = tmp_path / "contexts" / "meta" / hashlib.sha256(b"broken").hexdigest()
    folder.mkdir(parents=True)
    (folder / "meta.json").write_text("{")
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONTEXT", "broken")
    assert "the current context cannot be read" in probe()


def test_a_failure_is_read_from_either_field_of_an_event():
    assert failure_in({"errorDetail": {"message": "no space"}}) == "no space"
    assert failure_in({"error": "no space"}) == "no space"
    assert failure_in({"stream": "Step 1/2"}) is None


def test_marks_are_found_wherever_the_stream_is_cut():
    for size in range(1, 40):
        transcript = Transcript(100)
        data = f"{transcript.mark}12\nout\x1eput{transcript.mark}130\nlate".encode()
        for start in range(0, len(data), size):
            transcript.feed(data[start : start + size])
        assert (transcript.pid, transcript.status) == (12, 130)
        assert transcript.take() == b"out\x1eputlate"
