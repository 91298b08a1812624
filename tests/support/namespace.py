"""Shared by the tests of what only the namespace backend does."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

ONLY_NAMESPACE = pytest.mark.parametrize("backend", ["namespace"], indirect=True)
CHECKOUT = Path(__file__).resolve().parents[2]

_OPENING = """
import sys
from pathlib import Path
from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.protocol import SandboxSpec
from snapshot.store import Store
from tests.support.sandbox import *
spec = SandboxSpec(LAYOUT, Store(Path(sys.argv[1])))
"""


def start_caller(program, store, *, wrapper=(), **options):
    """Another Python process, in which `spec` is ready for `open_sandbox`."""
    argv = [*wrapper, sys.executable, "-c", _OPENING + program, store]
    return subprocess.Popen(argv, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True, **options)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
