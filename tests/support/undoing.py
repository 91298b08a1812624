"""Records a test's own shell commands as a run, and undoes them in process."""

import os
import subprocess
from contextlib import closing

from classifiers.facts import Step, Turn
from replay import load
from replay.run.file import RunWriter
from replay.run.folder_id import folder_id
from replay.run.model import RunInfo
from replay.undo.selection import UndoSelection
from replay.undo.session import Undo
from snapshot.content import MemoryContent
from snapshot.diff import compare
from snapshot.scan import scan
from snapshot.state_hash import StateHash

ALL = UndoSelection(everything=True)
GIT = "git -c user.name=dev -c user.email=dev@host.example"


def sh(folder, script):
    """Only the tests' own commands, in a folder that the test made."""
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["sh", "-ec", script.replace("git ", GIT + " ")]
    done = subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return done.stdout.decode()


def info_for(folder, **fields):
    owner = {"uid": os.getuid(), "gid": os.getgid(), "folder_id": folder_id(folder)}
    return RunInfo(source="test", workspace=str(folder), home="/home/dev", **owner | fields)


def record(folder, setup, *actions, **fields):
    """An action that starts with "user:" is a change between steps."""
    folder.mkdir(exist_ok=True)
    sh(folder, setup)
    content, path = MemoryContent(), folder.with_suffix(".run")
    state = scan(folder, content).tree
    with closing(
        RunWriter.create(path, info_for(folder, **fields), state.copy(), content)
    ) as writer:
        writer.add_turn(Turn("Fix the typo in the title."))
        for action in actions:
            by_user = action.startswith("user:")
            index = len(writer.run.steps) + 1
            sh(folder, action.removeprefix("user:"))
            before, state = state, scan(folder, content).tree
            blame = ([], "user") if by_user else ([index], "agent")
            writer.add_changes(compare(before, state), *blame)
            if not by_user:
                writer.add_step(Step(index, "sh", "shell", action, "live"))
        writer.seal()
    return load(path)


def undo(run, folder, selection=ALL, outside=(), partial=False, rules=()):
    undoing = Undo(run.report(rules=rules), selection, folder, outside, partial, MemoryContent())
    undoing.carry_out()
    return undoing


def left(undoing):
    return {item.path: item.note or item.quality for item in undoing.plan.left}


def state_hash(folder):
    return StateHash(scan(folder, None).tree, (os.getuid(), os.getgid())).workspace


def finding(run, cause):
    report = run.report()
    return UndoSelection(
        findings=[report.number(each) for each in report.findings if each.cause == cause]
    )
