"""Checks that a run is whole: its chain, its hashes and the content that it names."""

from dataclasses import dataclass, field
from pathlib import Path

from replay.common import home
from replay.run.file import DamagedRun
from replay.run.file.reader import Reader
from replay.run.model import Hashes, Run
from snapshot.errors import UserError
from snapshot.state_hash import StateHash
from snapshot.store import Store


@dataclass
class Integrity:
    problems: list[str] = field(default_factory=list)
    head: str | None = None
    sealed: bool = False
    steps: int = 0
    files_checked: int = 0
    files_elsewhere: int = 0
    """In neither the run nor this machine's store, as for a run that came from another one."""


def verify(path: Path, expected_head: str | None = None) -> Integrity:
    with Store(home.store_folder()) as store:
        try:
            reader = Reader(path, store)
        except DamagedRun as damage:
            return Integrity([damage.cause])
        run = reader.run
        found = Integrity([], run.head.hex(), run.complete, len(run.steps))
        if not run.complete:
            found.problems.append("it has no closing seal: it was cut off, or is still going on")
        if expected_head is not None and expected_head.strip().lower() != found.head:
            found.problems.append(
                "its head is not the one given: it was rewritten, cut or added to"
            )
        try:
            _check_content(reader, store, found)
            if run.has_baseline and _recomputed_hashes(run) != (run.baseline_hashes, run.hashes):
                found.problems.append("its state hashes are not those of its entries")
        except UserError as error:
            found.problems.append(str(error))
    return found


def _check_content(reader: Reader, store: Store, found: Integrity) -> None:
    named = {
        entry.digest: key
        for key, entry in reader.run.file_versions()
        if entry.digest and entry.size
    }
    for digest, key in named.items():
        embedded = reader.embedded.has(digest)
        if not embedded and not store.has(digest):
            found.files_elsewhere += 1
        elif (reader.embedded if embedded else store).get(digest) is None:
            found.problems.append(f"{key} is damaged in the {'run' if embedded else 'store'}")
        else:
            found.files_checked += 1


def _recomputed_hashes(run: Run) -> tuple[Hashes, Hashes]:
    state = StateHash(run.baseline, (run.info.uid, run.info.gid))
    at_start = Hashes.of(state)
    for segment in run.segments:
        state.apply(segment.delta)
    return at_start, Hashes.of(state)
