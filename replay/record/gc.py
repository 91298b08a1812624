"""Prunes the store."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from classifiers.state import is_cache
from replay.common import home
from replay.record.locking import RunInUse, address_of, identity_of, sole_recorder
from replay.run.file import is_run_file, load
from replay.run.file.reader import Reader, read_opening
from snapshot.content import MemoryContent
from snapshot.errors import UserError
from snapshot.pack import DIGEST_BYTES
from snapshot.store import Store

DAYS_MISSING = 30
_DAY_SECONDS = 86400
_FILES_SEARCHED = 20_000


class Collected(NamedTuple):
    freed_bytes: int
    store_bytes: int
    kept_runs: int
    deleted_runs: int
    missing_runs: int
    """Those of the kept that are gone from their places, and may have been copied."""


def collect(older_than_days: float | None = None, *, dry_run: bool = False) -> Collected:
    """Delete the content that no run needs, and first the data folder's old runs if asked."""
    old = [] if older_than_days is None else _delete_old_runs(older_than_days, dry_run)
    days_missing = DAYS_MISSING if older_than_days is None else min(older_than_days, DAYS_MISSING)
    kept: list[Path] = []

    def needed() -> set[bytes]:
        kept.extend(living_runs(old, dry_run, days_missing))
        digests = {digest for path in kept for digest in needs_of(path)}
        # A run that was replaced meanwhile has moved to the data folder.
        since = {path.resolve() for path in home.known_runs()} - {*map(Path.resolve, kept), *old}
        return digests.union(*map(needs_of, since))

    with Store(home.store_folder()) as store:
        freed = store.collect(needed, dry_run=dry_run)
        missing = sum(map(_is_missing, kept))
        return Collected(freed, store.size() - freed * dry_run, len(kept), len(old), missing)


def _is_missing(path: Path) -> bool:
    return path.parent == home.held_folder() and path.stat().st_nlink == 1


def living_runs(
    deleted: Collection[Path], dry_run: bool, days_missing: float = DAYS_MISSING
) -> list[Path]:
    """The runs at their known places, and what stands for those that may have been moved."""
    _open_runs_near_empty_places()
    runs = [path for path in home.known_runs() if path.resolve() not in deleted]
    in_place = {
        (home.place_id(path), str(at[1])) for path in runs if (at := identity_of(str(path)))
    }
    inodes = {inode for _, inode in in_place}
    # In a dry run, those that are to be deleted are still there.
    going = {str(at[1]) for path in deleted if (at := identity_of(str(path)))}
    given_up = set(map(home.place_id, deleted))
    all_held = list(home.held_folder().glob("*-*"))
    links = Counter(held.stem.partition("-")[2] for held in all_held if held.suffix == ".run")
    for held in all_held:
        place, _, inode = held.stem.partition("-")
        if (place, inode) in in_place or (held.suffix == ".run" and inode in inodes):
            continue
        with suppress(FileNotFoundError):  # Its recorder has just let go of it.
            if held.suffix == ".run" and held.stat().st_nlink > links[inode] + (inode in going):
                runs.append(held)
            elif place not in given_up and _is_awaited(held, days_missing):
                runs.append(held if dry_run else _marked_missing(held))
            elif not dry_run:
                held.unlink()
    return runs


def _open_runs_near_empty_places() -> None:
    """A run that was copied and then deleted has been moved, too. Opening it makes it known."""
    suffixes: dict[Path, set[str]] = defaultdict(set)
    places = {home.place_id(one): one for one in home.known_places()}
    for place in (one for one in places.values() if not one.exists()):
        suffixes[place.parent].add(place.suffix)
    for held in home.held_folder().glob("*.run"):
        with suppress(UserError, FileNotFoundError):
            if _is_missing(held):  # It is missed for the first time, so every name is tried.
                suffixes[Path(read_opening(held)[0].workspace)].add("")
                if last_seen := places.get(held.stem.partition("-")[0]):
                    suffixes[last_seen.parent].add("")
    known = set(home.known_runs())
    for top, wanted in suffixes.items():
        files = ((folder, name) for folder, _, names in os.walk(top) for name in names)
        for folder, name in islice(files, _FILES_SEARCHED):
            if any(suffix in name for suffix in wanted):
                with suppress(UserError, OSError):
                    if (path := Path(folder, name)) not in known and is_run_file(path):
                        load(path)


def _is_awaited(held: Path, days: float) -> bool:
    """Nothing tells a run that was deleted from one that was copied far away first."""
    if held.suffix == ".missing":
        return held.stat().st_mtime > time.time() - days * _DAY_SECONDS
    return days > 0 and (held.suffix == ".needs" or bool(_lost_content(held)))


def _marked_missing(held: Path) -> Path:
    """The wait begins when the run is first missed. Only digests stay, and not the run itself."""
    missing = held.with_suffix(".missing")
    if held != missing:
        is_run = held.suffix == ".run"
        missing.write_bytes(b"".join(_lost_content(held)) if is_run else held.read_bytes())
        held.unlink()
    return missing


def _lost_content(path: Path) -> set[bytes]:
    """What the run deleted or overwrote and a copy of its file would lack."""
    with suppress(UserError):
        reader = Reader(path, MemoryContent())
        return {
            before.digest
            for segment in reader.run.segments
            for key, (before, _) in segment.delta.items()
            if before and before.size and before.digest and not is_cache(key)
            if not reader.embedded.has(before.digest)
        }
    return set()


def needs_of(path: Path) -> Iterator[bytes]:
    try:
        if is_run_file(path) and _is_missing(path):
            yield from _lost_content(path)
        elif is_run_file(path):
            yield from (entry.digest for _, entry in load(path).file_versions())
        elif path.parent == home.held_folder():
            data = path.read_bytes()
            yield from (data[at : at + DIGEST_BYTES] for at in range(0, len(data), DIGEST_BYTES))
    except (UserError, OSError) as error:
        if path.exists():
            raise UserError(
                f"No content was deleted, because it is not known what {path} needs: {error} "
                "Repair or delete that file, and try again."
            ) from error


def _delete_old_runs(days: float, dry_run: bool) -> list[Path]:
    deleted = []
    for path in home.runs_folder().glob("*.msgpack"):
        with suppress(RunInUse, FileNotFoundError), sole_recorder(address_of(path), 0):
            if path.stat().st_mtime < time.time() - days * _DAY_SECONDS:
                deleted.append(path.resolve())
                for file in () if dry_run else (*undo_records_of(path), path):
                    file.unlink()
    for record in () if dry_run else list(home.undo_folder().glob("*.msgpack")):
        if record.stat().st_mtime < time.time() - days * _DAY_SECONDS:
            record.unlink()
    return deleted


def undo_records_of(path: Path) -> list[Path]:
    """Those of undoing that run, and of undoing those in turn."""
    records = list(home.undo_folder().glob("*.msgpack"))
    own: list[Path] = []
    with suppress(UserError):
        own += home.undo_records(load(path).id) if records else ()
    for record in (one for one in records if one.name.count("-") == 1):  # Named without a run's id.
        with suppress(UserError):
            own += [record] if read_opening(record)[1] == f"Undo {path}" else []
    return [*own, *(later for record in own for later in undo_records_of(record))]
