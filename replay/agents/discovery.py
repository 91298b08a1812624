"""Finds the logs that clients keep on this machine, reading only the start of each."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from replay.agents.importers.format import Format, Opening
from replay.agents.importers.formats import FORMATS
from replay.agents.importers.log_file import LogFile, read_records
from snapshot.errors import UserError

_RECORDS_READ = (12, 200)
"""How far a log is read for its task: each time further, until that is found."""
_TASK_LENGTH = 100
_LOG_SUFFIXES = {".json", ".jsonl", ".ndjson", ".traj", ".eval", ".db"}


@dataclass(frozen=True)
class FoundLog:
    path: Path
    source: str
    workspace: str | None
    time: float
    """When it last changed, in seconds since the epoch."""
    task: str
    """The first words, on one line. They are the log's own, so they may hold a secret."""
    name: str = ""
    """The trajectory's name, where the file holds several."""


def log_files() -> Iterator[tuple[Format, Path]]:
    """Those of sub-agents are left out."""
    return ((each, path) for each in FORMATS for path in each.logs())


def logs_in(log_format: Format, path: Path, project: Path) -> list[FoundLog]:
    with suppress(UserError, OSError):
        own_way = log_format.openings
        openings = own_way(path, project) if own_way else _glance(log_format, path)
        return [_found(path, log_format.name, opening) for opening in openings]
    return []


def is_subagent_log(path: Path) -> bool:
    """Whether the file is read as part of another log that is there too."""
    return any(each.is_side_file(path.absolute()) for each in FORMATS)


def is_one_log(folder: Path) -> bool:
    return any(each.files_in(folder) for each in FORMATS)


def is_named_like_a_log(path: Path) -> bool:
    is_companion = any(path.match(pattern) for each in FORMATS for pattern in each.companions)
    return not _LOG_SUFFIXES.isdisjoint(path.suffixes) and not is_companion


def _glance(log_format: Format, path: Path) -> Iterable[Opening]:
    """A file in which nobody spoke, such as one of summaries only, is no conversation."""
    for limit in _RECORDS_READ:
        records = read_records(path)
        log = LogFile(path, islice(records, limit), is_glance=True)
        begun = [each for each in log_format.read(log) if each.conversation or each.calls]
        if any(each.turns for each in begun) or next(records, None) is None:
            break
    return [Opening(each.workspace, each.turns[0].text if each.turns else "") for each in begun]


def _found(path: Path, source: str, opening: Opening) -> FoundLog:
    words = " ".join(opening.task[: 10 * _TASK_LENGTH].split())[:_TASK_LENGTH]
    time = opening.time or path.stat().st_mtime
    return FoundLog(path, source, opening.workspace or None, time, words, opening.name)
