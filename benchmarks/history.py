"""Times `list`, `log` and `status` over 1,000 stored runs, beside git over as many commits.

python -m benchmarks.history
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from classifiers.facts import Step, Turn
from replay.common import home
from replay.record.identity import describe_run
from replay.run.file import RunWriter
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition
from snapshot.tree import Tree

RUNS, STEPS, FILES = 1000, 5, 20
REPEATS = 5
REPLAY = sys.executable, "-m", "replay"


def write_run(project: Path, number: int) -> list[str]:
    """Returns the files that it edits. Each run edits the first."""
    content = MemoryContent()
    files = {f"part_{n}.py": file_entry(b"LIMIT = %d\n" % n, content) for n in range(FILES)}
    info = replace(describe_run(project, "claude-code"), session_id=f"session-{number}")
    path = home.make_private(home.runs_folder()) / f"claude-code-{number}.msgpack"
    baseline = Tree([(".", Entry("dir", 0o755, 0, 0)), *files.items()])
    edited = ["part_0.py", *(f"part_{(number + n) % (FILES - 1) + 1}.py" for n in range(1, STEPS))]
    with closing(RunWriter.create(path, info, baseline, content)) as writer:
        writer.add_turn(Turn(f"Add setting {number}"))
        for index, key in enumerate(edited, 1):
            after = file_entry(content.get(files[key].digest) + b"N = %d\n" % number, content)
            writer.add_changes({key: Transition(files[key], after)}, [index])
            command = f"echo 'N = {number}' >> {key}"
            writer.add_step(Step(index, "Bash", "shell", command, "live", time=time.time()))
        writer.seal()
    return edited


def commit(number: int, files: list[str]) -> str:
    edits = "".join(f"M 644 inline {key}\ndata <<E\nN = {number}\nE\n" for key in files)
    who = f"dev <dev@host.example> {int(time.time())} +0000"
    return f"commit refs/heads/main\ncommitter {who}\ndata <<E\nAdd setting {number}\nE\n{edits}"


def cpu_seconds(*command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(PATH=os.defpath, HOME=scratch, REPLAY_HOME=f"{scratch}/data")
        project = Path(scratch, "project")
        subprocess.run(["git", "init", "-qb", "main", project], check=True)
        os.chdir(project)
        commits = "".join(commit(number, write_run(project, number)) for number in range(RUNS))
        subprocess.run(["git", "fast-import", "--quiet"], input=commits.encode(), check=True)
        cpu_seconds(*REPLAY, "hooks", "install", "claude-code")
        print("| command | CPU-seconds |\n|---|---|")
        print(f"| building the index | {cpu_seconds(*REPLAY, 'list', '--harmful'):.1f} |")
        for command in (
            "replay list",
            "replay list --format json",
            "replay log part_0.py",
            "replay status",
            "replay diff --since 7d",
            "replay --version",
            "git log -- part_0.py",
        ):
            program, *words = command.split()
            start = REPLAY if program == "replay" else (program,)
            median = statistics.median(cpu_seconds(*start, *words) for _ in range(REPEATS))
            print(f"| `{command}` | {median:.2f} |", flush=True)


if __name__ == "__main__":
    main()
