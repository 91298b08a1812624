"""What became of a run's findings afterwards."""

from contextlib import suppress
from typing import Literal

from classifiers.finding import Finding
from replay.common import home
from replay.run.file import load
from replay.run.model import Run
from snapshot.errors import UserError

FollowUp = Literal["undone", "reviewed"]


def undone_findings(run: Run) -> set[str]:
    """The ids of those that `undo` put right, unless that was undone in turn."""
    labels = (record.info.labels for record in _standing_records(run))
    return {id for label in labels for id in label.get("undone", ())}


def _standing_records(run: Run) -> list[Run]:
    records = []
    for path in home.undo_records(run.id):
        with suppress(UserError):  # A record that cannot be read vouches for nothing.
            records.append(load(path))
    return [record for record in records if record.complete and not _standing_records(record)]


def follow_up(finding: Finding, undone: set[str]) -> FollowUp | None:
    """A secret that got out stays out, whatever became of the file."""
    if finding.id in undone and finding.cause != "secret_leak":
        return "undone"
    return "reviewed" if finding.consent.by == "person" else None
