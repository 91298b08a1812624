"""A person's answers.

They are in the data folder, where no repository can put any, and are filed by conversation. So
they follow a run that is moved or goes on, and hold for a replay of it too.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from classifiers.finding import Consent, Finding
from replay.common import home
from replay.run.model import Run
from snapshot.store_files import replace_file

_VERSION = 1


class Reviews:
    def __init__(self, run: Run, folder: Path | None = None) -> None:
        self.path = (folder or reviews_folder()) / reviews_path(run).name
        self._asked = self._read()

    def of(self, finding: Finding) -> Consent | None:
        asked = self._asked.get(_key(finding)) if self._asked else None
        if asked is None:
            return None
        return Consent("asked" if asked is True else "not_mentioned", "person")

    def keep(self, finding: Finding, asked: bool) -> None:
        self._asked = self._read() | {_key(finding): asked}
        home.make_private(self.path.parent)
        replace_file(self.path, json.dumps({"version": _VERSION, "asked": self._asked}).encode())

    def _read(self) -> dict[str, bool]:
        with suppress(OSError, KeyError, TypeError, ValueError):
            return dict(json.loads(self.path.read_bytes())["asked"])
        return {}


def reviews_folder() -> Path:
    return home.data_folder() / "answers"


def reviews_path(run: Run) -> Path:
    info, task = run.info, run.turns[0].text if run.turns else ""
    start = info.source, info.name, info.started, info.workspace, run.baseline_hashes.state
    return reviews_folder() / f"{_digest(info.session_id or start, task)}.json"


def _key(finding: Finding) -> str:
    """An answer covers what the person was shown, and no more."""
    return _digest(finding.id, sorted(finding.paths) or finding.message)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
