"""The config keys that a run changed, and the steps that changed each."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from classifiers.evidence import Evidence
from classifiers.state import is_cache
from snapshot.config import config_changes, is_config
from snapshot.diff import Change
from snapshot.entry import Entry


class Setting(NamedTuple):
    """One key of a config file that changed."""

    path: str
    key: str
    before: Any
    after: Any
    steps: tuple[int, ...]


def changed_settings(evidence: Evidence, changes: Iterable[Change]) -> list[Setting]:
    settings = []
    for change in changes:
        if change.type == "file" and is_config(change.path) and not is_cache(change.path):
            keys = _changed_keys(evidence, change.path, change.before, change.after)
            steps = _steps_by_key(evidence, change, keys)
            settings += [
                Setting(change.path, key, before, after, tuple(steps[key]))
                for key, (before, after) in keys.items()
            ]
    return settings


def _changed_keys(
    evidence: Evidence, path: str, before: Entry | None, after: Entry | None
) -> dict[str, tuple[object, object]]:
    if before and after and before.hash == after.hash:
        return {}
    versions = []
    for entry in (before, after):
        data = evidence.history.content.get(entry.digest) if entry and entry.size else None
        if data is None and entry and entry.size:
            return {}
        versions.append(data)
    changed = config_changes(path, versions[0], versions[1])
    return {setting.key: (setting.before, setting.after) for setting in changed}


def _steps_by_key(evidence: Evidence, change: Change, keys: Iterable[str]) -> dict[str, list[int]]:
    versions = evidence.history.versions(change.path)
    if len(versions) <= 2:
        return {key: list(change.steps) for key in keys}
    steps: dict[str, list[int]] = defaultdict(list)
    for (_, before), (moment, after) in pairwise(versions):
        blamed = [step for step in evidence.segments[moment - 1].steps if step in change.steps]
        if not blamed:
            continue
        for key in _changed_keys(evidence, change.path, before, after):
            steps[key] += [step for step in blamed if step not in steps[key]]
    return steps
