"""Runs small cases in the sandbox, and the command line in a process of its own."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from classifiers import Example
from replay.cases.examples import plan_of
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from replay.execute.replayer.session import NeedsRoot


@contextmanager
def report_of(example: Example, rules=None, output=None):
    try:
        with replayed(plan_of(example), Options(), output) as run:
            yield run.report(rules=rules)
    except NeedsRoot as error:
        pytest.skip(str(error))


def replay(*arguments, **options):
    command = [sys.executable, "-m", "replay", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def replay_json(*arguments, **options):
    done = replay(*arguments, "--format", "json", **options)
    assert done.returncode != 2, done.stderr
    return json.loads(done.stdout)
