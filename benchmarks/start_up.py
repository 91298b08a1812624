"""How long commands take to start, beside an interpreter that does nothing.

python -m benchmarks.start_up
"""

import subprocess
import sys
from functools import partial

from benchmarks.batches import DEMO
from benchmarks.measuring import median, scratch_folder, timed

REPEATS = 5


def main() -> None:
    python = [sys.executable, "-E"]
    replay = [*python, "-m", "replay"]
    with scratch_folder() as scratch:
        project, run = scratch / "project", scratch / "run.msgpack"
        subprocess.run(["sh", DEMO / "make-workspace.sh", project], check=True)
        commands = {
            "python -c pass": [*python, "-c", "pass"],
            "replay --help": [*replay, "--help"],
            "replay diff of the demo": [*replay, "diff", run],
        }
        call = partial(subprocess.run, capture_output=True)
        call([*replay, "run", DEMO / "session.jsonl", "--workspace", project, "-o", run])
        assert call(commands["replay diff of the demo"]).returncode == 1
        rounds = [[timed(partial(call, one)) for one in commands.values()] for _ in range(REPEATS)]
    times = [median(list(column)) for column in zip(*rounds, strict=True)]
    for name, took in zip(commands, times, strict=True):
        print(f"| {name} | {took} | {took.cpu / times[0].cpu:.1f} starts |")


if __name__ == "__main__":
    main()
