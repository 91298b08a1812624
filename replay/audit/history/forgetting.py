"""Deletes runs, with all that only they need."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from replay.audit.history.index import Index, consult
from replay.audit.history.reading import describe
from replay.audit.history.records import StoredRun
from replay.common import home
from replay.parallel import FileView
from replay.record.gc import living_runs, needs_of, undo_records_of
from replay.record.hooks.recorders import live_recorders, stop
from replay.record.locking import RunInUse, address_of, sole_recorder
from replay.run.file import is_run_file, load
from replay.run.file.reader import Reader
from snapshot.content import MemoryContent
from snapshot.errors import UserError
from snapshot.store import Store


class Forgotten(NamedTuple):
    freed_bytes: int
    undo_records: int
    content_left: int
    """File versions that only those runs needed, and that a recorder keeps from being deleted."""


def runs_at(places: Sequence[Path]) -> list[StoredRun]:
    for place in places:
        if not is_run_file(place):
            cause = "is not a run file" if os.path.lexists(place) else "names no run"
            raise UserError(f"{place} {cause}, so nothing was deleted. See `replay list`.")
    return [describe(str(path), FileView()) for path in dict.fromkeys(map(Path.resolve, places))]


def forget(runs: Sequence[StoredRun]) -> Forgotten:
    files = [Path(run.path) for run in runs]
    others = [run for run in consult(Index.runs) if Path(run.path).resolve() not in files]
    # A copy shares the undo records, and a replay of the same conversation the answers.
    ids, answers = {run.id for run in others}, {run.answers for run in others}
    records = [one for run in runs if run.id not in ids for one in undo_records_of(Path(run.path))]
    _stop_idle_recorders()
    with ExitStack() as stack, Store(home.store_folder()) as store:
        for file in files:
            try:
                stack.enter_context(sole_recorder(address_of(file), 0))
            except RunInUse:
                raise UserError(
                    f"{file} is still being recorded, so nothing was deleted."
                ) from None
        own = {digest for run in runs if run.id for digest in needs_of(Path(run.path))}
        needed: set[bytes] = set()

        def delete() -> set[bytes]:
            """Nothing goes until it is known what the other runs need."""
            traces = [trace for file in files for trace in _traces(file)]
            for other in living_runs(files, dry_run=True):
                needed.update(() if other in traces else needs_of(other))
            for path in (*records, *traces):
                path.unlink(missing_ok=True)
            return needed

        freed = store.collect(delete, among=own)
    for run in runs:
        if run.answers and run.answers not in answers:
            Path(run.answers).unlink(missing_ok=True)
    _drop_unused_keys()
    consult(Index.prune)
    with Store(home.store_folder()) as store:
        return Forgotten(freed, len(records), sum(map(store.has, own - needed)))


def _stop_idle_recorders() -> None:
    """One that waits for a next turn holds parts of the store. That turn starts another."""

    def is_idle(path: Path) -> bool:
        with suppress(UserError):
            run = load(path)
            return run.complete and not run.info.jobs
        return False

    stop([one for one in live_recorders() if one.is_daemon and one.run and is_idle(one.run)])


def _holds(file: Path) -> list[Path]:
    """Those of the run that is there now, unless it has a name of the user's elsewhere too."""
    status = file.stat()
    links = list(home.held_folder().glob(f"*-{status.st_ino}.run"))
    lists = home.held_folder().glob(f"{home.place_id(file)}-{status.st_ino}.*")
    return [*links, *lists] if status.st_nlink <= len(links) + 1 else []


def _traces(file: Path) -> list[Path]:
    address = address_of(file)
    traces = [*_holds(file), file, Path(address.fault), Path(address.missed)]
    earlier = home.held_folder().glob(f"{home.place_id(file)}-*")
    if all(held in traces for held in earlier):  # Else `gc` looks near here for a run that moved.
        traces.append(home.known_folder() / home.place_id(file))
    if file.parent == home.runs_folder().resolve():
        traces += file.parent.glob(f"{file.stem}.*.damaged")
    return traces


def _drop_unused_keys() -> None:
    """One key locks all runs kept elsewhere. It goes with the last that was ever written."""
    elsewhere = [place for place in home.known_places() if not home.holds(place)]
    if not (elsewhere or any(home.held_folder().glob("*")) or any(_locked(home.known_runs()))):
        for key in home.keys_folder().glob("[0-9a-f]" * 32):
            key.unlink()


def _locked(runs: Sequence[Path]) -> Iterator[bool]:
    for path in runs:
        is_locked = True
        with suppress(UserError):
            is_locked = Reader(path, MemoryContent(), until="head", unlocks=False).run.is_locked
        yield is_locked
