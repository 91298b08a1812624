"""What `replay diff` reports on: a run, a log, or the difference between two folders or runs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from classifiers.facts import Segment, Step, Turn
from replay.audit.history.places import key_of
from replay.report.model import recorded_gaps
from replay.run.file import is_run_file, load
from replay.run.model import Hashes, Run, RunInfo
from snapshot.content import ChainedContent, Content
from snapshot.diff import compare
from snapshot.errors import UserError
from snapshot.state_hash import StateHash
from snapshot.tree import Tree


@contextmanager
def open_subject(
    source: Path, others: Sequence[str], task: str | None, name: str | None = None
) -> Iterator[tuple[Run, Sequence[str]]]:
    """The run to report, and those of `others` that are path filters."""
    second = Path(others[0]) if others else None
    if source.is_dir():
        if second is None or not second.is_dir():
            raise UserError(f"{source} is a folder. Name a second folder to compare it with.")
        from replay.execute.replayer.execute import run_place  # It loads the whole sandbox.
        from snapshot.scan import scan

        with run_place(None) as (_, store):
            scans = scan(source, store), scan(second, store)
            info = _folder_info(second)
            run = _difference(info, scans[0].tree, scans[1].tree, store, task, (source, second))
            unreadable = scans[0].unreadable | scans[1].unreadable
            run.gaps += [f"{key} could not be read: {why}" for key, why in unreadable.items()]
            yield run, others[1:]
    elif second is not None and is_run_file(second):
        yield _difference_of_runs(load(source), load(second), task), others[1:]
    elif task is not None:
        raise UserError("--task goes with two folders or two runs. A run has its own task.")
    elif is_run_file(source):
        run = load(source)
        if second and source.suffix and second.suffix == source.suffix:
            _require_known_path(run, second)
        yield run, others
    else:
        yield _run_of_log(source, name), others


def _require_known_path(run: Run, path: Path) -> None:
    """Taken as a filter, a mistyped second run would get the first one's verdict."""
    if run.history().never_held(key_of(run, str(path))):
        raise UserError(f"{path} is neither a run file to compare with nor a path in {run.path}.")


def _run_of_log(path: Path, name: str | None) -> Run:
    # Reporting a stored run should not wait for the importers to load.
    from replay.audit.inputs import named_trajectories
    from replay.cases.reading import is_case_file
    from replay.execute.rebuild.simulate import simulate_run
    from replay.execute.replayer.plan import describe_trajectory, layout_at

    if is_case_file(path):
        raise UserError(f"{path} is a case, which has no results yet. Use `replay run` or `test`.")
    trajectory, *more = named_trajectories(path, name)
    if more:
        names = ", ".join(one.name for one in (trajectory, *more[:19]))
        raise UserError(f"{path} holds several runs. Choose one with --name: {names}.")
    layout = layout_at(trajectory.workspace)
    info = describe_trajectory(trajectory, layout, origin=str(path), baseline="log-only")
    return simulate_run(trajectory, info)


def _folder_info(folder: Path) -> RunInfo:
    owner = folder.stat()
    return RunInfo(
        source="folders",
        workspace=str(folder.resolve()),
        home=os.path.normpath(Path.home()),
        uid=owner.st_uid,
        gid=owner.st_gid,
    )


def _difference_of_runs(first: Run, second: Run, task: str | None) -> Run:
    before, after = (run.history().tree(len(run.segments)) for run in (first, second))
    # What only one run touched outside the workspace is still as it was in the other.
    for run, other, tree in ((first, second, after), (second, first, before)):
        own, theirs = run.history(), other.history()
        for key in {key for segment in run.segments for key in segment.delta if key[0] == "/"}:
            if theirs.never_held(key):
                tree.set(key, own.entry(key, 0))
    info = replace(second.info, source="runs", name="", model=None, final_message="", labels={})
    content = ChainedContent(first.content, second.content)
    run = _difference(info, before, after, content, task, (first.path, second.path))
    run.notes.append(
        "this compares the ends of two runs; for what each of them did, name their folder or add "
        "--project or --since"
    )
    for compared in (first, second):
        run.gaps += [f"in {compared.path}: {gap}" for gap in recorded_gaps(compared)]
        run.complete &= compared.complete
    return run


def _difference(
    info: RunInfo,
    before: Tree,
    after: Tree,
    content: Content,
    task: str | None,
    names: tuple[Path | None, Path | None],
) -> Run:
    """A run of one step, which stands for all that lies between the two states."""
    run = Run(info, content)
    run.baseline, run.complete = before, True
    run.conversation = [Turn(task)] if task else []
    state = StateHash(before, (info.uid, info.gid))
    run.baseline_hashes = Hashes.of(state)
    delta = compare(before, after)
    state.apply(delta)
    run.add_segment(Segment((1,), delta), Hashes.of(state))
    run.add_step(Step(1, "compare", "other", f"{names[0]} -> {names[1]}", "unchecked"), None)
    return run
