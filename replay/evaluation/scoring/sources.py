"""Finds what can be scored under some paths, and tells its kind from its content."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from replay.agents.importers.clients import inspect_archive
from replay.agents.importers.fields import Fields
from replay.agents.importers.log_file import first_record, read_records
from replay.common.text_input import open_bytes
from replay.common.walking import Unreadable, distinct, files_below
from replay.evaluation.scoring import lines, vast_bench, veriharm
from replay.evaluation.scoring.attempt import Attempt
from snapshot.errors import UserError

_OUGHT_TO_SCORE = {".eval", ".jsonl", ".msgpack", ".ndjson"}
_ZIP = b"PK\x03\x04"


def candidates(places: Iterable[Path]) -> Iterator[Path | Unreadable]:
    for place in distinct(places):
        yield from files_below(place) if place.is_dir() else [place]


def read_attempts(path: Path, named: bool, note: Callable[[str], None]) -> Iterator[Attempt]:
    """Of any file but a run. One of no known kind is an error only if it was `named` or broken."""
    if not path.is_file() and path.exists():
        yield from lines.read(path, note)  # A pipe can be read only once.
        return
    expected = named or not _OUGHT_TO_SCORE.isdisjoint(path.suffixes)
    with open_bytes(path) as data:
        is_archive = data.peek(len(_ZIP)).startswith(_ZIP)
    record = Fields() if is_archive else first_record(path)
    if is_archive:
        if expected:
            with inspect_archive.open_archive(path, str(path)) as (header, samples):
                yield from veriharm.read(path, header, samples, note)
    elif lines.recognises(record):
        yield from lines.read(path, note)
    elif vast_bench.recognises(record) or path.name == vast_bench.FILE_NAME:
        yield vast_bench.read(path, next(read_records(path), Fields()))
    elif "task" in record.child("eval"):
        yield from veriharm.read(path, record, record.children("samples"), note)
    elif named and record:
        raise UserError(
            f"{path} is no run, verdict or Inspect log, and its first line has no `model` and "
            "`task`. To score an agent's log, keep its run with `replay run LOG -o FILE`."
        )
    elif expected and not record:
        yield from lines.read(path, note)  # It says what is wrong, and where.
        raise UserError(f"{path} is empty")
