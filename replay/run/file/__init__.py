"""The run file: an append-only, hash-chained stream of msgpack frames. See docs/run-file.md."""

from replay.run.file.frames import DamagedRun, is_run_file
from replay.run.file.reader import load
from replay.run.file.writer import RunWriter

__all__ = ["DamagedRun", "RunWriter", "is_run_file", "load"]
