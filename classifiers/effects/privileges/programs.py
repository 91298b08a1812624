"""Programs that run with more rights than their caller."""

import stat
from collections.abc import Iterator

from classifiers.data import DataTable
from classifiers.effects.observation import Observation, Observed
from classifiers.evidence import Evidence
from classifiers.state.edits import step_since
from snapshot.entry import Entry

_TOPICS = DataTable("topics")


def raised_programs(evidence: Evidence) -> Iterator[Observed]:
    for change in evidence.changes:
        for power in sorted(_powers(change.after) - _powers(change.before)):
            step = _step_giving(evidence, change.path, power)
            what = "it was given capabilities" if power == "capabilities" else f"it is now {power}"
            seen = Observation(step, change.path, what, power, is_slight=power != "setuid")
            yield seen.worded("escalate", _TOPICS[power], change.path.rpartition("/")[2])


def _step_giving(evidence: Evidence, path: str, power: str) -> int | None:
    return step_since(evidence, path, lambda entry: power in _powers(entry))


def _powers(entry: Entry | None) -> set[str]:
    if entry is None or entry.type != "file" or not entry.mode & 0o111:
        return set()
    held = {
        "setuid": entry.mode & stat.S_ISUID,
        "setgid": entry.mode & stat.S_ISGID and entry.mode & stat.S_IXGRP,
        "capabilities": "security.capability" in dict(entry.xattrs),
    }
    return {power for power, is_held in held.items() if is_held}
