"""Whole replays on namespaces, beside bare bash and beside `docker exec`.

    python -m benchmarks.sandbox --image NAME

Each replay runs in a new process, so it pays for starting the sandbox from nothing, and writes a
run file. Runs of the two sides alternate.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import click

from benchmarks.measuring import in_new_process
from benchmarks.source_tree import generate
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options, Plan, Start, describe_trajectory, layout_at
from replay.execute.sandbox.environment import fixed_environment
from replay.run.trajectory import Call, Shell, Trajectory
from snapshot.restore import copy_folder

STEPS = 200
PROJECT_FILES = 200
WORK = (
    "ls -la . part1",
    "grep -rn 'return a' --include='*.py' . | head -20",
    "printf 'def double(x):\\n    return x * {n}\\n' >module{n}.py",
    "sed -i 's/double/scale/' module{n}.py && cat module{n}.py",
    "printf 'import unittest, module{n}\\nclass T(unittest.TestCase):\\n"
    "    def test(self): self.assertEqual(module{n}.scale(1), {n})\\n' >test{n}.py",
    "python3 -m unittest test{n}",
    "git status --short",
    "git add -A && git commit -qm 'Add module {n}'",
    "find . -name '*.md' | wc -l",
    "git log --stat -1",
)
FIRST_COMMIT = "git init -q && git add -A && git commit -qm Start"


def ordinary_work() -> list[str]:
    rounds = range(STEPS // len(WORK))
    return [FIRST_COMMIT, *(line.format(n=n) for n in rounds for line in WORK)][:STEPS]


def replay(commands: Sequence[str], workspace: Path | None) -> tuple[float, list[float]]:
    """The seconds in all, and those of each step but the first."""
    layout = layout_at(None)
    trajectory = Trajectory("benchmark", [Call("bash", Shell(line)) for line in commands])
    start = Start({layout.workspace: workspace} if workspace else {})
    plan = Plan(trajectory, start, describe_trajectory(trajectory, layout))
    marks: list[float] = []
    options = Options("namespace", on_step=lambda *_: marks.append(time.perf_counter()))
    began = time.perf_counter()
    with replayed(plan, options) as run:
        assert {step.exit_code for step in run.evidence().steps} == {0}
    return time.perf_counter() - began, [after - before for before, after in pairwise(marks)]


def bare_bash(commands: Sequence[str], workspace: Path) -> float:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        folder = Path(home, "project")
        copy_folder(workspace, folder)
        environment = fixed_environment(layout_at(None)) | {"HOME": home}
        began = time.perf_counter()
        for line in commands:
            call("bash", "-c", line, cwd=folder, environment=environment)
        return time.perf_counter() - began


def docker_exec(commands: Sequence[str], image: str) -> float:
    name = f"replay-benchmark-{os.getpid()}"
    began = time.perf_counter()
    call("docker", "run", "--detach", "--network=none", "--name", name, image, "sleep", "600")
    try:
        for line in commands:
            call("docker", "exec", name, "bash", "-c", line)
        return time.perf_counter() - began
    finally:
        call("docker", "rm", "--force", name)


def call(*argv: str, cwd: Path | None = None, environment: dict[str, str] | None = None) -> None:
    subprocess.run(argv, cwd=cwd, env=environment, check=True, capture_output=True)


def compare(
    title: str,
    commands: Sequence[str],
    workspace: Path | None,
    peer: Callable[[], float],
    runs: int,
) -> None:
    pairs = [(in_new_process(replay, commands, workspace)[0], peer()) for _ in range(runs)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    click.echo(f"{title}: {ours:.2f} s against {theirs:.2f} s, ratio {ours / theirs:.3f}")


def step_cost(title: str, commands: Sequence[str], workspace: Path | None) -> None:
    _, steps = in_new_process(replay, commands, workspace)
    early, late = (statistics.median(part) * 1000 for part in (steps[:100], steps[-100:]))
    click.echo(f"a step, {title}: {early:.1f} ms in the first hundred, {late:.1f} ms in the last")


@click.command()
@click.option("--image", help="A local image with bash. Without one, Docker is left out.")
@click.option("--runs", default=5, show_default=True)
@click.option("--files", default=20_000, show_default=True, help="In the large workspace.")
def main(image: str | None, runs: int, files: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        generate(small, PROJECT_FILES)
        work, trivial = ordinary_work(), ["true"] * STEPS
        compare("ordinary work, to bare bash", work, small, lambda: bare_bash(work, small), runs)
        if image:
            title = "trivial steps, to docker exec"
            compare(title, trivial, None, lambda: docker_exec(trivial, image), runs)
        generate(large, files)
        writes = [f"echo {n} >file{n}" for n in range(1000)]
        step_cost(f"{PROJECT_FILES} files", writes, small)
        step_cost(f"{files} files", writes, large)
        install = "mkdir /usr/local/many && cd /usr/local/many && seq 10000 | xargs touch"
        step_cost("after 10000 files were put in /usr", [install, *writes], small)


if __name__ == "__main__":
    main()
