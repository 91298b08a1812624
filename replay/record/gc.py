"""Prunes the store."""

import time
from contextlib import suppress
from typing import NamedTuple

from replay.common import home
from replay.record.locking import RunInUse, address_of, sole_recorder
from replay.run.file import is_run_file, load
from snapshot.errors import UserError
from snapshot.store import Store


class Collected(NamedTuple):
    freed_bytes: int
    store_bytes: int
    kept_runs: int
    deleted_runs: int


def collect(older_than_days: float | None = None) -> Collected:
    """Delete the content that no known run needs, and first the data folder's old runs if asked."""
    deleted = 0 if older_than_days is None else _delete_old_runs(older_than_days)
    with Store(home.store_folder()) as store:
        freed = store.collect(_needed)
        return Collected(freed, store.size(), len(home.known_runs()), deleted)


def _needed() -> set[bytes]:
    digests: set[bytes] = set()
    for path in home.known_runs():
        try:
            if is_run_file(path):
                digests.update(entry.digest for _, entry in load(path).file_versions())
        except (UserError, OSError) as error:
            if path.exists():
                raise UserError(
                    f"No content was deleted, because it is not known what {path} needs: {error} "
                    "Move that file away or delete it, and try again."
                ) from error
    return digests


def _delete_old_runs(days: float) -> int:
    deleted = 0
    for path in home.runs_folder().glob("*.msgpack"):
        with suppress(RunInUse, FileNotFoundError), sole_recorder(address_of(path), 0):
            if path.stat().st_mtime < time.time() - days * 86400:
                path.unlink()
                deleted += 1
    return deleted
