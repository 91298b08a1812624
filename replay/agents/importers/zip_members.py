"""Streams the members of a zip file, also those in Zstandard, which `zipfile` reads from 3.14."""

import copy
import zipfile

from replay.agents.importers.fields import Fields
from replay.agents.importers.log_file import records_in
from replay.common.text_input import decode, guard_unpacking, unpack_zstandard

_ZSTANDARD = 93


def read_member(archive: zipfile.ZipFile, member: str, archive_name: str) -> Fields:
    info = archive.getinfo(member)
    if info.compress_type == _ZSTANDARD:
        stored = copy.copy(info)
        stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
        del stored.CRC  # It is that of the unpacked bytes.
        file = archive.open(stored)
        unpacked = unpack_zstandard(file)
    else:
        unpacked = file = archive.open(info)
    name = f"{archive_name}, {member}"
    with decode(guard_unpacking(unpacked, file, name, info.compress_size), name) as stream:
        return next(records_in(stream, name), Fields())
