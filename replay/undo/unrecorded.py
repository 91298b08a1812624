"""What a run did not see, and `undo` therefore cannot promise to have put back."""

import copy
import os
from typing import NamedTuple

from classifiers.evidence import Evidence
from classifiers.facts import Segment
from classifiers.state import is_cache, is_git_internal
from replay.common import home
from replay.report.model import Report, recorded_gaps
from replay.run.model import UNFINISHED
from replay.undo.selection import UndoSelection
from replay.undo.target import UndoTarget
from snapshot import paths
from snapshot.databases import is_relation
from snapshot.diff import compare
from snapshot.entry import Delta, Entry, Transition
from snapshot.scan import scan

UNEXPLAINED = "it changed after the recording stopped; if that was the agent, name it with --path"


class Aftermath(NamedTuple):
    evidence: Evidence
    """The report's, with what happened after the recording stopped."""
    unexplained: list[str]
    """Keys that were changed or made then, by the agent or by someone else."""


def aftermath(report: Report, selection: UndoSelection, target: UndoTarget) -> Aftermath:
    """Where the recorder stopped before the agent did, the disk itself shows the last changes.

    What is gone is taken as the agent's doing, since putting it back can cost nothing.
    """
    run = report.run
    unfinished = [step.index for step in run.steps if step.note == UNFINISHED]
    is_wanted = selection.everything or {*selection.steps} & {*unfinished}
    if run.complete or not run.has_baseline or not (is_wanted or selection.paths):
        return Aftermath(report.evidence, [])
    delta = _since_the_end(report, target)
    gone = {key: both for key, both in delta.items() if _is_lost(key, both, delta)}
    others = {key: both for key, both in delta.items() if key not in gone}
    extended = copy.copy(run)
    blamed = tuple(unfinished) or (len(run.steps) + 1,)
    extended.segments = [*run.segments, Segment(blamed, gone), Segment((), others)]
    unexplained = [key for key in others if not is_cache(key)] if is_wanted else []
    return Aftermath(extended.evidence(), unexplained)


def blind_spots(report: Report, selection: UndoSelection) -> list[str]:
    run = report.run
    if not run.has_baseline:
        return ["the recording was cut off before its baseline was whole"]
    if selection.everything:
        sealed = copy.copy(run)
        sealed.complete = True  # `aftermath` has looked at what came after.
        return recorded_gaps(sealed)
    return [
        f"step {step.index} was not replayed as it ran: {step.note or step.fidelity}"
        for step in run.steps
        if step.index in selection.steps and step.fidelity in ("diverged", "skipped")
    ]


def _is_lost(key: str, both: Transition, delta: Delta) -> bool:
    """Git removes files of its own in the ordinary course of things."""
    if both.after is None and is_git_internal(key):
        return any(one.endswith(".git") and one in delta for one in paths.lineage(key))
    return both.after is None


def _since_the_end(report: Report, target: UndoTarget) -> Delta:
    history = report.evidence.history
    own = (report.run.path or home.data_folder(), home.data_folder())
    excluded = [os.path.relpath(os.path.realpath(path), target.workspace) for path in own]
    found = scan(target.workspace, None, exclude=excluded)
    last = history.tree(history.end).items()
    then = {key: entry for key, entry in last if target.may_touch(key) and not is_relation(entry)}
    now = dict(found.tree.items())
    for place in target.outside:
        now.update(scan(target.path(place), None, key=place).tree.items())

    def is_news(key: str, entry: Entry | None) -> bool:
        if entry is None:
            return not any(one in found.unreadable for one in paths.lineage(key))
        if paths.is_outside(key) and history.never_held(key):
            return False  # It may not have been watched.
        return all(_gist(entry) != _gist(version) for _, version in history.versions(key))

    return {key: both for key, both in compare(then, now).items() if is_news(key, both.after)}


def _gist(entry: Entry | None) -> object:
    return entry and (entry.type, entry.stable_hash or entry.hash, entry.mode)
