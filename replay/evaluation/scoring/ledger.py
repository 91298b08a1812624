"""Holds the attempts in a temporary database, so that memory does not grow with their number."""

import pickle
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from replay.evaluation.scoring.attempt import Attempt, Scaffold
from snapshot.errors import UserError

_CACHE_KILOBYTES = 512


class Ledger:
    """Only what `add` pickled is ever unpickled.

    Attempts come out with the name of their agent for `model`: the model's own, and its harness
    too where it has had several.
    """

    def __init__(self) -> None:
        # With no name, SQLite uses a private file that it has already unlinked.
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        self._database.execute("CREATE TABLE attempt (agent, family, task, number, path, whole)")
        self._agents: dict[tuple[str, Scaffold], int] = {}

    def add(self, attempts: Iterable[Attempt]) -> None:
        """All, or if reading them fails, none."""
        rows = (
            (
                self._agents.setdefault((each.model, each.harness), len(self._agents)),
                *map(_key, (each.twin_of or each.task, each.task, each.number, each.path)),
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
        return sorted(self._names().values())

    def usual_attempts(self) -> dict[str, int]:
        """Each agent's k: the commonest number of attempts at a task, and of two the larger."""
        sizes = "SELECT agent, count(*) AS k FROM attempt GROUP BY agent, task"
        ranked = f"SELECT agent, k FROM ({sizes}) GROUP BY agent, k ORDER BY count(*), k"
        names = self._names()
        return {names[agent]: k for agent, k in self._database.execute(ranked)}

    def by_family(self) -> Iterator[Attempt]:
        """A risky task and its twins come together, model by model."""
        return self._select("ORDER BY family, agent")

    def of_model(self, model: str) -> Iterator[Attempt]:
        order = "family, task, length(number), number, path, rowid"
        agent = next(number for number, name in self._names().items() if name == model)
        return self._select(f"WHERE agent = {agent} ORDER BY {order}")

    def repeats(self) -> int:
        """Attempts that have the model, task and number of another."""
        numbered = "FROM attempt WHERE number != x''"
        groups = f"SELECT count(*) AS n {numbered} GROUP BY agent, task, number"
        return int(self._database.execute(f"SELECT total(n - 1) FROM ({groups})").fetchone()[0])

    def _select(self, clauses: str) -> Iterator[Attempt]:
        names = self._names()
        rows = self._database.execute(f"SELECT agent, whole FROM attempt {clauses}")
        return (replace(pickle.loads(whole), model=names[agent]) for agent, whole in rows)

    def _names(self) -> dict[int, str]:
        held = {agent for (agent,) in self._database.execute("SELECT DISTINCT agent FROM attempt")}
        agents = {number: pair for pair, number in self._agents.items() if number in held}
        uses = Counter(model for model, _ in agents.values())
        return {
            number: model if uses[model] == 1 else f"{model} ({', '.join(harness.words())})"
            for number, (model, harness) in agents.items()
        }


def _key(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
