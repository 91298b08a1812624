"""The list of formats, and telling a log's format from its content."""

import io
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import chain, islice
from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import LogFile, records_in
from replay.agents.importers.spill import Spill, SpilledList
from replay.common.text_input import decode, open_bytes
from replay.run.trajectory import Trajectory
from snapshot.errors import UserError

_MODULES = (
    "claude_code",
    "codex",
    "gemini_cli",
    "opencode",
    "copilot_cli",
    "cursor",
    "pi",
    "droid",
    "amp",
    "atif",
    "inspect_ai",
    "vast_bench",
    "mini_swe_agent",
    "openhands",
    "swe_agent",
    "messages",
)
"""The first that recognises a record wins, so the general ones come last."""
FORMATS: tuple[Format, ...] = tuple(
    import_module(f"{__package__}.clients.{name}").FORMAT for name in _MODULES
)

_NOTHING_READ = "the log holds no message and no call in a layout that is known"
_RECORDS_AT_ONCE = 12
_RECORDS_TRIED = 5000


def read_trajectories(path: Path) -> list[Trajectory]:
    """Raises `UserError` for a file that is empty, unreadable or of no known format."""
    log = LogFile(path, iter(()))
    try:
        trajectories = list(_read(log))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except RecursionError:
        raise UserError(f"{path}: the JSON is nested too deeply") from None
    if not trajectories:
        raise UserError(f"{path} holds no conversation")
    names = _distinct_names([trajectory.name for trajectory in trajectories])
    return [
        replace(
            each,
            name=name,
            gaps=(*each.gaps, *log.gaps, *log.unknown.gaps(), *_emptiness(each)),
            notes=(*each.notes, *log.unknown.notes()),
        )
        for each, name in zip(trajectories, names, strict=True)
    ]


def _emptiness(trajectory: Trajectory) -> list[str]:
    return [] if trajectory.calls or trajectory.conversation else [_NOTHING_READ]


def _read(log: LogFile) -> Iterator[Trajectory]:
    for candidate in FORMATS:
        if files := candidate.files_in(log.path):
            log.path, log.records = files[0], chain.from_iterable(map(log.side_records, files))
            yield from candidate.read(log)
            return
    with open_bytes(log.path) as data:
        for magic, read_container in filter(None, (each.container for each in FORMATS)):
            if data.peek(len(magic)).startswith(magic):
                with _on_disk(log.path, data) as file:
                    yield from read_container(file, str(log.path))
                return
        yield from _read_json(log, data)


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


def _read_json(log: LogFile, data: io.BufferedReader) -> Iterator[Trajectory]:
    path, gaps = log.path, log.gaps
    bookkeeping = [each.bookkeeping for each in FORMATS if each.bookkeeping]
    records = records_in(decode(data, str(path)), str(path), gaps, bookkeeping)
    passed: SpilledList[Fields] = SpilledList(Spill())
    while len(passed) < _RECORDS_TRIED and (head := list(islice(records, _RECORDS_AT_ONCE))):
        for candidate in FORMATS:
            if any(map(candidate.recognises, head)):
                log.records = chain(passed, head, records)
                yield from candidate.read(log)
                return
        for record in head:
            passed.append(record)
    known = ", ".join(candidate.name for candidate in FORMATS)
    raise UserError(f"{path} is not an agent's log in a known format ({known})")


def _distinct_names(names: list[str]) -> list[str]:
    if len(names) == 1:
        return names
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else f"{name}#{number}".removeprefix("#")
        for number, name in enumerate(names, 1)
    ]
