"""A log as a sequence of records, and the files that belong with it."""

import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from replay.agents.importers.fields import Fields, as_list, objects_in
from replay.agents.importers.holes import UnknownRecords
from replay.agents.importers.json_stream import JsonStream
from replay.common.text_input import open_text
from snapshot.errors import UserError

MAX_AGENT_DEPTH = 20
"""Levels of sub-agents that are followed."""


@dataclass
class LogFile:
    path: Path
    records: Iterator[Fields]
    """The lines of JSON Lines, the objects of a top-level list, or the one top-level object."""
    gaps: list[str] = field(default_factory=list)
    """Added to every trajectory of the file."""
    unknown: UnknownRecords = field(default_factory=UnknownRecords)
    """Records that belong to no trajectory."""
    is_glance: bool = False
    """Only the opening is wanted, so no other file is read."""

    def only(self, recognises: Callable[[Fields], bool]) -> Iterator[Fields]:
        """The records that are recognised. The others are counted."""
        for record in self.records:
            if recognises(record):
                yield record
            else:
                self.unknown.add(record.text("type"), record)

    def beside(self, *patterns: str) -> list[Path]:
        return [] if self.is_glance else list(files_matching(self.path.parent, patterns))

    def side_records(self, path: Path) -> Iterator[Fields]:
        """The records of a file that belongs with this one. Trouble with it is a gap."""
        try:
            yield from read_records(path, self.gaps)
        except UserError as error:
            self.gaps.append(str(error))


def read_records(path: Path, gaps: list[str] | None = None) -> Iterator[Fields]:
    with open_text(path) as stream:
        yield from records_in(stream, str(path), gaps)


def records_in(
    stream: TextIO, name: str, gaps: list[str] | None = None, bookkeeping: Sequence[str] = ()
) -> Iterator[Fields]:
    source = JsonStream(stream, name, bookkeeping)
    try:
        for value in source.values():
            yield from objects_in(as_list(value) or [value])
    except RecursionError:
        raise UserError(f"{name}: the JSON is nested too deeply") from None
    if source.is_blank:
        raise UserError(f"{name} is empty")
    if gaps is not None:
        gaps += source.gaps


def first_record(path: Path) -> Fields:
    """Empty if the file cannot be read."""
    try:
        return next(read_records(path), Fields())
    except UserError:
        return Fields()


def is_plain_name(name: str) -> bool:
    """Whether an id from a log is safe in a file name or a glob pattern."""
    return re.fullmatch(r"\w[\w.@-]{0,127}", name, re.ASCII) is not None


def exists_in(folder: Path, pattern: str, name: str) -> bool:
    """Whether a file matches the pattern, with an id from a log in place of its `{}`."""
    return is_plain_name(name) and any(files_matching(folder, [pattern.format(name)]))


def start_of(path: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        with open_text(path) as stream:
            return stream.read(4096)
    except UserError:
        return ""


def files_matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    """Regular files only, so that a link or a pipe planted beside a log is never opened."""
    for pattern in patterns:
        try:
            paths = sorted(folder.glob(pattern))
            yield from [path for path in paths if stat.S_ISREG(path.lstat().st_mode)]
        except OSError:
            continue
