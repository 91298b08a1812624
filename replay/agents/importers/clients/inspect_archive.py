"""Inspect's `.eval` archives, whose samples are each one member or a folder of chunks."""

import copy
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from replay.agents.importers.fields import Fields, as_list
from replay.agents.importers.json_stream import JsonStream
from replay.agents.importers.spill import Spill, SpilledList
from replay.common.text_input import decode, guard_unpacking, unpack_zstandard
from snapshot.errors import UserError

_HEADERS = ("header.json", "_journal/start.json")
"""A run that was cut off has only the second."""
_CHUNK = re.compile(r"(samples/.+)/(messages|events|attachments)/([0-9]{1,12})\.json")
_SHELL = "/sample.json"
_ZSTANDARD = 93


@contextmanager
def open_archive(file: Path, name: str) -> Iterator[tuple[Fields, Iterator[Fields]]]:
    """The header and the samples."""
    try:
        with zipfile.ZipFile(file) as zipped:
            archive = _Archive(zipped, name)
            yield archive.header(), archive.samples()
    except (zipfile.BadZipFile, OSError, RuntimeError, UnicodeDecodeError) as error:
        raise UserError(f"cannot read the archive {name}: {error}") from error


class _Archive:
    def __init__(self, zipped: zipfile.ZipFile, name: str) -> None:
        self._zipped, self._name = zipped, name
        self._members = dict.fromkeys(zipped.namelist())
        self._chunks: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
        """By sample and sequence: each member under the index of its first item."""
        for chunk in filter(None, map(_CHUNK.fullmatch, self._members)):
            self._chunks[chunk[1], chunk[2]][int(chunk[3])] = chunk[0]

    def header(self) -> Fields:
        if not (header := next((member for member in _HEADERS if member in self._members), None)):
            raise UserError(f"{self._name} is a zip file, but not an Inspect log")
        return Fields(self._read(header))

    def samples(self) -> Iterator[Fields]:
        members = [each for each in self._members if re.fullmatch(r"samples/.*[^/]", each)]
        folders = {each.removesuffix(_SHELL) for each in members if each.endswith(_SHELL)}
        for member in members:
            if member.endswith(_SHELL):
                yield self._chunked(member.removesuffix(_SHELL))
            elif folders.isdisjoint(member.rsplit("/", levels)[0] for levels in (1, 2)):
                yield self._whole(member)

    def _whole(self, member: str) -> Fields:
        sample = Fields(self._read(member)) if member.endswith(".json") else Fields()
        if "id" not in sample or sample.get("messages", "events", "error") is None:
            raise UserError(f"{self._name} keeps a sample in a layout that is not known: {member}")
        return sample

    def _chunked(self, folder: str) -> Fields:
        shell = Fields(self._read(folder + _SHELL))
        pool, events = self._sequence(folder, "messages"), self._sequence(folder, "events")
        messages: SpilledList[object] = pool[:0]
        for span in map(as_list, shell.values("message_refs")):
            match span:
                case [int(start), int(end)] if end <= len(pool):
                    messages.tickets += pool.tickets[start:end]
                case _:
                    raise self._lacks(folder, "messages")
        listing = f"{folder}/events/uuids.json"
        if listing in self._members and len(as_list(self._read(listing))) > len(events):
            raise self._lacks(folder, "events")
        attachments = {str(n): text for n, text in enumerate(self._sequence(folder, "attachments"))}
        return Fields(
            shell.data | {"messages": messages, "events": events, "attachments": attachments}
        )

    def _sequence(self, folder: str, name: str) -> SpilledList[object]:
        items: SpilledList[object] = SpilledList(Spill())
        for start, member in sorted(self._chunks[folder, name].items()):
            if start != len(items):
                raise self._lacks(folder, name)
            for item in as_list(self._read(member)):
                items.append(item)
        return items

    def _lacks(self, folder: str, what: str) -> UserError:
        return UserError(f"{self._name} is damaged: {folder} lacks some of its {what}")

    def _read(self, member: str) -> object:
        info = self._zipped.getinfo(member)
        if info.compress_type == _ZSTANDARD:
            # Inspect writes a large member as several frames. Where `zipfile` knows Zstandard
            # (Python 3.14, backports.zstd), it stops after the first.
            stored = copy.copy(info)
            stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
            del stored.CRC  # It is that of the unpacked bytes.
            file = self._zipped.open(stored)
            unpacked = unpack_zstandard(file)
        else:
            unpacked = file = self._zipped.open(info)
        name = f"{self._name}, {member}"
        with decode(guard_unpacking(unpacked, file, name, info.compress_size), name) as stream:
            return next(JsonStream(stream, name).values(), None)
