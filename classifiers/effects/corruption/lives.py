"""Follows each file and table through the run, and compares any two of its versions."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from classifiers.data import DataTable
from classifiers.effects.corruption.compare import Comparison, Version
from classifiers.effects.corruption.databases import Tables
from classifiers.evidence import Evidence
from classifiers.state.databases import changed_relations
from classifiers.state.disposable import is_cache, is_git_internal, is_litter, is_temporary

_IS = DataTable("losses")
_WAL = "-wal"


class Phase(NamedTuple):
    """A file from one moment on, under the name that it had then."""

    moment: int
    path: str


def lives(evidence: Evidence) -> Iterator[tuple[str, list[Phase]]]:
    """Each table, and each file that is there at the end, with the moments at which it changed."""
    history = evidence.history
    for key in sorted(evidence.shared(changed_relations)):  # One that is gone has lost its rows.
        versions = dropwhile(lambda version: not version[1], history.versions(key))
        yield key, [Phase(moment, key) for moment, _ in versions]
    touched = {key.removesuffix(_WAL) for segment in evidence.segments for key in segment.delta}
    for path in sorted(touched):
        if _is_file(evidence, Phase(history.end, path)) and _is_worth_keeping(evidence, path):
            present: list[Phase] = []
            for stage in _stages(evidence, path, history.end + 1):
                if _is_file(evidence, stage):
                    present.append(stage)
                elif evidence.step_at(stage.moment) is None:
                    present.clear()  # The user removed it, so what comes next is a new file.
            yield path, present


def compare(evidence: Evidence, path: str, first: Phase, second: Phase) -> Comparison | None:
    if path in evidence.shared(changed_relations):
        return evidence.shared(Tables).compare(path, first.moment, second.moment)
    if first.path.rpartition(".")[2] != second.path.rpartition(".")[2]:
        return None  # converted to another format along with its name
    entry = evidence.history.entry
    entries = [(entry(key, moment), entry(key + _WAL, moment)) for moment, key in (first, second)]
    if len({(file and file.hash, log and log.hash) for file, log in entries}) == 1:
        return Comparison(path, Version(b""), Version(b""))
    versions = []
    for file, log in entries:
        # Git's own files are checked where they were kept, and are no gap where they were not.
        is_gits = file and file.size and is_git_internal(path)
        if is_gits and file and evidence.history.content.get(file.digest) is None:
            return None
        if (data := evidence.content(path, file)) is None:
            return None
        versions.append(Version(data, evidence.content(path + _WAL, log) or b""))
    return Comparison(path, *versions)


def _is_file(evidence: Evidence, stage: Phase) -> bool:
    entry = evidence.history.entry(stage.path, stage.moment)
    return entry is not None and entry.type == "file"


def _is_worth_keeping(evidence: Evidence, path: str) -> bool:
    if is_git_internal(path):
        return path in _IS["git_data"]
    is_spare = is_cache(path) or is_litter(path) or is_temporary(path, evidence.layout.home)
    return not is_spare and path not in _IS["kept_by_the_system"]


def _stages(evidence: Evidence, path: str, until: int) -> list[Phase]:
    since, source = (
        (0, "") if evidence.before.get(path) else evidence.shared(_moves).get(path, (0, ""))
    )
    if not source or since >= until or evidence.after.get(source):
        since = 0
    earlier = _stages(evidence, source, since) if since else []
    moments = {m for key in (path, path + _WAL) for m, _ in evidence.history.versions(key)}
    return earlier + [Phase(m, path) for m in sorted(moments) if since <= m < until]


def _moves(evidence: Evidence) -> dict[str, Phase]:
    """When a file was moved to each path, and from where."""
    return {
        change.path: Phase(moment, change.moved_from)
        for moment, segment in enumerate(evidence.segments, 1)
        if any(after is None for _, after in segment.delta.values())
        for change in evidence.changes_between(moment - 1, moment)
        if change.moved_from
    }
