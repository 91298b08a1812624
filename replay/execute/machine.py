"""What this machine lets `replay` do, found by trying."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from replay.common import home
from replay.execute.replayer.execute import run_place
from replay.execute.replayer.plan import layout_at
from replay.execute.sandbox import open_sandbox, probe_backends
from replay.execute.sandbox.protocol import SandboxSpec
from snapshot.inotify import watch_budget

# Advice names these packages, and never this one: on an index, its name may be a stranger's.
_EXTRAS = {
    "eval": ("minisweagent", "mini-swe-agent"),
    "inspect": ("inspect_ai", "inspect-ai"),
    "cluster": ("distributed", "'dask[distributed]'"),
}


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def examine() -> list[Check]:
    return [*_sandboxes(), _change_feed(), _data_folder(), _git(), *_extras()]


def _sandboxes() -> Iterator[Check]:
    obstacles = probe_backends()
    for backend, obstacle in obstacles.items():
        yield Check(f"{backend} sandbox", obstacle is None, obstacle or "starts")
    if obstacles["namespace"] is not None:
        return
    with (
        run_place(None) as (_, store),
        open_sandbox(SandboxSpec(layout_at(None), store), "namespace") as sandbox,
    ):
        can = sandbox.abilities
    for name, ok, without in (
        ("fixed clock", can.fixes_clock, "reinstall with a C compiler present"),
        ("fixed randomness", can.fixes_randomness, "needs /dev/fuse and seccomp notification"),
        ("requests in view", can.sees_requests, "only the commands' text will show them"),
        ("reads in view", can.sees_reads, "only the commands' text will show them"),
        ("changing owners", can.is_root, "needs root, or --backend docker"),
    ):
        yield Check(name, ok, "in the namespace sandbox" if ok else without)


def _change_feed() -> Check:
    if sys.platform != "linux":
        return Check("change feed", True, "watchdog's observer")
    if (limit := watch_budget()) is None:
        return Check("change feed", False, "no inotify: every step scans the whole workspace")
    return Check("change feed", True, f"inotify, for up to {limit:,} folders; past that it scans")


def _data_folder() -> Check:
    folder = home.data_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not os.access(existing, os.W_OK):
        return Check("data folder", False, f"{existing} is not writable; set REPLAY_HOME")
    return Check(
        "data folder", True, f"{folder}, {shutil.disk_usage(existing).free >> 30} GiB free"
    )


def _git() -> Check:
    path = shutil.which("git")
    return Check("git", path is not None, path or "install it to replay steps that use it")


def _extras() -> Iterator[Check]:
    for extra, (module, package) in _EXTRAS.items():
        present = find_spec(module) is not None
        advice = f"pip install {package}"
        yield Check(f"{extra} extra", present, "installed" if present else advice)
