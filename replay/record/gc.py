"""Prunes the store."""

import filecmp
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from replay.common import home
from replay.record.locking import RunInUse, address_of, identity_of, sole_recorder
from replay.run.file import is_run_file, load
from replay.run.file.reader import read_opening
from snapshot.errors import UserError
from snapshot.pack import DIGEST_BYTES
from snapshot.store import Store

_DAY_SECONDS = 86400
_DAYS_MISSING = 30
_FILES_SEARCHED = 20_000


class Collected(NamedTuple):
    freed_bytes: int
    store_bytes: int
    kept_runs: int
    deleted_runs: int


def collect(older_than_days: float | None = None, *, dry_run: bool = False) -> Collected:
    """Delete the content that no run needs, and first the data folder's old runs if asked."""
    old = [] if older_than_days is None else _delete_old_runs(older_than_days, dry_run)
    kept: list[Path] = []

    def needed() -> set[bytes]:
        kept.extend(living_runs(old, dry_run))
        digests = {digest for path in kept for digest in needs_of(path)}
        # A run that was replaced meanwhile has moved to the data folder.
        since = {path.resolve() for path in home.known_runs()} - {*map(Path.resolve, kept), *old}
        return digests.union(*map(needs_of, since))

    with Store(home.store_folder()) as store:
        freed = store.collect(needed, dry_run=dry_run)
        return Collected(freed, store.size() - freed * dry_run, len(kept), len(old))


def living_runs(deleted: Collection[Path], dry_run: bool) -> list[Path]:
    """The runs at their known places, and what stands for those that have been moved."""
    runs = [path for path in home.known_runs() if path.resolve() not in deleted]
    in_place = {
        (home.place_id(path), str(at[1])) for path in runs if (at := identity_of(str(path)))
    }
    inodes = {inode for _, inode in in_place}
    # In a dry run, those that are to be deleted are still there.
    going = {str(at[1]) for path in deleted if (at := identity_of(str(path)))}
    places = {home.place_id(path): path for path in home.known_places()}
    all_held = list(home.held_folder().glob("*-*"))
    links = Counter(held.stem.partition("-")[2] for held in all_held if held.suffix == ".run")
    by_size = cache(_files_by_size)
    for held in all_held:
        place, _, inode = held.stem.partition("-")
        if (place, inode) in in_place or (held.suffix == ".run" and inode in inodes):
            continue
        with suppress(FileNotFoundError):  # Its recorder has just let go of it.
            if held.suffix == ".run":
                is_moved = held.stat().st_nlink > links[inode] + (inode in going)
                lives_on = is_moved or _has_copy(held, places.get(place), by_size)
            else:
                lives_on = _is_awaited(held, dry_run)
            if lives_on:
                runs.append(held if held.exists() else held.with_suffix(".missing"))
            elif not dry_run:
                held.unlink()
    return runs


def _is_awaited(held: Path, dry_run: bool) -> bool:
    """For a run on another file system, of which nothing tells whether it was moved."""
    status = held.stat()
    if held.suffix == ".needs" and not dry_run:  # The wait begins when it is first missed.
        os.utime(held.replace(held.with_suffix(".missing")))
    return held.suffix == ".needs" or status.st_mtime > time.time() - _DAYS_MISSING * _DAY_SECONDS


def _has_copy(
    held: Path, place: Path | None, by_size: Callable[[Path], dict[int, list[Path]]]
) -> bool:
    """A run that was copied and then deleted has been moved, too."""
    folders = [place.parent] if place else []
    with suppress(UserError):
        folders.append(Path(read_opening(held)[0].workspace))
    size = held.stat().st_size
    for path in (path for folder in folders for path in by_size(folder).get(size, ())):
        with suppress(OSError):
            is_like = not home.holds(path) and is_run_file(path)
            if is_like and filecmp.cmp(path, held, shallow=False):
                return True
    return False


def _files_by_size(top: Path) -> dict[int, list[Path]]:
    found = defaultdict(list)
    files = (Path(folder, name) for folder, _, names in os.walk(top) for name in names)
    for path in islice(files, _FILES_SEARCHED):
        with suppress(OSError):
            found[path.lstat().st_size].append(path)
    return found


def needs_of(path: Path) -> Iterator[bytes]:
    try:
        if is_run_file(path):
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
