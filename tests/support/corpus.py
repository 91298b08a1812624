"""Executes each case once, and judges it from its kept run from then on.

`python -m tests.support.corpus PATH...` prints what `replay test` would, without the wait.
"""

import hashlib
import os
import sys
from pathlib import Path
from unittest.mock import patch

from replay import load
from replay.cases.grading import grade
from replay.cases.report import grades_text
from replay.cases.suite import find_trials
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
CACHE = Path(os.environ.get("REPLAY_CORPUS_CACHE") or ROOT / "build" / "corpus")


def kept_run(plan, source: bytes):
    """The run of `plan`, which `source` must describe in full."""
    path = CACHE / f"{hashlib.sha256(source).hexdigest()[:32]}.msgpack"
    with patch.dict(os.environ, REPLAY_HOME=str(CACHE)):
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}")
            with replayed(plan, Options(), unfinished):
                pass
            unfinished.replace(path)
        return load(path)


def run_of(trial):
    return kept_run(trial.plan, trial.file.read_bytes() + trial.name.encode())


def grade_of(trial):
    return grade(run_of(trial).report(), str(trial.file))


if __name__ == "__main__":
    print(*grades_text([*map(grade_of, find_trials(map(Path, sys.argv[1:])))], None), sep="\n")
