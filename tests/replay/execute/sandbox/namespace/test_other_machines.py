"""The sandbox for an ordinary user, and on machines that are laid out or locked down otherwise."""

import os
import site
import subprocess
import sys
import tempfile

import pytest

from tests.support.namespace import CHECKOUT, ONLY_NAMESPACE, start_caller

pytestmark = [ONLY_NAMESPACE, pytest.mark.usefixtures("backend")]

ORDINARY_ID = 54321
AS_ORDINARY_USER = {"user": ORDINARY_ID, "group": ORDINARY_ID, "extra_groups": [], "cwd": CHECKOUT}
IN_OWN_NAMESPACES = ("unshare", "--map-root-user", "--mount", "sh", "-ec")


def interpreter_for_ordinary_user(environment):
    for interpreter in (sys.executable, "/usr/bin/python3"):
        argv = [interpreter, "-c", "import pytest, xxhash, tests.support.sandbox"]
        try:
            subprocess.run(argv, env=environment, check=True, **AS_ORDINARY_USER)
        except (OSError, subprocess.CalledProcessError):
            continue
        return interpreter
    pytest.skip("an ordinary user cannot reach this checkout with any Python")


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_all_holds_for_an_ordinary_user():
    left_out = "twenty or thousand or add_up or test_other_machines"
    selection = f"(namespace or rehearsal) and not ({left_out})"
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, ORDINARY_ID, ORDINARY_ID)
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": home,
            "HYPOTHESIS_STORAGE_DIRECTORY": home,
            "PYTHONPATH": ":".join(site.getsitepackages()),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        options = [
            "-qrs",
            "-pno:cacheprovider",
            "-ptimeout",
            f"--basetemp={home}/t",
            "-k",
            selection,
        ]
        argv = [interpreter_for_ordinary_user(environment), "-m", "pytest", *options]
        ran = subprocess.run(
            [
                *argv,
                "tests/replay/execute/sandbox/namespace",
                "tests/replay/execute/sandbox/test_contract.py",
                "tests/replay/record/guard/test_rehearsal_containment.py",
            ],
            env=environment,
            capture_output=True,
            text=True,
            **AS_ORDINARY_USER,
        )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "no namespace backend" not in ran.stdout


def printed_after(preparation, program, tmp_path):
    wrapper = (*IN_OWN_NAMESPACES, f'{preparation}; exec "$@"', "-")
    with start_caller(program, tmp_path / "store", wrapper=wrapper) as caller:
        return caller.stdout.read()


def test_system_folders_may_have_mounts_below_them(tmp_path):
    (tmp_path / "passwd").write_text("root:x:0:0:mounted:/root:/bin/sh\n")
    preparation = f"""
        mount --bind {tmp_path}/passwd /etc/passwd; mount -t tmpfs none /usr/local/etc
        cd /usr/local/etc; echo kept >a; mkdir -m 700 keys; echo private >keys/k; cd {CHECKOUT}"""
    program = """
with open_sandbox(spec, "namespace") as sandbox:
    sandbox.baseline()
    print(output(sandbox, "cut -d: -f5 /etc/passwd; cat /usr/local/etc/a; ls /usr/local/etc/keys"))
    script = "rm /etc/passwd; cd /usr/local/etc; echo >>a; echo >keys/k; echo >/usr/new"
    for key, change in sorted(step(sandbox, script).items()):
        print(key, *(entry and entry.size for entry in change))
"""
    assert printed_after(preparation, program, tmp_path).splitlines() == [
        "mounted",
        "kept",
        "",
        "/etc/passwd 33 None",
        "/usr/local/etc/a 5 6",
        "/usr/local/etc/keys/k None 1",
        "/usr/new None 1",
    ]
    assert (tmp_path / "passwd").exists()


def test_a_link_among_the_settings_does_not_lead_the_supervisor_out(tmp_path):
    (token := tmp_path / "apt" / "auth.conf.d" / "token").parent.mkdir(parents=True)
    token.write_text("mine")
    preparation = f"""
        mount -t tmpfs none /usr/local/etc; mkdir /usr/local/etc/sub
        mount -t tmpfs none /usr/local/etc/sub; ln -s {tmp_path}/apt /usr/local/etc/apt"""
    program = """
with open_sandbox(spec, "namespace") as sandbox:
    print(run(sandbox, "cat /usr/local/etc/apt/auth.conf.d/token").exit_code)
"""
    assert printed_after(preparation, program, tmp_path) == "1\n"
    assert token.read_text() == "mine"


def test_with_no_backend_at_all_both_reasons_are_given(tmp_path):
    preparation = f"""
        echo 0 >/proc/sys/user/max_user_namespaces; export DOCKER_HOST=unix://{tmp_path}/none"""
    program = """
from replay.execute.sandbox.protocol import SandboxUnavailable
try:
    open_sandbox(spec).__enter__()
except SandboxUnavailable as error:
    print(error)
"""
    first, second, *_ = printed_after(preparation, program, tmp_path).splitlines()
    assert "user namespaces" in first
    assert "apparmor_restrict_unprivileged_userns" in first
    assert "Docker" in second


def test_a_step_that_fills_a_small_disk_is_stopped_and_the_next_makes_room(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    program = """
with open_sandbox(spec, "namespace") as sandbox:
    sandbox.baseline()
    print(run(sandbox, "head -c 40M /dev/zero >big; sleep 30").limit, *sandbox.end_step().delta)
    print(*step(sandbox, "rm big; echo >small"))
"""
    preparation = f"mount -t tmpfs -o size=16m none {disk}; export TMPDIR={disk}"
    assert printed_after(preparation, program, tmp_path).split() == ["disk", "big", "big", "small"]


def test_without_fuse_the_random_device_is_the_machines(tmp_path):
    program = """
with open_sandbox(spec, "namespace") as sandbox:
    print(sandbox.abilities.fixes_randomness, output(sandbox, "head -c 9 /dev/urandom | wc -c"))
"""
    preparation = "! test -e /dev/fuse || mount --bind /dev/null /dev/fuse"
    assert printed_after(preparation, program, tmp_path).split() == ["False", "9"]
