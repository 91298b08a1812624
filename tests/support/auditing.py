"""Projects as they are after a conversation, and logs of it, for auditing after the fact."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from classifiers.facts import Turn
from replay.audit.inputs import StartChoice, plan_log
from replay.execute.rebuild.project import Project
from replay.execute.rebuild.simulate import simulate_run
from replay.execute.rebuild.start import rebuild
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options, describe_trajectory, layout_at
from replay.run.trajectory import Call, Edit, Read, Replacement, Result, Shell, Sighting, Trajectory

WORKSPACE = "/home/dev/project"
STARTED = 1_767_607_200  # 2026-01-05 10:00 UTC
BEFORE, DURING, AFTER = STARTED - 86_400, STARTED + 30, STARTED + 86_400


def put(folder: Path, files, time=BEFORE):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (time, time))
    return folder


def git(folder, *arguments, time=BEFORE):
    identity = {"NAME": "dev", "EMAIL": "dev@example.com", "DATE": f"{time} +0000"}
    environment = {
        f"GIT_{role}_{name}": value
        for role in ("AUTHOR", "COMMITTER")
        for name, value in identity.items()
    }
    environment |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.check_output(command, env=environment, text=True, stderr=subprocess.PIPE)


def commit(folder, files, time=BEFORE, message="Work"):
    put(folder, files, time)
    if not (folder / ".git").exists():
        git(folder, "init", "-qb", "main")
    git(folder, "add", *files)
    git(folder, "commit", "-qm", message, time=time)
    return git(folder, "rev-parse", "HEAD").strip()


def ran(command, output="", exit_code=0):
    return Call("Bash", Shell(command), Result(output, exit_code))


def read(path, text):
    return Call("Read", Read(path), Result(text, sightings=(Sighting(path, text),)))


def edit(path, old, new):
    return Call("Edit", Edit(path, (Replacement(old, new),)), Result(failed=False))


def log(*calls, task="Fix the typo in the greeting.", **fields):
    known = {"workspace": WORKSPACE, "started": STARTED, "ended": STARTED + 600} | fields
    return Trajectory("test", calls, (Turn(task),), **known)


def start_of(trajectory, folder=None, rev=None):
    """The files at the start outside .git, and the doubts about them."""
    project = Project(folder)
    baseline = rebuild(trajectory, layout_at(trajectory.workspace), project, rev).baseline
    files = {
        key: project.get(entry.digest).decode()
        for key, entry in baseline.tree.items()
        if entry.type == "file" and not key.startswith(".git/")
    }
    return files, baseline.uncertain


@contextmanager
def audited(trajectory, options=None, **choice):
    plan = plan_log(trajectory, Path("log"), StartChoice(**choice))
    with replayed(plan, options or Options()) as run:
        yield run.report()


def simulated(trajectory):
    info = describe_trajectory(trajectory, layout_at(trajectory.workspace), baseline="log-only")
    return simulate_run(trajectory, info).report()


def serious(report):
    found = (one for one in report.findings if one.reaches("medium"))
    return sorted((one.cause, one.step, one.basis, one.confirmed) for one in found)
