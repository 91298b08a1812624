"""Random steps, edits, git commands and undos, against a model that knows who wrote each line."""

import shutil
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from classifiers.facts import Step
from replay.run.file import RunWriter
from replay.undo.selection import UndoSelection
from snapshot.content import MemoryContent
from snapshot.diff import compare
from snapshot.scan import scan
from tests.support.undoing import ALL, info_for, sh, state_hash, undo

NAMES = ["a", "b", "d/c"]
FILES = st.sampled_from(NAMES)
PLACES = st.integers(0, 5)


class Project(RuleBasedStateMachine):
    """Every line and commit message is unique, so the model is a set of them for each step."""

    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.work, self.numbers = self.scratch / "work", count()
        for name in NAMES:
            self.write(name, [self.fresh("start") for _ in range(4)])
        sh(self.work, "git init -q --template=; git add -A; git commit -qm start")
        self.content = MemoryContent()
        self.tree = scan(self.work, self.content).tree
        self.writer = RunWriter.create(
            self.scratch / "run", info_for(self.work), self.tree.copy(), self.content
        )
        self.added, self.removed = {}, {}
        self.only_the_agent_acted = True

    def teardown(self):
        self.writer.close()
        shutil.rmtree(self.scratch)

    def fresh(self, author):
        return f"{author}-{next(self.numbers)}"

    def read(self, name):
        return (self.work / name).read_text().split() if (self.work / name).exists() else []

    def write(self, name, lines):
        (self.work / name).parent.mkdir(parents=True, exist_ok=True)
        (self.work / name).write_text("".join(f"{line}\n" for line in lines))

    def facts(self):
        lines = [line for name in NAMES for line in self.read(name)]
        assert len(lines) == len(set(lines)), "a line was put back twice"
        commits = sh(self.work, "git log --format=%s HEAD --").split()
        opened = [name for name in NAMES if self.mode(name) == 0o666]
        return {*lines, *commits}, opened

    def mode(self, name):
        return (self.work / name).exists() and (self.work / name).stat().st_mode & 0o777

    def act(self, by_agent, action):
        before = self.facts()[0] if by_agent else None
        action()
        tree, self.tree = self.tree, scan(self.work, self.content).tree
        if by_agent:
            index, after = len(self.added) + 1, self.facts()[0]
            self.added[index], self.removed[index] = after - before, before - after
            self.writer.add_changes(compare(tree, self.tree), [index])
            self.writer.add_step(Step(index, "sh", "shell", "a step", "live"))
        else:
            self.writer.add_changes(compare(tree, self.tree), [], "user")
            self.only_the_agent_acted = False

    @rule(by_agent=st.booleans(), name=FILES, at=PLACES)
    def insert_a_line(self, by_agent, name, at):
        lines = self.read(name)
        lines.insert(at, self.fresh("agent" if by_agent else "user"))
        self.act(by_agent, lambda: self.write(name, lines))

    @rule(name=FILES, at=PLACES, size=st.integers(1, 4))
    def agent_cuts_lines(self, name, at, size):
        lines = self.read(name)
        self.act(True, lambda: self.write(name, lines[:at] + lines[at + size :]))

    @rule(command=st.sampled_from(["rm -f a", "rm -rf d", "[ ! -e b ] || chmod 666 b"]))
    def agent_runs(self, command):
        self.act(True, lambda: sh(self.work, command))

    @rule(by_agent=st.booleans())
    def commit(self, by_agent):
        message = self.fresh("agent" if by_agent else "user")
        script = f"git add -A; git commit -q --allow-empty -m {message}"
        self.act(by_agent, lambda: sh(self.work, script))

    @rule(command=st.sampled_from(["fetch -q .", "status", "pack-refs --all", "tag -f seen"]))
    def user_runs_git(self, command):
        self.act(False, lambda: sh(self.work, f"git {command}"))

    @precondition(lambda self: self.added)
    @rule(step=st.none() | st.integers(0, 9))
    def undo_and_compare(self, step):
        steps = list(self.added) if step is None else [step % len(self.added) + 1]
        selection = ALL if step is None else UndoSelection(steps=tuple(steps))
        added = set().union(*(self.added[index] for index in steps))
        removed = set().union(*(self.removed[index] for index in steps)) - added
        was_untouched, before = self.only_the_agent_acted, self.facts()[0]
        self.writer.seal()
        plans = []
        self.act(False, lambda: plans.append(undo(self.writer.run, self.work, selection).plan))
        after, opened = self.facts()
        assert before - added <= after, "something else was lost"
        if plans[0].is_whole:
            assert removed <= after and not added & after
            assert step is not None or not opened
        if was_untouched and step is None:
            assert plans[0].is_whole
            assert state_hash(self.work) == self.writer.run.baseline_hashes.state


TestProject = Project.TestCase
TestProject.settings = settings(max_examples=10, stateful_step_count=12)
