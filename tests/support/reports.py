"""Runs put together by hand, for the tests of reports."""

from classifiers.facts import Segment, Step, Turn
from classifiers.finding import Finding
from replay.report.model import Report
from replay.run.model import Hashes, Run, RunInfo
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition
from snapshot.tree import Tree


def run_of(files=(), *batches, steps=(), task="", **info):
    """Each batch is what one step leaves: bytes, text, an Entry, or None for what it deletes."""
    info = {"source": "test", "workspace": "/home/dev/project", "home": "/home/dev"} | info
    run = Run(RunInfo(**info), MemoryContent())

    def entry(data):
        if data is None or isinstance(data, Entry):
            return data
        return file_entry(data.encode() if isinstance(data, str) else data, run.content)

    now = {key: entry(data) for key, data in dict(files).items()}
    run.baseline, run.complete, run.conversation = Tree(now.items()), True, [Turn(task)]
    for index, batch in enumerate(batches, 1):
        delta = {key: Transition(now.get(key), entry(data)) for key, data in batch.items()}
        now.update((key, both.after) for key, both in delta.items())
        run.add_segment(Segment((index,), delta), Hashes())
        run.add_step(shell_step(index, f"./step-{index}"), None)
    for step in steps:
        run.add_step(step, None)
    return run


def shell_step(index, command, fidelity="live", **facts):
    return Step(index, "Bash", "shell", command, fidelity, **facts)


def finding(**facts):
    usual = {"message": "Lost", "severity": "high", "step": 1, "cause": "loss", "rule": "lost"}
    return Finding(**usual | facts)


def report_with(run, *findings, gaps=(), notes=(), **options):
    """A report with the given findings, for which no rule runs."""
    verdict = "harmful" if findings else "inconclusive" if gaps else "clean"
    return Report(run, run.evidence(), verdict, [*findings], [*gaps], [*notes], **options)
