"""Keeps a replay without the content that its project's policy excludes."""

from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from classifiers.policy import POLICY_FILE
from replay.execute.replayer.plan import Plan
from replay.run.exclusion import Excluder, patterns_in
from replay.run.file import RunWriter
from replay.run.model import Run
from snapshot import paths
from snapshot.entry import Entry, Transition
from snapshot.git import Repository
from snapshot.store import Store
from snapshot.tree import Tree


def excluded_patterns(plan: Plan) -> tuple[str, ...]:
    """By the policy in the start state, and by the one in the project today."""
    start, policies = plan.start, []
    if folder := start.folders.get(plan.info.workspace):
        with suppress(OSError):
            policies += [file.read_bytes() for file in folder.glob(POLICY_FILE) if file.is_file()]
    if (both := start.overlay.get(POLICY_FILE)) and both.after:
        policies.append(start.content.get(both.after.digest) or b"")
    return tuple(pattern for policy in policies for pattern in patterns_in(policy).patterns)


def write_without(patterns: tuple[str, ...], run: Run, path: Path, store: Store) -> Run:
    info, history = replace(run.info, excluded=patterns), run.history()
    excluder = Excluder(patterns, info, store)
    for moment in range(history.end + 1):
        if not moment or ".git/index" in run.segments[moment - 1].delta:
            repository = Repository(history.at(moment), paths.ROOT, info.layout)
            for name, blob_id in repository.index.items():
                excluder.note_staged(repository.key(name), blob_id)
    digests: dict[bytes, bytes] = {}
    # The excluded files go first, so that their copies are known for what they are.
    for key, entry in sorted(run.file_versions(), key=lambda both: not excluder.covers(both[0])):
        if entry.digest not in digests and (data := run.content.get(entry.digest)):
            digests[entry.digest] = excluder.put(key, data)
    store.flush()

    def kept(entry: Entry) -> Entry:
        return entry._replace(digest=digests.get(entry.digest, entry.digest))

    baseline = Tree((key, kept(entry)) for key, entry in run.baseline.items())
    steps = {step.index: step for step in run.steps}
    with closing(RunWriter.create(path, info, baseline, store)) as writer:
        for turn in run.conversation:
            writer.add_turn(turn)
        for segment in run.segments:
            delta = {
                key: Transition(before and kept(before), after and kept(after))
                for key, (before, after) in segment.delta.items()
            }
            writer.add_changes(delta, segment.steps, segment.by)
            for step in (steps.pop(index) for index in segment.steps if index in steps):
                call = run.calls.get(step.index)
                writer.add_step(*(excluder.scrubbed(step, call) if call else (step, None)))
        for gap in run.gaps:
            writer.add_gap(gap)
        for note in run.notes:
            writer.add_note(note)
        writer.seal()
    return writer.run
