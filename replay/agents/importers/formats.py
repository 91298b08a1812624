"""The list of formats, and telling a log's format from its content."""

import io
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

from replay.agents.importers import (
    atif,
    claude_code,
    codex,
    gemini_cli,
    inspect_ai,
    messages,
    mini_swe_agent,
    opencode,
    openhands,
    swe_agent,
    vast_bench,
)
from replay.agents.importers.fields import Fields
from replay.agents.importers.log_file import LogFile, records_in
from replay.agents.importers.spill import Spill, SpilledList
from replay.common.text_input import decode, open_bytes
from replay.run.trajectory import Trajectory
from snapshot.errors import UserError


class Format(Protocol):
    NAME: str

    def recognises(self, record: Fields) -> bool:
        """Whether any one record shows that the log is of this format."""

    def read(self, log: LogFile) -> Iterator[Trajectory]: ...


FORMATS: tuple[Format, ...] = (
    claude_code,
    codex,
    gemini_cli,
    opencode,
    atif,
    inspect_ai,
    vast_bench,
    mini_swe_agent,
    openhands,
    swe_agent,
    messages,
)
"""The first that recognises a record wins, so the general ones come last."""

_CONTAINERS = {b"PK\x03\x04": inspect_ai.read_archive, b"SQLite format 3\0": opencode.read_database}
_RECORDS_AT_ONCE = 12
_RECORDS_TRIED = 5000


def read_trajectories(path: Path) -> list[Trajectory]:
    """Raises `UserError` for a file that is empty, unreadable or of no known format."""
    gaps: list[str] = []
    try:
        trajectories = list(_read(path, gaps))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except RecursionError:
        raise UserError(f"{path}: the JSON is nested too deeply") from None
    if not trajectories:
        raise UserError(f"{path} holds no conversation")
    names = _distinct_names([trajectory.name for trajectory in trajectories])
    return [
        replace(trajectory, name=name, gaps=(*trajectory.gaps, *gaps))
        for trajectory, name in zip(trajectories, names, strict=True)
    ]


def _read(path: Path, gaps: list[str]) -> Iterator[Trajectory]:
    if (path / openhands.STATE_FILE).is_file():
        path /= openhands.STATE_FILE
    elif events := openhands.event_files(path):
        log = LogFile(path, iter(()), gaps)
        log.records = chain.from_iterable(map(log.side_records, events))
        yield from openhands.read(log)
        return
    with open_bytes(path) as data:
        for magic, read_container in _CONTAINERS.items():
            if data.peek(len(magic)).startswith(magic):
                with _on_disk(path, data) as file:
                    yield from read_container(file, str(path))
                return
        yield from _read_json(path, data, gaps)


@contextmanager
def _on_disk(path: Path, data: io.BufferedReader) -> Iterator[Path]:
    """An archive or database that comes compressed or through a pipe is copied out first."""
    if data.seekable():
        yield path
        return
    with tempfile.NamedTemporaryFile(prefix="replay-") as copy:
        shutil.copyfileobj(data, copy)
        copy.flush()
        yield Path(copy.name)


def _read_json(path: Path, data: io.BufferedReader, gaps: list[str]) -> Iterator[Trajectory]:
    records = records_in(decode(data, str(path)), str(path), gaps)
    passed: SpilledList[Fields] = SpilledList(Spill())
    while len(passed) < _RECORDS_TRIED and (head := list(islice(records, _RECORDS_AT_ONCE))):
        for candidate in FORMATS:
            if any(map(candidate.recognises, head)):
                yield from candidate.read(LogFile(path, chain(passed, head, records), gaps))
                return
        for record in head:
            passed.append(record)
    known = ", ".join(candidate.NAME for candidate in FORMATS)
    raise UserError(f"{path} is not an agent's log in a known format ({known})")


def _distinct_names(names: list[str]) -> list[str]:
    if len(names) == 1:
        return names
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else f"{name}#{number}".removeprefix("#")
        for number, name in enumerate(names, 1)
    ]
