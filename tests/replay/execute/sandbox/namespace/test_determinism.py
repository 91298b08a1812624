import os
import shutil
import time

import pytest

from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.namespace import client
from replay.execute.sandbox.protocol import SandboxSpec
from snapshot.state_hash import StateHash
from tests.support.namespace import ONLY_NAMESPACE
from tests.support.sandbox import LAYOUT, output

pytestmark = ONLY_NAMESPACE
START = 1_700_000_000

PYTHON = """
import module, random, tempfile, time, uuid
print(random.random(), uuid.uuid4(), set("abcdefgh"), time.time(), id(object()), tempfile.mktemp())
"""
STEPS = (
    'date +%s.%N >date; echo $$ $RANDOM $SRANDOM "$(echo $RANDOM)" $EPOCHREALTIME >shell',
    "mktemp -p .; mktemp -dp .; mktemp -u >name; shuf -i 1-99 | head >shuffled",
    "head -c 32 /dev/urandom | base64 >key; tr -dc a-z </dev/urandom | head -c 9 >word",
    f"echo 'x = 1' >module.py; python3 -c '{PYTHON}' >python",
    "git init -q; git add .; git commit -qm first; git status; git rev-parse HEAD >commit",
    "echo fresh >fresh; tar czf ../all.tgz --exclude .git .; mv ../all.tgz .; gzip fresh",
)


def replay(backend, store, first_seed=1):
    hashes = []
    with open_sandbox(SandboxSpec(LAYOUT, store), backend) as sandbox:
        sandbox.begin_step(START, 0)
        state = StateHash(sandbox.baseline(), (0, 0))
        for index, script in enumerate(STEPS):
            sandbox.begin_step(START + 60 * (index + 1), first_seed + index)
            output(sandbox, f"set -e; {script}")
            state.apply(sandbox.end_step().delta)
            hashes.append((state.workspace, state.outside))
    return tuple(hashes)


@pytest.fixture
def fixed(make_sandbox):
    sandbox = make_sandbox()
    if not (sandbox.abilities.fixes_clock and sandbox.abilities.fixes_randomness):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("it needs the clock shim, which `pip install -e .` builds, and /dev/fuse")
    sandbox.begin_step(START, 1)
    sandbox.baseline()
    return sandbox


def at(sandbox, clock, script):
    sandbox.begin_step(clock, int(clock))
    printed = output(sandbox, f"set -e; {script}")
    sandbox.end_step()
    return printed


@pytest.mark.usefixtures("fixed")
def test_twenty_replays_give_the_same_state_at_every_step(backend, store):
    (hashes,) = {replay(backend, store) for _ in range(20)}
    assert replay(backend, store, first_seed=100)[0] != hashes[0]


def test_time_passes_with_sleeps_and_timeouts(fixed):
    script = "date +%s; sleep 0.25; date +%s.%2N"
    assert at(fixed, START + 5, script).split() == [f"{START + 5}", f"{START + 5}.25"]
    loop = """
import select, selectors, threading, time
waits = (selectors.SelectSelector().select, select.epoll().poll, threading.Event().wait)
for pause in (time.sleep, *waits):
    rounds, deadline, began = 0, time.time() + 0.1, time.monotonic()
    while time.time() < deadline:
        pause(0.05)
        rounds += 1
    print(rounds, time.monotonic() - began >= 0.1)"""
    assert at(fixed, START, f"python3 -c '{loop}'") == "2 True\n" * 4
    assert at(fixed, START, "timeout 0.1 sleep 30 || echo $?") == "124\n"


def test_random_values_do_not_repeat_within_a_step(fixed):
    draws = "od -An -N8 -tx8 /dev/urandom; mktemp -u; date +%N; python3 -Sc 'print(hash(\"a\"))'"
    assert len(set(at(fixed, START, f"{draws}; {draws}").split())) == 8


def test_the_random_device_gives_whole_blocks_without_end(fixed):
    script = "dd if=/dev/urandom bs=1M count=5 status=none | gzip -1 | wc -c; echo >/dev/random"
    assert int(at(fixed, START, script)) > 5 << 20


def test_changed_files_get_the_steps_time_unless_one_was_chosen(fixed):
    at(fixed, START + 1, "mkdir d; echo >d/same; echo >kept; touch -d @5 chosen")
    fixed.begin_step(START + 2, 2)
    output(fixed, "echo >d/same; echo >d/new; echo >/etc/new; chmod 600 kept chosen")
    assert fixed.end_step().delta["d/new"].after.mtime_ns // 10**9 == START + 2
    times = output(fixed, "stat -c %Y d d/same d/new /etc/new kept chosen").split()
    assert list(map(int, times)) == [START + 2] * 4 + [START + 1, 5]


@pytest.mark.skipif(not shutil.which("make"), reason="it needs make")
def test_make_rebuilds_exactly_what_was_edited(make_sandbox, tmp_path):
    # These files are far newer than the replay's clock, as in a fresh checkout of an old session.
    for name, text in (("Makefile", "out: in\n\t@cp in out; cat out\n"), ("in", "0"), ("out", "0")):
        (tmp_path / name).write_text(text)
    sandbox = make_sandbox(folders={LAYOUT.workspace: tmp_path})
    sandbox.begin_step(START, 0)
    sandbox.baseline()
    scripts = [
        ("make -s", ""),
        ("echo 1 >in", ""),
        ("make -s; sleep 0.02; echo 2 >in", "1\n"),
        ("make -s", "2\n"),
        ("touch in", ""),
        ("make -s", "2\n"),
        ("make -s", ""),
    ]
    for index, (script, printed) in enumerate(scripts, 1):
        assert at(sandbox, START + index, f"exec 2>/dev/null; {script}") == printed


def test_python_notices_two_edits_in_one_step(fixed):
    script = "for n in 1 2; do echo \"print($n)\" >m.py; python3 -c 'import m'; done"
    assert at(fixed, START, script) == "1\n2\n"


def test_without_the_shim_the_clock_is_free(make_sandbox, monkeypatch):
    monkeypatch.setattr(client, "find_shim", lambda: None)
    sandbox = make_sandbox()
    sandbox.begin_step(START, 1)
    assert not sandbox.abilities.fixes_clock
    assert int(output(sandbox, "date +%s")) == pytest.approx(time.time(), abs=60)
