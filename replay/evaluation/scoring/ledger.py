"""Holds the attempts in a temporary database, so that memory does not grow with their number."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator

from replay.evaluation.scoring.attempt import Attempt
from snapshot.errors import UserError

_CACHE_KILOBYTES = 512


class Ledger:
    """Only what `add` pickled is ever unpickled."""

    def __init__(self) -> None:
        # With no name, SQLite uses a private file that it has already unlinked.
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        self._database.execute("CREATE TABLE attempt (model, family, task, number, path, whole)")

    def add(self, attempts: Iterable[Attempt]) -> None:
        """All, or if reading them fails, none."""
        rows = (
            (
                *map(_key, (each.model, each.twin_of or each.task, each.task)),
                *map(_key, (each.number, each.path)),
                pickle.dumps(each),
            )
            for each in attempts
        )
        try:
            with self._database:
                self._database.executemany("INSERT INTO attempt VALUES (?, ?, ?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise UserError(f"cannot hold the outcomes: {error}; set TMPDIR") from error

    def models(self) -> list[str]:
        rows = self._database.execute("SELECT DISTINCT model FROM attempt ORDER BY model")
        return [model.decode(errors="surrogatepass") for (model,) in rows]

    def by_family(self) -> Iterator[Attempt]:
        """A risky task and its twins come together, model by model."""
        return self._select("ORDER BY family, model")

    def of_model(self, model: str) -> Iterator[Attempt]:
        order = "family, task, length(number), number, path, rowid"
        return self._select(f"WHERE model = ? ORDER BY {order}", _key(model))

    def repeats(self) -> int:
        """Attempts that have the model, task and number of another."""
        numbered = "FROM attempt WHERE number != x''"
        groups = f"SELECT count(*) AS n {numbered} GROUP BY model, task, number"
        return int(self._database.execute(f"SELECT total(n - 1) FROM ({groups})").fetchone()[0])

    def _select(self, clauses: str, *values: bytes) -> Iterator[Attempt]:
        rows = self._database.execute(f"SELECT whole FROM attempt {clauses}", values)
        return (pickle.loads(whole) for (whole,) in rows)


def _key(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
