"""What the guard adds to the hook before a call, through the command that is really installed.

python -m benchmarks.guard --files 1000 --files 100000
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from secrets import token_hex

from benchmarks.source_tree import generate
from tests.support.recording import HookedAgent, wait_for_recorders_to_leave

REPEATS = 9
CALLS = {
    "a command that only reads": ("Bash", {"command": "grep -c def part0/*"}),
    "an edit tool": ("Write", {"file_path": "part1/new.py", "content": "print('hello')\n"}),
    "a rehearsal": ("Bash", {"command": "echo '# more' | tee -a part0/*.py > /tmp/seen"}),
    "a rehearsal that finds harm": ("Bash", {"command": "rm part0/*"}),
}
"""The commands' own time is a few milliseconds, and counts against the guard."""


def hook_times(workspace: Path, guard: float) -> dict[str, float]:
    agent, times = HookedAgent(workspace, session=f"guard-{guard}", guard=guard), {}
    agent.send("SessionStart")
    while not os.path.exists(agent.address.run):  # The first snapshot is not the guard's cost.
        time.sleep(0.1)
    for name, (tool, arguments) in CALLS.items():
        taken = []
        for _ in range(REPEATS):
            agent.send("UserPromptSubmit", prompt="Comment the code.")
            began = time.perf_counter()
            answer = agent.send("PreToolUse", tool_name=tool, tool_input=arguments)
            taken.append(time.perf_counter() - began)
            assert bool(answer) == (bool(guard) and "harm" in name), answer
        times[name] = min(taken)  # The others include waiting for a busy core.
    agent.send("SessionEnd")
    wait_for_recorders_to_leave()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--files", type=int, action="append", default=[])
    parser.add_argument("--tree", type=Path, help="one that was generated earlier")
    arguments = parser.parse_args()
    for files in arguments.files or [1000]:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.update(HOME=f"{scratch}/home", REPLAY_HOME=f"{scratch}/data")
            os.mkdir(f"{scratch}/home")
            # As in most homes, there is a login whose reading has to be watched.
            Path(scratch, "home/.netrc").write_text(f"machine a.example password {token_hex(16)}\n")
            workspace = arguments.tree or Path(scratch, "project")
            if not arguments.tree:
                generate(workspace, files)
            plain, guarded = hook_times(workspace, 0), hook_times(workspace, 3)
        print(arguments.tree or f"{files:,} files")
        for name in CALLS:
            added = (guarded[name] - plain[name]) * 1000
            print(f"  {name:30} {plain[name] * 1000:4.0f} ms to record, {added:+5.0f} ms to guard")


if __name__ == "__main__":
    main()
